"""Following a new day, place or receiver from bursts without labels."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emitprint.bursts import BurstSet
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
    core = model.embedder
    if isinstance(core, StatisticsEmbedder):
        core = replace(core, waveform=None)
    survey = Survey(core, bursts, embed_set(core, bursts).features, seed)
    groups = survey.group()
    means, counts = group_means(survey.x, groups, int(groups.max()) + 1)
    owners, sizeable = np.full(len(means), -1), counts >= _LEAST_BURSTS
    if sizeable.any():
        owners[sizeable] = match(model.gallery, means[sizeable])
    named = np.flatnonzero(owners >= 0)
    found = {model.emitters[owners[group]]: int(counts[group]) for group in named}
    if not found:
        return Adaptation(model, found, len(bursts))

    named_first = np.argsort(np.argsort(owners < 0, kind="stable"))
    old = model.gallery
    new = gallery_of(
        list(found),
        model.embedder,
        survey,
        Adoption(named_first[groups]),
        file_numbers(bursts),
        len(old.exact),
        old.calibration.false_reject,
    )
    gallery = replace(
        old.with_means(new.names, new.owners, new.means, new.counts),
        exact=new.exact,
        calibration=new.calibration,
        screen=new.screen,
    )
    seen = np.union1d(model.seen, bursts.digests)
    adapted = replace(model, gallery=gallery, seen=seen, uses_head=False)
    return Adaptation(adapted, dict(sorted(found.items())), len(bursts) - sum(found.values()))
