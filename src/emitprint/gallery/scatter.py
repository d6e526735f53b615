"""Means, covariances and distances of grouped fingerprints."""

import numpy as np

from emitprint.arrays import Floats, Ints

BLOCK = 4096
"""Rows whose distances are held in memory at once."""
_LOADING = 1e-3


def group_means(x: Floats, labels: Ints, groups: int) -> tuple[Floats, Ints]:
    """Each group's mean (zero if it is empty) and size."""
    counts = np.bincount(labels, minlength=groups)
    sums = np.zeros((groups, x.shape[1]))
    present = counts > 0
    starts = (counts.cumsum() - counts)[present]
    sums[present] = np.add.reduceat(x[np.argsort(labels, kind="stable")], starts, dtype=float)
    return sums / np.maximum(counts, 1)[:, None], counts


def second_moment(x: Floats) -> Floats:
    """The covariance about zero."""
    x = x.astype(float, copy=False)
    return x.T @ x / max(len(x), 1)


def loaded(covariance: Floats, share: float = _LOADING) -> Floats:
    """With a share of each variance added, so that no direction seems free of variation."""
    variance = np.diag(covariance)
    return covariance + np.diag(share * variance + 1e-9 * np.median(variance) + 1e-18)


def widened(covariance: Floats, width: int) -> Floats:
    """With zeros for the features that it does not cover."""
    return np.pad(covariance, (0, width - len(covariance)))


def within(x: Floats, labels: Ints, prior: Floats, sources: int | None = None) -> Floats:
    """The covariance that all groups share, leaning on `prior` as far as the bursts are few.

    The prior gives the correlations; its variances are soon overruled, as they are easy to
    measure. `sources` counts the distinct bursts where `x` holds several copies of each.
    """
    means, counts = group_means(x, labels, int(labels.max()) + 1)
    groups = int(np.count_nonzero(counts))
    if len(x) == groups:
        return loaded(prior)
    measured = second_moment(x - means[labels]) * (len(x) / (len(x) - groups))
    freedom = max((sources or len(x)) - groups, 1)
    guess = np.diag(prior) + 1e-18
    trust = freedom / (freedom + 2)
    scale = np.sqrt(((np.diag(measured) + 1e-4 * guess) / guess) ** trust)
    share = len(prior) / (len(prior) + 4 * freedom)
    return loaded(
        (1 - share) * measured + share * prior * np.outer(scale, scale), _LOADING + share**2 / 4
    )


def whitening(covariance: Floats) -> Floats:
    """`P` such that `x @ P` has unit covariance."""
    scale = 1 / np.sqrt(np.diag(covariance))
    lower = np.linalg.cholesky(covariance * np.outer(scale, scale) + 1e-10 * np.eye(len(scale)))
    return scale[:, None] * np.linalg.inv(lower).T


def squared_distances(a: Floats, b: Floats) -> Floats:
    """From each row of `a` to each row of `b`."""
    distances = a @ (-2 * b.T)
    distances += np.vecdot(a, a)[:, None]
    distances += np.vecdot(b, b)
    return np.maximum(distances, 0, out=distances)


def nearest_rows(a: Floats, b: Floats) -> Ints:
    """For each row of `a`, the nearest row of `b`."""
    starts = range(0, len(a), BLOCK)
    return np.concatenate([squared_distances(a[i : i + BLOCK], b).argmin(1) for i in starts])
