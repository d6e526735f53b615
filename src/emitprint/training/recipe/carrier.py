"""A meter for the carrier offset of any waveform, learnt from offsets that we inject ourselves.

Nothing about the emitters goes into its weights, so it cannot learn who sends which message or
through which channel.
"""

from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats
from emitprint.gallery.scatter import loaded
from emitprint.training.recipe.probe import Probe

_SCALES = 10.0 ** np.arange(-6, -0.9, 0.5)
"""Sizes of injected offset, in cycles per sample."""
_CURVATURE = 6.0
"""Offsets are injected at half the emitters' spread; over all of it, features bend more."""
_LEAST_SPREAD = 4.0
"""Radios are taken to differ by at least this many of the meter's errors."""


class Meter(NamedTuple):
    """`x @ weights` is the carrier offset in cycles per sample, up to a constant."""

    weights: Floats
    slope: Floats
    spread: float
    """How far the emitters' carriers lie apart."""
    scale: float
    """The size of offset that it was learnt for."""


def learn_meter(probe: Probe, means: Floats, errors: Floats, start: float = _SCALES[2]) -> Meter:
    """The least-variance unbiased meter under `errors`, as fine as the emitters' spread allows.

    A fine feature wraps round over a wide range, so the range widens only as far as needed.
    """
    tried: dict[float, Meter] = {}
    scale = start
    while scale not in tried:
        slope, rest = probe.carrier_shift(scale)
        weights = np.linalg.solve(loaded(errors + _CURVATURE * rest), slope)
        weights /= weights @ slope
        error = float(np.sqrt(weights @ errors @ weights))
        spread = float(np.std(means @ weights))
        tried[scale] = last = Meter(weights, slope, max(spread, _LEAST_SPREAD * error), scale)
        scale = nearest_scale(max(spread, error) / 2)
    return last


def nearest_scale(cycles: float) -> float:
    """The size of injected offset that is nearest to this."""
    return float(_SCALES[np.abs(np.log(_SCALES / max(cycles, 1e-12))).argmin()])
