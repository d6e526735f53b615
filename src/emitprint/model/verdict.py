"""What a model says about a burst or a recording."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Verdict:
    """One line of `identify`."""

    file: str
    start: int
    length: int
    closest: str | None
    """The best enrolled emitter; None only where there was nothing to judge."""
    emitter: str | None
    """The same as `closest`, or None if the burst was rejected."""
    score: float | None
    """Higher is more surely `closest`; comparable between bursts."""
    reason: str | None = None
    runner_up: str | None = None
    snr_db: float | None = None
    time: str | None = None
