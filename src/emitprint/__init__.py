"""Tell which physical radio sent a signal.

Each name is imported when first used, so that identifying never waits for PyTorch to load.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from emitprint.errors import EmitprintError as EmitprintError
    from emitprint.errors import InputError as InputError
    from emitprint.errors import TrainingError as TrainingError
    from emitprint.model.verdict import Verdict as Verdict

_EXPORTS = {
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
