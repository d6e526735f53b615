"""`adapt`: follow a new day, place or receiver without labels."""

import logging
from typing import TYPE_CHECKING, Unpack

from emitprint.api.inputs import Sources, find_bursts, load_model, name_of
from emitprint.api.keywords import ReadKeywords, check_keywords, check_values
from emitprint.api.outputs import PathLike, check_output
from emitprint.model import Model

if TYPE_CHECKING:
    from emitprint.training.recipe.following import Adaptation

_log = logging.getLogger(__name__)


def adapt(
    model: Model | PathLike,
    source: Sources,
    output: PathLike | None = None,
    *,
    seed: int = 0,
    **keywords: Unpack[ReadKeywords],
) -> "Adaptation":
    """Recognise enrolled emitters among unlabeled bursts from a new set-up, and learn it from them.

    Labels in `source` are ignored. Where no emitter is recognised beyond doubt, the result holds
    the model as it was, and `output` is a copy of it.
    """
    check_keywords(keywords, ReadKeywords)
    check_values(seed=seed)
    check_output(output, source)
    model = load_model(model)
    bursts = find_bursts(source, model.framing, keywords)

    from emitprint.training.fit import distinct
    from emitprint.training.recipe.following import follow

    adaptation = follow(model, distinct(bursts), seed)
    if not adaptation.found:
        _log.warning(
            "%s: the evidence is too weak to tell which enrolled emitter sent which bursts, so the "
            "model is unchanged. Record more bursts, or label a few and use `enroll`.",
            name_of(source),
        )
    elif warning := adaptation.model.calibration_warning():
        _log.warning(warning)
    if output is not None:
        adaptation.model.save(output)
    return adaptation
