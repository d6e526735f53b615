"""From a stretch of samples to what an embedder is given."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Framing
from emitprint.bursts.gaps import usable_part
from emitprint.bursts.windowing import mean_power, shortest_burst

NO_SIGNAL = "nothing but zeros or NaN"

_BINS, _SEGMENTS = 32, 32
_TAPER = np.hanning(_BINS + 2)[1:-1]
_TRANSFORM = (np.fft.fft(np.eye(_BINS)) * _TAPER[:, None]).astype(np.complex64)


class Shaped(NamedTuple):
    """The fields of a `Burst` that come from its samples."""

    samples: Iq
    digest: int = 0
    power_db: float = 0.0
    flaw: str | None = None


def cleaned(samples: Iq) -> Iq:
    """`usable_part`, at little cost where all of it is."""
    if len(samples) and samples[0] == samples[-1] and _is_stuck(samples):
        return samples[:0]
    if len(samples) and samples[0] != 0 and samples[-1] != 0 and mean_power(samples) < math.inf:
        return samples
    return usable_part(samples)


def _is_stuck(samples: Iq) -> bool:
    """Whether this is silence in unsigned 8 bits, which have no code for zero."""
    return abs(samples[0]) < 1 / 128 and bool((samples == samples[0]).all())


def shape(samples: Iq, framing: Framing) -> Shaped:
    """Keep the wanted part, and scale it to unit power. DC stays, since carrier leak is a cue."""
    whole = len(samples)
    if framing.part:
        samples = samples[slice(*framing.part)]
    if whole and len(samples) < (shortest := shortest_burst(framing.window)):
        return flawed(too_short(len(samples), shortest))
    power = mean_power(samples) if whole else 0.0
    if 1e-30 < power < math.inf:
        unit = samples * np.float32(power**-0.5)
    elif samples.any():  # The squares are beyond single precision.
        power = mean_power(samples.astype(np.complex128))
        unit = (samples.astype(np.complex128) * power**-0.5).astype(np.complex64)
    else:
        return flawed(NO_SIGNAL)
    return Shaped(unit, _digest(samples), 10 * math.log10(power))


def too_short(length: int, shortest: int) -> str:
    return f"a burst of {length} samples is too short for the window, which needs {shortest}"


def flawed(flaw: str) -> Shaped:
    return Shaped(np.empty(0, np.complex64), flaw=flaw)


def _digest(samples: Iq) -> int:
    """Two checksums. It only has to recognise a copy, and a secure hash would cost far more."""
    content = np.ascontiguousarray(samples).view(np.uint8).data
    half = len(content) // 2
    return zlib.crc32(content[:half]) << 32 | zlib.crc32(content[half:])


def blind_snr_db(samples: Iq) -> float | None:
    """The SNR of a burst that has no quiet part around it, or None if it cannot be told from noise.

    Noise shows in the emptiest part of the spectrum, and in the ripple of a steady envelope. Each
    overstates it for some signals, so the smaller is taken.
    """
    count = min(len(samples) // _BINS, _SEGMENTS)
    if count < 2:
        return None
    step = len(samples) // count
    segments = samples[: count * step].reshape(count, step)[:, :_BINS]
    scale = math.sqrt(mean_power(segments.ravel()))
    if not 1e-15 < scale < math.inf:
        return None
    segments = segments * np.float32(1 / scale)
    power = (np.abs(segments) ** 2).ravel()
    steady = 2 - float(power @ power) / len(power)
    by_envelope = 1 - math.sqrt(steady) if steady > 6 / math.sqrt(len(power)) else 1
    spectrum = np.sort((np.abs(segments @ _TRANSFORM) ** 2).sum(axis=0))
    lowest = (1 - 1 / (9 * count) - 0.45 / math.sqrt(count)) ** 3  # Where noise's third bin lies.
    by_spectrum = float(spectrum[2] * _BINS / spectrum.sum()) / lowest
    noise = max(min(by_envelope, by_spectrum), 1e-6)
    return 10 * math.log10(1 / noise - 1) if noise < 0.7 - 0.5 / math.sqrt(count) else None
