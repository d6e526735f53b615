"""The failures that a user can act on."""


class EmitprintError(Exception):
    """A failure whose message is meant for the user, without a traceback."""


class InputError(EmitprintError, ValueError):
    """Unusable input. The message names the file, the cause and the remedy."""


class TrainingError(EmitprintError):
    """Training diverged or collapsed. The message names the cause."""
