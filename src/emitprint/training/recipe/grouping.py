"""Grouping bursts by emitter when there are no labels at all."""

from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.gallery.scatter import group_means, loaded, nearest_rows, whitening, within
from emitprint.model.levels import embed_set
from emitprint.training.recipe import sample
from emitprint.training.recipe.survey import Survey


class Grouping(NamedTuple):
    """A row for each burst."""

    groups: Ints
    points: Floats
    """Fingerprints, in units of how much one group's bursts vary."""
    oddness: Floats
    """The squared distance from its group's mean."""


def group_bursts(bursts: BurstSet, seed: int) -> Grouping:
    """Groups are found in a bounded sample; every other burst joins the nearest."""
    survey = Survey.of(sample(bursts, seed), seed)
    groups = survey.group()
    white = whitening(loaded(within(survey.x, groups, survey.prior) + survey.probe.crop))
    points = survey.x @ white
    means, _ = group_means(points, groups, int(groups.max()) + 1)
    if len(points) < len(bursts):
        kinds, first = np.unique(survey.kinds, return_index=True)
        centres, _ = group_means(points, survey.kinds, len(kinds))
        points = embed_set(survey.embedder, bursts).features @ white
        groups = groups[first][nearest_rows(points, centres)]
    return Grouping(groups, points, np.square(points - means[groups]).sum(1))
