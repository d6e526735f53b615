"""Tell which physical radio sent a signal.

Each name is imported when first used, so that identifying never waits for PyTorch to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emitprint.api.adapting import adapt as adapt
    from emitprint.api.adsb import label_adsb as label_adsb
    from emitprint.api.demonstrating import demo as demo
    from emitprint.api.discovering import Sighting as Sighting
    from emitprint.api.discovering import discover as discover
    from emitprint.api.distilling import distil as distil
    from emitprint.api.embedding import Fingerprints as Fingerprints
    from emitprint.api.embedding import embed as embed
    from emitprint.api.enrolling import enroll as enroll
    from emitprint.api.evaluating import evaluate as evaluate
    from emitprint.api.exporting import export as export
    from emitprint.api.identifying import identify as identify
    from emitprint.api.identifying import iter_verdicts as iter_verdicts
    from emitprint.api.inspecting import inspect as inspect
    from emitprint.api.learning import pretrain as pretrain
    from emitprint.api.learning import train as train
    from emitprint.api.simulating import simulate as simulate
    from emitprint.api.studying import study as study
    from emitprint.errors import EmitprintError as EmitprintError
    from emitprint.errors import InputError as InputError
    from emitprint.errors import TrainingError as TrainingError
    from emitprint.evaluation.assessment import Evaluation as Evaluation
    from emitprint.evaluation.study.results import StudyResult as StudyResult
    from emitprint.model import Model as Model
    from emitprint.model.encoder import Encoder as Encoder
    from emitprint.model.verdict import Verdict as Verdict

_EXPORTS = {
    "demo": "api.demonstrating",
    "inspect": "api.inspecting",
    "pretrain": "api.learning",
    "train": "api.learning",
    "identify": "api.identifying",
    "iter_verdicts": "api.identifying",
    "evaluate": "api.evaluating",
    "embed": "api.embedding",
    "Fingerprints": "api.embedding",
    "export": "api.exporting",
    "enroll": "api.enrolling",
    "adapt": "api.adapting",
    "discover": "api.discovering",
    "Sighting": "api.discovering",
    "label_adsb": "api.adsb",
    "simulate": "api.simulating",
    "distil": "api.distilling",
    "study": "api.studying",
    "StudyResult": "evaluation.study.results",
    "Model": "model",
    "Encoder": "model.encoder",
    "Evaluation": "evaluation.assessment",
    "EmitprintError": "errors",
    "InputError": "errors",
    "TrainingError": "errors",
    "Verdict": "model.verdict",
}

__all__ = sorted(_EXPORTS)

if not TYPE_CHECKING:  # Hidden from type checkers, which then still catch a misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _EXPORTS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return __all__
