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
_LINK, _EQUALS_LINK = 7.0, 3.0
_BURSTS_PER_GUESS, _LEAST_GUESSES = 16, 64
_SMALLEST = 3
_SETTLED = 0.002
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
        rest, means, counts, jitter = _summary(z, groups)
        nearest = _reassign(z, groups, means, counts, jitter, named)
        moved = np.where(known, labels, nearest)
        target: Ints = np.arange(len(means))
        if turn >= _SETTLING_ROUNDS:
            target = _merges(rest, groups, means, counts, jitter, named)
            if _unchanged(target) and named:
                target = _claims(z[known], labels[known], nearest[known], means, jitter)
        settled = np.mean(moved != groups) < _SETTLED and _unchanged(target)
        groups = _compact(target[moved])
        if settled and turn >= _SETTLING_ROUNDS:
            break
    return groups


def link(z: Floats, groups: Ints, claims: Ints) -> Ints:
    """Join groups, nearest first, that differ in the message alone. The lower number is kept.

    `z` leaves out all that a message can change, and is in units of its error. A small group joins
    a large one more readily than its equal does. `claims` is the emitter that each group seems to
    be, or -1; different claims are never joined.
    """
    means, counts = group_means(z, groups, len(claims))
    claims, target = claims.copy(), np.arange(len(claims))

    def costs(group: int) -> Floats:
        unequal = (counts >= 2 * counts[group]) | (2 * counts <= counts[group])
        cost = np.square(means - means[group]).sum(1) / np.where(unequal, _LINK, _EQUALS_LINK)
        rivals = (claims >= 0) & (claims[group] >= 0) & (claims != claims[group])
        cost[rivals | (counts == 0) | (target == group)] = np.inf
        return cost

    table = np.stack([costs(group) for group in range(len(claims))])
    while table.min() < 1:
        kept, gone = sorted(divmod(int(table.argmin()), len(table)))
        means[kept] = np.average(means[[kept, gone]], 0, counts[[kept, gone]])
        counts[kept], counts[gone] = counts[kept] + counts[gone], 0
        claims[kept], target[target == gone] = max(claims[kept], claims[gone]), kept
        table[gone] = table[:, gone] = np.inf
        table[kept] = table[:, kept] = costs(kept)
    return _compact(target[groups])


def tells_apart(means: Floats) -> bool:
    """Whether `link` would leave most of these distinct emitters alone, even unclaimed."""
    distances = squared_distances(means, means)
    np.fill_diagonal(distances, np.inf)
    return len(means) < 2 or bool(np.mean(distances.min(1) < _LINK) <= 0.5)


def refine(x: Floats, groups: Ints, prior: Floats) -> Ints:
    """The same groups, with each row moved to the one that fits it best."""
    for _ in range(_ROUNDS):
        z = x @ whitening(within(x, groups, prior))
        before, groups = groups, _compact(_reassign(z, groups, *_summary(z, groups)[1:], 0))
        if np.mean(groups != before) < _SETTLED:
            break
    return groups


def _summary(z: Floats, groups: Ints) -> tuple[Floats, Floats, Ints, float]:
    """Each row less its mean, the means, their counts, and a row's expected squared distance."""
    means, counts = group_means(z, groups, int(groups.max()) + 1)
    rest = z - means[groups]
    return rest, means, counts, float(np.vdot(rest, rest)) / max(len(z) - len(means), 1)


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
