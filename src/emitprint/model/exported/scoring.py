"""A gallery's decision as graph nodes.

It follows `Gallery.compare` and `gallery.decisions.decide` step by step, and tests hold the two
equal. A graph cannot branch by row, so it works out every noise level and then chooses.
"""

import numpy as np

from emitprint.arrays import Floats
from emitprint.gallery import Gallery, decisions
from emitprint.gallery.gallery import EXACT_EVIDENCE, FADE, NOISY
from emitprint.gallery.metric import Metric
from emitprint.gallery.screen import NOISE
from emitprint.model.exported.graph import Value


def decide(gallery: Gallery, x: Value, logits: Value | None) -> tuple[Value, Value, Value]:
    """The closest emitter and its score, as columns, and the score of each emitter."""
    levels = x.graph.constant(np.zeros((1, 1), np.int64))
    is_noise = x.graph.constant(False)
    if screen := gallery.screen:
        classes = _times(x, screen.weights) + screen.offsets.astype(float)
        first_fault = len(screen.offsets) - len(screen.faults)
        levels = classes.columns(range(first_fault)).argmax()
        if NOISE in screen.faults:
            is_noise = classes.argmax().equals(first_fault + screen.faults.index(NOISE))
    evidence, scores = _compare(gallery, x, levels)
    evidence = logits or evidence
    closest = evidence.argmax()
    others = closest.equals(np.arange(len(gallery.names))).choose(-np.inf, evidence)
    lead = evidence.max() - others.max()
    scores = scores.at_most((levels >= NOISY).choose(lead - decisions.SURE_ODDS, np.inf))
    scores = scores.at_most(is_noise.choose(decisions.FAINTEST_SCORE, np.inf))
    return closest, scores.at(closest), scores


def _compare(gallery: Gallery, x: Value, levels: Value) -> tuple[Value, Value]:
    evidence, scores = _exact(gallery, gallery.exact[0], x)
    for metric in gallery.exact[1:]:
        here, (own_evidence, own_scores) = levels.equals(metric.level), _exact(gallery, metric, x)
        evidence, scores = here.choose(own_evidence, evidence), here.choose(own_scores, scores)
    if gallery.robust:
        fit = (scores.max() / FADE + 1.0).at_least(0.0).at_most(1.0)
        evidence = _robust(gallery, x, levels) + fit * evidence.at_least(-EXACT_EVIDENCE)
    return _best_mean(gallery, evidence), _best_mean(gallery, scores)


def _exact(gallery: Gallery, metric: Metric, x: Value) -> tuple[Value, Value]:
    z, centres = _times(x, metric.projection), metric.project(gallery.means[metric.level])
    distances = _squared_distances(z, centres) - metric.jitter / gallery.counts
    root = np.sqrt(metric.weights, dtype=float)
    nearness = _squared_distances(z * root, centres * root) / (
        metric.limit * (1 + 1 / gallery.counts)
    )
    scores = (nearness + 1e-6).apply("Log") * -1.0 + gallery.reach
    return (distances.min() - distances) / 2.0, scores


def _robust(gallery: Gallery, x: Value, levels: Value) -> Value:
    wanted = (levels < NOISY).choose(0, levels)
    best, chosen = x.graph.constant(np.inf), x.graph.constant(0.0)
    for metric in gallery.robust:
        centres = metric.project(gallery.means[metric.level])
        distances = _squared_distances(_times(x, metric.projection), centres)
        least = distances.min()
        cost = least + float(metric.log_volume)
        better = (cost < best) & wanted.equals(metric.level)
        misfit = (least / float(centres.shape[1])).at_least(1.0)
        best = better.choose(cost, best)
        chosen = better.choose((least - distances) / (misfit * 2.0), chosen)
    return chosen


def _best_mean(gallery: Gallery, by_mean: Value) -> Value:
    sizes = np.bincount(gallery.owners)
    # An emitter with fewer means than another repeats its last one.
    own = (sizes.cumsum() - sizes)[:, None] + np.minimum(np.arange(sizes.max()), sizes[:, None] - 1)
    return by_mean.columns(own).max(2).squeezed(2)


def _times(x: Value, matrix: Floats) -> Value:
    """The first features times a matrix, which the file holds in its own precision."""
    return x.columns(range(len(matrix))) @ x.graph.constant(matrix).cast(float)


def _squared_distances(z: Value, centres: Floats) -> Value:
    centres = centres.astype(float)
    return (z @ (-2 * centres.T) + (z * z).sum() + np.vecdot(centres, centres)).at_least(0.0)
