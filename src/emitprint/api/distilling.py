"""`distil`: a small, quick model that gives a larger one's verdicts."""

import logging
from typing import TYPE_CHECKING, Unpack

from emitprint.api.inputs import Sources, find_bursts, load_model
from emitprint.api.keywords import ReadKeywords, check_keywords, check_values
from emitprint.api.outputs import PathLike, check_output
from emitprint.model import Model
from emitprint.options import TrainOptions
from emitprint.progress import is_first_process

if TYPE_CHECKING:
    from emitprint.training.distil import Distillation

_log = logging.getLogger(__name__)


def distil(
    model: Model | PathLike,
    source: Sources,
    output: PathLike | None = None,
    *,
    seed: int = 0,
    device: str = "auto",
    epochs: int | None = None,
    **keywords: Unpack[ReadKeywords],
) -> "Distillation":
    """Train the small network on the model's verdicts for `source`, whose labels are ignored."""
    check_keywords(keywords, ReadKeywords)
    check_values(seed=seed, epochs=epochs)
    teacher = load_model(model)
    check_output(output, source, model)
    bursts = find_bursts(source, teacher.framing, keywords)

    from emitprint.training import distil as training

    options = TrainOptions(seed=seed, device=device, finetune_epochs=epochs)
    result = training.distil(teacher, bursts, options)
    if warning := result.model.calibration_warning():
        _log.warning(warning)
    if output is not None and is_first_process():
        result.model.save(output)
    return result
