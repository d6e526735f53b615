"""Which enrolled emitter, if any, each group of bursts from a new set-up belongs to."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.gallery import CATCH_ALLS, Gallery
from emitprint.gallery.scatter import squared_distances

_PRESENT = (0.5, 0.95)
"""Equally likely guesses at the share of enrolled emitters that are there."""
_RECEIVER_SHIFT = 0.08
"""How far a new receiver moves every carrier, as a share of how far emitters differ."""
_LEAST_BELIEF, _MOST_RIVALRY = 0.75, 0.05
_SURE_OF_ENROLLED, _SURE_OF_POSSIBLE = 0.66, 0.5
"""The sure matches, as a share of the groups that seem enrolled and of all that could be. With
fewer, the emitters lie too close for this change, and those few are likely to be coincidences."""
_PASSES, _SETTLED = 30, 1e-3


def match(gallery: Gallery, means: Floats) -> Ints:
    """The emitter of each group's mean, or -1 where it may be a stranger or another emitter.

    All groups are judged together: they share one receiver, and no emitter owns two of them.
    """
    emitters = len(gallery.names)
    belief, total = np.zeros((len(means), emitters)), -np.inf
    for log_prior, ratios in _set_ups(gallery, means):
        for present, strangers in product(_PRESENT, (0.2, max(2.0, emitters / 3))):
            odds = present / (1 - present) / strangers * np.exp(ratios.clip(-50, 50))
            own, log_evidence = one_to_one(odds)
            nobody = emitters * np.log(1 - present) + len(means) * np.log(strangers) - strangers
            weight = log_prior + nobody + log_evidence
            total = np.logaddexp(total, weight)
            belief += (own - belief) * np.exp(weight - total)
    best = belief.max(1)
    sure = (best >= _LEAST_BELIEF) & (belief.sum(1) - best <= _MOST_RIVALRY)
    enough = max(_SURE_OF_ENROLLED * belief.sum(), _SURE_OF_POSSIBLE * min(belief.shape))
    return np.where(sure & (sure.sum() >= enough), belief.argmax(1), -1)


def _set_ups(gallery: Gallery, means: Floats) -> Iterator[tuple[float, Floats]]:
    """For each condition and receiver: its log prior, and each pair's log odds on a stranger."""
    steps = np.linspace(-3, 3, 25) if gallery.carrier is not None else np.zeros(1)
    for metric in gallery.robust[:-CATCH_ALLS] or gallery.exact[:1]:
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
            yield -(step**2) / 2, np.minimum(ratios, ratios / misfit)


def one_to_one(odds: Floats) -> tuple[Floats, float]:
    """Each pair's probability over partial matchings, and the log of their total weight.

    Belief propagation and its Bethe estimate are exact where no choices form a loop. Where two
    groups could trade names they settle on one way, so such trades are counted in afterwards.
    """
    free = np.ones_like(odds)
    for _ in range(_PASSES):
        claims = odds / (1 + _others(odds * free, axis=1))
        before, free = free, 1 / (1 + _others(claims, axis=0))
        if np.abs(free / before - 1).max() < _SETTLED:
            break
    rows, columns = 1 + (odds * free).sum(1), 1 + claims.sum(0)
    total = np.log(rows).sum() + np.log(columns).sum() - np.log1p(claims * free).sum()
    belief = odds * free / rows[:, None]

    best, held = belief.argmax(1), belief.max(1)
    instead = odds[:, best] / odds[:, best].diagonal()[:, None]
    trades = np.minimum(instead * instead.T, 1) * held * (best[:, None] != best)
    ways, named = 1 + trades.sum(1), best[:, None] == np.arange(odds.shape[1])
    belief += (held / ways)[:, None] * (trades @ named + named) - held[:, None] * named
    return belief, float(total + held @ np.log(ways) / 2)


def _others(values: Floats, axis: int) -> Floats:
    """For each entry, the sum of the rest of its line, without subtracting huge numbers."""
    values = np.moveaxis(values, axis, 0)
    sums = np.zeros_like(values)
    sums[1:] += values[:-1].cumsum(0)
    sums[:-1] += values[:0:-1].cumsum(0)[::-1]
    return np.moveaxis(sums, 0, axis)
