"""From labeled fingerprints to a calibrated gallery."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.calibration import Calibration, lowest_accepted, reach_for
from emitprint.gallery.examples import Examples, deal_folds, members_of, single_emitter_files
from emitprint.gallery.gallery import Gallery
from emitprint.gallery.metric import Metric
from emitprint.gallery.nuisances import Condition, Nuisances
from emitprint.gallery.scatter import group_means, second_moment, widened, within
from emitprint.gallery.screen import Screen

_FOLDS, _NOISY_FOLDS = 5, 3
_UNMEASURED_LIMIT = 3.0


def build(
    names: Sequence[str],
    levels: Sequence[Examples],
    nuisances: Nuisances,
    false_reject: float,
    screen: Screen | None = None,
) -> Gallery:
    """A gallery that is not yet calibrated."""
    owners = levels[0].labels[np.unique(levels[0].modes, return_index=True)[1]]
    fits = [_fit(level, examples, nuisances) for level, examples in enumerate(levels)]
    metrics, means, counts, scatters = zip(*fits, strict=True)
    return Gallery(
        tuple(names),
        owners,
        np.stack(means),
        counts[0],
        np.zeros(len(owners)),
        tuple(replace(m, limit=_UNMEASURED_LIMIT * float(m.weights.sum())) for m in metrics),
        Calibration(false_reject),
        tuple(_robust_metric(c, means[0], scatters[c.level]) for c in nuisances.conditions),
        screen,
        nuisances.carrier,
    )


def cross_validated(
    gallery: Gallery, levels: Sequence[Examples], files: Ints, nuisances: Nuisances
) -> Gallery:
    """Calibrated on each burst's score under a gallery that was built without it."""
    held_out = []
    for level, examples in enumerate(levels):
        folds = deal_folds(levels[0].modes, files, _NOISY_FOLDS if level else _FOLDS)
        folds = folds[examples.sources]
        scores = np.full(len(folds), np.nan)
        for fold in np.unique(folds[folds >= 0]):
            metric, means, counts, _ = _fit(level, examples.where(folds != fold), nuisances)
            z, centres = metric.project(examples.x[folds == fold]), metric.project(means)
            nearest = metric.distances(z, centres, counts).argmin(1)
            scores[folds == fold] = metric.scores(z, centres, counts)[np.arange(len(z)), nearest]
        held_out.append(scores + np.log(gallery.exact[level].limit))
    reach = _reaches(held_out[0], levels[0].modes)
    gallery = replace(gallery, reach=reach)
    held_out = [scores + reach[e.modes] for scores, e in zip(held_out, levels, strict=True)]
    own = single_emitter_files(levels[0].labels, files)
    return calibrated(gallery, held_out, [e.sources for e in levels], np.where(own, files, -1))


def calibrated(
    gallery: Gallery, scores: Sequence[Floats], sources: Sequence[Ints], files: Ints
) -> Gallery:
    """With zero placed among these scores of fresh bursts, for each noise level.

    NaN stands for no score. A source of -1 is not truly fresh, and a file of -1 is not all one
    emitter's.
    """
    rate = gallery.calibration.false_reject
    metrics, calibration = list(gallery.exact), gallery.calibration
    for level, (own, bursts) in enumerate(zip(scores, sources, strict=True)):
        scored = ~np.isnan(own)
        if not scored.any():
            continue
        count = len(np.unique(bursts[scored & (bursts >= 0)]))
        zero = lowest_accepted(own[scored], count, rate)
        metrics[level] = replace(metrics[level], limit=metrics[level].limit * float(np.exp(-zero)))
        if not level:
            calibration = Calibration.of(rate, count, own[scored] - zero, files[scored])
    return replace(gallery, exact=tuple(metrics), calibration=calibration)


def _reaches(scores: Floats, modes: Ints) -> Floats:
    """So that the false rejections do not all fall on an emitter that is weak, or seldom heard."""
    scored = ~np.isnan(scores)
    reach = np.zeros(modes.max() + 1)
    if scored.any():
        scores, modes = scores[scored], modes[scored]
        typical = float(np.median(scores))
        reach[np.unique(modes)] = [reach_for(scores[own], typical) for own in members_of(modes)]
    return reach


def _fit(
    level: int, examples: Examples, nuisances: Nuisances
) -> tuple[Metric, Floats, Floats, Floats]:
    """The exact metric, each mode's mean and number of bursts, and the emitters' scatter."""
    x, labels, sources, modes = examples
    distinct = np.unique(sources, return_index=True)[1]
    modes = np.unique(modes, return_inverse=True)[1]
    means, _ = group_means(x, modes, int(modes.max()) + 1)
    prior = nuisances.repeats[level]
    width = len(prior)
    scatter = within(x[:, :width], labels, prior, len(distinct))
    own = np.unique(labels, return_inverse=True)[1]
    centres = group_means(x[:, :width], own, int(own.max()) + 1)[0]
    between = second_moment(centres - centres.mean(0)) + widened(nuisances.emitters, width)
    metric = Metric.of(level, scatter, widened(nuisances.tolerated, width), between)
    return metric, means, np.bincount(modes[distinct]).astype(float), scatter


def _robust_metric(condition: Condition, means: Floats, scatter: Floats) -> Metric:
    basis, width = condition.basis, len(condition.basis)
    between = second_moment((means - means.mean(0))[:, :width] @ basis)
    own = basis.T @ scatter[:width, :width] @ basis
    return Metric.of(condition.level, own, condition.change, between, basis)
