"""The ways in which tomorrow may differ from training, and what can still be read under each."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats
from emitprint.gallery.gallery import NOISY
from emitprint.gallery.nuisances import Condition
from emitprint.gallery.scatter import loaded, second_moment, whitening
from emitprint.training.recipe.meters import Meter, drift_of, flaw_meters, meter_at
from emitprint.training.recipe.probe import Probe

STILL, DRIFT, FAR_DRIFT = 0.03, 0.08, 0.25
"""How far a radio moves within a session, by another day, and in another season, as shares of
how far radios differ."""

_OWN_DRIFT = 0.04
_BLUR = 10.0
_WIDER = 3.0
"""A second carrier meter spans this much more, for a radio that the others read wrapped round."""
_SITE_READINGS, _SITE_CONTRAST = 12, 10.0
"""How many to keep at most, and by how much more than each errs the emitters must differ in it."""
_SITE_ERROR, _FLAW_ERROR = 4.0, 1.0
"""Variance on top of what the probe measured, which flatters the weights that were fitted to it."""


class Picture(NamedTuple):
    """What is known of the emitters once the bursts are grouped."""

    means: Floats
    scatter: Floats
    content: Floats
    near: Meter
    """The carrier meter for the channel that training saw."""
    far: Meter
    """The one for any channel."""


def conditions(
    probe: Probe, picture: Picture, levels: int, without: Collection[str] = ()
) -> list[Condition]:
    """From a new message alone to a radio that is far off its carrier.

    All take the same readings, so that their likelihoods compare. Those that a change spoils are
    blurred until they say nothing.
    """
    means, scatter, content, near, far = picture
    means = means - means.mean(0)
    anywhere = content + probe.receiver
    drifted = anywhere + drift_of(probe, DRIFT * far.spread)[1]
    mild, strong = (drifted + channel for channel in probe.channels.values())
    readings = {
        "near": near.weights[:, None],
        "far": far.weights[:, None],
        "wide": meter_at(probe, means, scatter + strong, _WIDER * far.scale).weights[:, None],
        "flaws": flaw_meters(probe, scatter + mild, far),
        "site": _site_readings(means, scatter + loaded(anywhere, 1), far),
    }
    readings = {kind: weights for kind, weights in readings.items() if kind not in without}
    basis = np.hstack(list(readings.values()))
    kinds = np.repeat(list(readings), [weights.shape[1] for weights in readings.values()])
    between = second_moment(means @ basis)
    site, flaws, wide = (kinds == kind for kind in ("site", "flaws", "wide"))
    error = _SITE_ERROR * site + _FLAW_ERROR * flaws

    def condition(change: Floats, drift: float, spoilt: Flags, level: int = 0) -> Condition:
        change = basis.T @ change @ basis + drift**2 * loaded(between, _OWN_DRIFT)
        return Condition(level, basis, change + np.diag(error + _BLUR * spoilt * np.diag(between)))

    every_level = [0, *range(NOISY, levels)]
    return [
        *(condition(anywhere, STILL, wide | site, level) for level in every_level),
        *(condition(mild, DRIFT, wide | site, level) for level in every_level),
        condition(anywhere, STILL, wide),
        *(condition(change, DRIFT, wide | site) for change in (drifted, strong)),
        condition(mild, FAR_DRIFT, ~wide & (kinds != "far")),
        condition(strong, FAR_DRIFT, ~wide),
    ]


def _site_readings(means: Floats, errors: Floats, carrier: Meter) -> Floats:
    """What else parts the emitters whatever they send: mostly the path to where each stands."""
    slope = 100 * carrier.spread * carrier.slope
    white = whitening(errors + np.outer(slope, slope))
    spread, axes = np.linalg.eigh(second_moment(means @ white))
    return white @ axes[:, spread > _SITE_CONTRAST][:, -_SITE_READINGS:]
