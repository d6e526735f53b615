"""Which enrolled emitter, if any, each group of bursts from a new set-up belongs to."""

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.gallery import Gallery
from emitprint.gallery.scatter import squared_distances

_CROWDS = [(present, strangers) for present in (0.5, 0.95) for strangers in (0.2, 2.0)]
"""Equally likely guesses at the share of enrolled emitters present, and the number of strangers."""
_RECEIVER_SHIFT = 0.08
"""How far a new receiver moves every carrier, as a share of how far emitters differ."""
_LEAST_BELIEF, _MOST_RIVALRY = 0.75, 0.05
_PASSES = 100


def match(gallery: Gallery, means: Floats) -> Ints:
    """The emitter of each group's mean, or -1 where it may be a stranger or another emitter.

    All groups are judged together: they share one receiver, and no emitter owns two of them.
    """
    steps = np.linspace(-3, 3, 25) if gallery.carrier is not None else np.zeros(1)
    beliefs, weights = [], []
    for metric in gallery.robust[:-1] or gallery.exact[:1]:
        if metric.level:
            continue
        centres = metric.project(gallery.means[0])
        spread = 1 + np.maximum(centres.var(0), metric.spread)
        for step in steps:
            z = metric.project(means)
            if gallery.carrier is not None:
                z = z - metric.project(gallery.carrier[None]) * (step * _RECEIVER_SHIFT)
            stranger = (np.square(z - centres.mean(0)) / spread + np.log(spread)).sum(1)
            distances = squared_distances(z, centres)
            misfit = np.maximum(distances.min(1, keepdims=True) / z.shape[1], 1)
            ratios = gallery.best_mean(stranger[:, None] - distances) / 2
            # A poor fit proves less, but excuses nothing.
            ratios = np.minimum(ratios, ratios / misfit)
            base = -(step**2 + (stranger + metric.log_volume).sum()) / 2
            for present, strangers in _CROWDS:
                odds = present / (1 - present) / strangers * np.exp(ratios.clip(-50, 50))
                belief, log_evidence = _one_to_one(odds)
                nobody = ratios.shape[1] * np.log(1 - present) + len(z) * np.log(strangers)
                beliefs.append(belief)
                weights.append(base + nobody - strangers + log_evidence)
    shares = np.exp(np.array(weights) - max(weights))
    belief = np.tensordot(shares / shares.sum(), beliefs, 1)
    best = belief.max(1)
    sure = (best >= _LEAST_BELIEF) & (belief.sum(1) - best <= _MOST_RIVALRY)
    return np.where(sure, belief.argmax(1), -1)


def _one_to_one(odds: Floats) -> tuple[Floats, float]:
    """Each pair's probability over partial matchings, and the log of their total weight.

    Belief propagation and its Bethe estimate; both are exact where no choices form a loop.
    """
    free = np.ones_like(odds)
    for _ in range(_PASSES):
        claims = odds / (1 + _others(odds * free, axis=1))
        free = 1 / (1 + _others(claims, axis=0))
    rows, columns = 1 + (odds * free).sum(1), 1 + claims.sum(0)
    total = np.log(rows).sum() + np.log(columns).sum() - np.log1p(claims * free).sum()
    return odds * free / rows[:, None], float(total)


def _others(values: Floats, axis: int) -> Floats:
    """For each entry, the sum of the rest of its line, without subtracting huge numbers."""
    values = np.moveaxis(values, axis, 0)
    sums = np.zeros_like(values)
    sums[1:] += values[:-1].cumsum(0)
    sums[:-1] += values[:0:-1].cumsum(0)[::-1]
    return np.moveaxis(sums, 0, axis)
