"""One transmission, and the choices that say how transmissions are cut from recordings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from emitprint.arrays import Iq
from emitprint.bursts.windowing import MAX_WINDOW, MIN_WINDOW, SHORTEST_BURST
from emitprint.errors import InputError


@dataclass(frozen=True)
class Framing:
    """How recordings become bursts. A model stores this and applies it to all its input."""

    window: int | None = None
    """Samples that a network sees at once. None until it has been chosen from the data."""
    sample_rate: float | None = None
    center_frequency: float | None = None
    offset_hz: float = 0.0
    bandwidth_hz: float | None = None
    part: tuple[int, int] | None = None
    """Keep only these samples (start, stop) of each burst."""
    mask: str | None = None
    """The protocol whose content is hidden from the model, such as "adsb"."""
    continuous: bool = False
    """Whether the model learnt from signals without pauses. A live stream is then all windows."""

    def __post_init__(self) -> None:
        if self.window is not None and not MIN_WINDOW <= self.window <= MAX_WINDOW:
            raise InputError(
                f"--window is {self.window}, but must be from {MIN_WINDOW} to {MAX_WINDOW}."
            )
        for flag, hertz in ("--sample-rate", self.sample_rate), ("--bandwidth", self.bandwidth_hz):
            if hertz is not None and not 0 < hertz < math.inf:
                raise InputError(f"{flag} is {hertz}, but must be a positive number of hertz.")
        if not math.isfinite(self.offset_hz + (self.center_frequency or 0)):
            raise InputError("--offset and --center-frequency must be numbers of hertz.")
        if self.part is not None:
            start, stop = self.part
            object.__setattr__(self, "part", (start, stop))  # JSON brings it back as a list.
            if not 0 <= start <= stop - SHORTEST_BURST:
                raise InputError(
                    f"--part is {start}:{stop}, but must be START:STOP with at least "
                    f"{SHORTEST_BURST} samples between them, such as 0:320."
                )
        if self.mask not in (None, "adsb"):
            raise InputError(f"There is no content mask named {self.mask!r}. The only one is adsb.")


@dataclass(frozen=True, slots=True)
class Burst:
    """One transmission, ready for an embedder."""

    file: str
    start: int
    length: int
    """`start` and `length` count the recording's own samples."""
    samples: Iq
    """Finite, at unit power, at the framing's rate and frequency, of any length."""
    digest: int = 0
    """A 64-bit hash of the samples, by which a model recognises what it was trained on."""
    power_db: float = 0.0
    """Received power before scaling, relative to full scale."""
    snr_db: float | None = None
    time: str | None = None
    emitter: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    flaw: str | None = None
    """Why no embedder may see this burst (silent, far too short); None if it is usable."""
