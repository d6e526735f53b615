"""Following a new day, place or receiver from bursts without labels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.gallery import Gallery
from emitprint.gallery.clustering import cluster, link, refine
from emitprint.gallery.examples import members_of, numbered
from emitprint.gallery.matching import match
from emitprint.gallery.scatter import group_means
from emitprint.model import Model
from emitprint.model.levels import embed_set
from emitprint.model.statistical import StatisticsEmbedder
from emitprint.training.plain_gallery import file_numbers
from emitprint.training.recipe import gallery_of, sample
from emitprint.training.recipe.pool import Adoption
from emitprint.training.recipe.survey import Survey

_LEAST_BURSTS = 8
_SLACK = 0.03
_WIDE = 1.8
"""A group this much wider than the usual one, and wider than a reading errs, may be two radios."""


class Adaptation(NamedTuple):
    """What `adapt` did."""

    model: Model
    """The adapted model; the old one if no emitter was recognised."""
    found: dict[str, int]
    """The emitters that were recognised, and how many bursts each sent."""
    unassigned: int
    """Bursts of strangers, or of groups that could be more than one emitter."""


def follow(model: Model, bursts: BurstSet, seed: int) -> Adaptation:
    """Group the bursts, name the groups that leave no doubt, and learn the new set-up from them.

    Every old mean stays, so absent emitters are still named, and no emitter is ever added.
    """
    bursts = sample(bursts, seed, len(model.emitters))
    if len(bursts) < _LEAST_BURSTS:
        return Adaptation(model, {}, len(bursts))
    core, old = model.embedder, model.gallery
    if isinstance(core, StatisticsEmbedder) and len(old.exact[0].projection) < old.means.shape[-1]:
        core = replace(core, waveform=None)
    survey = Survey(core, bursts, embed_set(core, bursts).features, seed, old.exact[0].covariance)
    metric = (old.robust or old.exact)[0]
    readings = metric.project(survey.x) * metric.weights
    closest = numbered((verdict.closest for verdict in model.judge(bursts)), old.names)[1]
    groups = _groups(survey, readings, closest)
    owners = _owners(old, survey.x, groups)
    named, counts = np.unique(owners[owners >= 0], return_counts=True)
    found = {old.names[owner]: int(count) for owner, count in zip(named, counts, strict=True)}
    if not found:
        return Adaptation(model, found, len(bursts))

    named_first = np.where(owners >= 0, owners, len(old.names) + groups)
    new = gallery_of(
        list(found),
        model.embedder,
        survey,
        Adoption(np.unique(named_first, return_inverse=True)[1]),
        file_numbers(bursts),
        len(old.exact),
        old.calibration.false_reject,
        known_change=survey.prior,
    )
    gallery = replace(
        old.with_means(new.names, new.owners, new.means, new.counts, new.reach),
        exact=new.exact,
        calibration=new.calibration,
        screen=new.screen,
    )
    seen = np.union1d(model.seen, bursts.digests)
    adapted = replace(model, gallery=gallery, seen=seen, uses_head=False)
    return Adaptation(adapted, found, int((owners < 0).sum()))


def _groups(survey: Survey, readings: Floats, closest: Ints) -> Ints:
    """Fine groups, parted by the old model's verdicts and joined where its readings agree."""
    rng, unlabeled = np.random.default_rng(survey.seed), np.full(len(closest), -1)
    fine = cluster(survey.x, unlabeled, survey.prior, _SLACK * survey.prior, rng)
    cells, parted = np.unique(np.stack([closest, fine]), axis=1, return_inverse=True)
    groups = refine(survey.x, link(readings, parted, cells[0]), survey.prior)
    claims = [np.bincount(closest[members]).argmax() for members in members_of(groups)]
    groups = link(readings, groups, np.array(claims))
    # A stranger that hides beside a neighbour widens their group, where emitters differ most.
    along, halves = readings[:, -1], 2 * groups
    widths = np.array([np.ptp(np.quantile(along[m], [0.25, 0.75])) for m in members_of(groups)])
    for members, width in zip(members_of(groups), widths, strict=True):
        if width > max(_WIDE * np.median(widths[groups]), 1):
            halves[members] += along[members] > along[members].mean()
    return np.unique(halves, return_inverse=True)[1]


def _owners(gallery: Gallery, x: Floats, groups: Ints) -> Ints:
    """Each burst's emitter, or -1."""
    means, counts = group_means(x, groups, int(groups.max()) + 1)
    owners, sizeable = np.full(len(means), -1), counts >= _LEAST_BURSTS
    if sizeable.any():
        owners[sizeable] = match(gallery, means[sizeable])
    return owners[groups]
