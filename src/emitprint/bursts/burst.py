"""One transmission, and the choices that say how transmissions are cut from recordings."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from emitprint.arrays import Iq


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
