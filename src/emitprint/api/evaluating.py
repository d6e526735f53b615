"""`evaluate`: how often a model is right on labeled bursts that it has never seen."""

import logging
from typing import Literal, Unpack

from emitprint.api.inputs import Sources, labeled_bursts, load_model, name_of, warn_if_uncalibrated
from emitprint.api.keywords import ReadKeywords, check_keywords, check_values
from emitprint.api.outputs import PathLike, check_output
from emitprint.errors import InputError
from emitprint.evaluation.assessment import Evaluation, assess
from emitprint.model import Model

_log = logging.getLogger(__name__)


def evaluate(
    model: Model | PathLike,
    labeled: Sources,
    *,
    per: Literal["burst", "file"] = "burst",
    report: PathLike | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Evaluation:
    """Test `model`, leaving out the bursts that it learnt from, with a label or without.

    An emitter that the model does not know is a stranger. `report` is an HTML file to write.
    """
    check_keywords(keywords, ReadKeywords)
    check_values(per=per)
    check_output(report, model, labeled)
    loaded, source = load_model(model), name_of(labeled)
    bursts = labeled_bursts(labeled, loaded.framing, keywords)
    fresh = bursts.select([not loaded.has_seen(burst) for burst in bursts])
    if not fresh:
        raise InputError(
            f"{source}: the model was trained on all {len(bursts)} of these bursts, so they say "
            "nothing of its accuracy. Evaluate on recordings that it has not seen."
        )
    if left_out := len(bursts) - len(fresh):
        _log.warning(
            "%s: %d of the %d bursts are left out, because the model was trained on them.",
            *(source, left_out, len(bursts)),
        )
    warn_if_uncalibrated(loaded, per)
    evaluation = assess(loaded, fresh, per, left_out)
    if not evaluation.metrics.known:
        _log.warning(
            "%s: none of its emitters is enrolled, so there is no accuracy to measure. "
            "`emitprint inspect MODEL` lists the enrolled names.",
            source,
        )
    if report is not None:
        from emitprint.evaluation.report.sections import write_evaluation

        subject = "A model" if isinstance(model, Model) else str(model)
        write_evaluation(report, loaded, evaluation, "Evaluation", f"{subject}, tested on {source}")
    return evaluation
