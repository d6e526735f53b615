"""Grouping fingerprints by emitter, with a few labels or none, and without knowing how many."""

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.examples import members_of
from emitprint.gallery.scatter import (
    BLOCK,
    group_means,
    loaded,
    nearest_rows,
    squared_distances,
    whitening,
    within,
)

_GAP = 36.0
"""Groups are one unless their means lie six of their own deviations apart (squared here)."""
_LEAST_SPREAD = 1 / 3
_LINK, _EQUALS_LINK = 12.0, 3.0
_BURSTS_PER_GUESS, _LEAST_GUESSES = 16, 64
_SMALLEST = 3
_ROUNDS, _SETTLING_ROUNDS = 40, 2


def cluster(
    x: Floats, labels: Ints, prior: Floats, slack: Floats, rng: np.random.Generator
) -> Ints:
    """A group for each row. Group k is emitter k where `labels` (-1 for none) names one.

    It starts from far more groups than there can be emitters, so that strangers have somewhere
    to go, and merges those with no gap between them. Each merge teaches the shared covariance
    more about how one emitter varies. Differences of covariance `slack` never part two groups.
    """
    x = x - x.mean(0, dtype=float)
    known, named = labels >= 0, int(labels.max()) + 1
    groups = _first_guess(x, labels, prior, slack, rng)
    for turn in range(_ROUNDS):
        z = x @ whitening(loaded(within(x, groups, prior) + slack))
        means, counts = group_means(z, groups, int(groups.max()) + 1)
        rest = z - means[groups]
        jitter = float(np.vdot(rest, rest)) / max(len(x) - len(means), 1)
        nearest = _reassign(z, groups, means, counts, jitter, named)
        moved = np.where(known, labels, nearest)
        target: Ints = np.arange(len(means))
        if turn >= _SETTLING_ROUNDS:
            target = _merges(rest, groups, means, counts, jitter, named)
            if _unchanged(target) and named:
                target = _claims(z[known], labels[known], nearest[known], means, jitter)
        settled = np.mean(moved != groups) < 0.002 and _unchanged(target)
        groups = _compact(target[moved])
        if settled and turn >= _SETTLING_ROUNDS:
            break
    return groups


def link(x: Floats, groups: Ints, named: int, blind: Floats) -> Ints:
    """Join each small group to a larger one that differs from it in the message alone.

    `blind` is a covariance that leaves out all that a message can change. Nothing is joined if
    it is too coarse to keep the named emitters apart.
    """
    means, counts = group_means(x, groups, int(groups.max()) + 1)
    z = means @ whitening(blind)
    distances = squared_distances(z, z)
    np.fill_diagonal(distances, np.inf)
    if named > 1 and np.mean(distances[:named, :named].min(1) < _LINK) > 0.5:
        return groups
    target, index = np.arange(len(means)), np.arange(len(means))
    for small in np.argsort(counts, kind="stable"):
        reach = np.where(counts >= 2 * counts[small], _LINK, _EQUALS_LINK)
        both_named = (target < named) & (target[small] < named)
        open_ = (distances[small] < reach) & (target != target[small]) & ~both_named
        if open_.any():
            host = index[open_][distances[small, open_].argmin()]
            first, second = sorted([target[small], target[host]])
            target[target == second] = first
    return _compact(target[groups])


def _claims(shots: Floats, labels: Ints, nearest: Ints, means: Floats, jitter: float) -> Ints:
    """The group that each one joins, where one emitter's shots are typical members of it."""
    target = np.arange(len(means))
    typical = np.square(shots - means[nearest]).sum(1) < 3 * jitter
    for group in np.unique(nearest[typical & (nearest > labels.max())]):
        claimants = np.unique(labels[typical & (nearest == group)])
        if len(claimants) == 1:
            target[group] = claimants[0]
    return target


def _unchanged(target: Ints) -> bool:
    return bool((target == np.arange(len(target))).all())


def _first_guess(
    x: Floats, labels: Ints, prior: Floats, slack: Floats, rng: np.random.Generator
) -> Ints:
    known, named = labels >= 0, int(labels.max()) + 1
    scatter = within(x[known], labels[known], prior) if named else prior
    z = x @ whitening(loaded(scatter + slack))
    free = np.flatnonzero(~known)
    guesses = min(-(-len(free) // _BURSTS_PER_GUESS), max(_LEAST_GUESSES, named))
    centres = z[_far_apart(z, free, guesses, rng)]
    if named:
        centres = np.vstack([group_means(z[known], labels[known], named)[0], centres])
    return _compact(np.where(known, labels, nearest_rows(z, centres)))


def _far_apart(z: Floats, free: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Rows that cover the data, so that an emitter with few bursts gets a group too."""
    candidates = rng.permutation(free)[: 32 * count]
    points, gaps, chosen = z[candidates], np.full(len(candidates), 1e30), []
    norms = np.vecdot(points, points)
    for _ in range(count):
        pick = rng.choice(len(points), p=gaps / gaps.sum())
        gaps = np.minimum(gaps, (norms + norms[pick] - 2 * points @ points[pick]).clip(1e-9))
        chosen.append(pick)
    return candidates[np.array(chosen, int)]


def _reassign(
    z: Floats, groups: Ints, means: Floats, counts: Ints, jitter: float, named: int
) -> Ints:
    """Each row's nearest mean, with the row left out of its own; too small a group dissolves."""
    tiny = (counts < _SMALLEST) & (np.arange(len(means)) >= named)
    if tiny.all():
        return groups
    nearest = []
    for start in range(0, len(z), BLOCK):
        own = groups[start : start + BLOCK]
        distances = squared_distances(z[start : start + BLOCK], means)
        others = np.maximum(counts[own] - 1, 1)
        at_own = np.arange(len(own)), own
        alone = distances[at_own] * (counts[own] / others) ** 2 - jitter / others
        distances -= jitter / counts
        distances[at_own] = alone
        distances[:, tiny] = np.inf
        nearest.append(distances.argmin(1))
    return np.concatenate(nearest)


def _merges(
    rest: Floats, groups: Ints, means: Floats, counts: Ints, jitter: float, named: int
) -> Ints:
    """The group that each one joins. The gap is judged by the pair's own spread along it."""
    index = np.arange(len(means))
    spread = np.empty((len(means), len(means)))
    for group, members in enumerate(members_of(groups)):
        along = rest[members] @ means.T
        spread[group] = np.square(along - along[:, [group]]).sum(0)
    raw = squared_distances(means, means)
    spread = (spread + spread.T) / (np.maximum(counts[:, None] + counts - 2, 1) * (raw + 1e-9))
    gaps = (raw - jitter * (1 / counts[:, None] + 1 / counts)) / np.maximum(spread, _LEAST_SPREAD)
    np.fill_diagonal(gaps, np.inf)
    gaps[:named, :named] = np.inf
    nearest = gaps.argmin(1)
    mutual = (nearest[nearest] == index) & (nearest < index)
    joins = (index >= named) & (gaps.min(1) < _GAP) & ((nearest < named) | mutual)
    return np.where(joins, nearest, index)


def _compact(groups: Ints) -> Ints:
    return np.unique(groups, return_inverse=True)[1]
