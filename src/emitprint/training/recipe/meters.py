"""Meters for a radio's flaws in any waveform, learnt from flaws that we inject ourselves.

Nothing about the emitters goes into their weights, so they cannot learn who sends which message or
through which channel.
"""

from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats
from emitprint.gallery.scatter import loaded, whitening
from emitprint.training.recipe.probe import Probe

_SCALES = 10.0 ** np.arange(-6, -0.9, 0.25)
"""Sizes of injected offset, in cycles per sample."""
_INJECTED, _CURVATURE = 0.4, 6.0
"""Offsets are injected at a share of the emitters' spread; over all of it, features bend more."""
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
    error: float


def learn_meter(probe: Probe, means: Floats, errors: Floats) -> Meter:
    """The carrier meter that is as fine as the emitters' spread allows.

    A fine feature wraps round over a wide range, and then understates how far the emitters lie
    apart. So the search starts coarse, and narrows.
    """
    tried: set[float] = set()
    scale = float(_SCALES[-1])
    while scale not in tried:
        tried.add(scale)
        coarse = meter_at(probe, means, errors, scale)
        scale = _nearest_scale(_INJECTED * max(float(np.std(means @ coarse.weights)), coarse.error))
    # A far better feature may wrap only where the injected offsets add to the emitters' own.
    fine = meter_at(probe, means, errors, coarse.scale / 2)
    agree = np.std(means @ (fine.weights - coarse.weights)) < 2 * coarse.error
    return fine if agree and fine.error < coarse.error / 2 else coarse


def meter_at(probe: Probe, means: Floats, errors: Floats, scale: float) -> Meter:
    """The unbiased meter of least variance under `errors`, for offsets of this size."""
    scale = _nearest_scale(scale)
    slope, rest = probe.carrier_shift(scale)
    weights = np.linalg.solve(loaded(errors + _CURVATURE * rest), slope)
    weights /= weights @ slope
    error = float(np.sqrt(weights @ errors @ weights))
    spread = max(float(np.std(means @ weights)), _LEAST_SPREAD * error)
    return Meter(weights, slope, spread, scale, error)


def flaw_meters(probe: Probe, errors: Floats, carrier: Meter) -> Floats:
    """Columns that read the amplifier and the pulse edges, each with an error of 1."""
    slope, rest = carrier.spread * carrier.slope, probe.carrier_shift(carrier.scale)[1]
    errors = loaded(errors + np.outer(slope, slope) + _CURVATURE * rest)
    weights = np.linalg.solve(errors, probe.flaws)
    return weights @ whitening(loaded(weights.T @ errors @ weights))


def drift_of(probe: Probe, cycles: float) -> tuple[Floats, Floats]:
    """What a carrier drift of this size does: its straight part, and the rest's covariance."""
    scale = _nearest_scale(2 * cycles)
    slope, rest = probe.carrier_shift(scale)
    return slope * cycles, rest * (cycles / scale) ** 2


def _nearest_scale(cycles: float) -> float:
    return float(_SCALES[np.abs(np.log(_SCALES / max(cycles, 1e-12))).argmin()])
