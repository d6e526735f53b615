"""Self-training: which of the pool's bursts to count as enrolled emitters' own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats, Ints
from emitprint.gallery.building import build
from emitprint.gallery.examples import Examples, deal_folds
from emitprint.gallery.gallery import Comparison
from emitprint.gallery.nuisances import Nuisances
from emitprint.training.recipe.survey import Survey

_LEAST_COVERAGE = 0.8


class Adoption(NamedTuple):
    """What the pool turned out to hold."""

    groups: Ints
    """Each burst's emitter, or a stranger's higher number, or -1 if the pool is not used."""
    accuracy: float = 1.0
    """How many held-out shots were named rightly; 1 where none could be held out."""
    rehearsal: "Rehearsal | None" = None
    """Set where the adopted bursts are nearer to their emitters than fresh ones will be."""


class Rehearsal(NamedTuple):
    """A grouping that was made without the labels of some shots."""

    groups: Ints
    labels: Ints
    held: Flags

    def compare(self, x: Floats, nuisances: Nuisances) -> Comparison:
        """The held shots against a gallery of the others' groups, with scores at a limit of 1."""
        emitters = int(self.labels.max()) + 1
        members = (self.groups >= 0) & (self.groups < emitters) & ~self.held
        examples = Examples.plain(x[members], self.groups[members])
        gallery = build([""] * emitters, [examples], replace(nuisances, conditions=()), 0.5)
        found = gallery.compare(x[self.held])
        return found._replace(scores=found.scores - np.log(gallery.exact[0].limit))

    def accuracy(self, survey: Survey) -> float:
        nothing = np.zeros_like(survey.prior)
        evidence = self.compare(survey.x, Nuisances([survey.prior], nothing, nothing)).evidence
        return float(np.mean(evidence.argmax(1) == self.labels[self.held]))


def adopt(survey: Survey, labels: Ints, files: Ints) -> Adoption:
    """Group the pool around the shots, once a trial on half of them shows that it does no harm."""
    known = labels >= 0
    held = np.zeros(len(labels), bool)
    held[known] = deal_folds(labels[known], files[known], 2) == 0
    if not held.any():
        return Adoption(labels if known.all() else survey.group(labels))
    half = np.where(held, -1, labels)
    alone = Rehearsal(half, labels, held).accuracy(survey)
    if known.all():
        return Adoption(labels, alone)
    trial = Rehearsal(survey.group(half), labels, held)
    if (accuracy := trial.accuracy(survey)) < alone:
        return Adoption(labels, alone)
    # An emitter may send more kinds of burst than its shots reach.
    covered = np.mean(trial.groups[held] <= labels.max()) >= _LEAST_COVERAGE
    return Adoption(survey.group(labels), accuracy, None if covered else trial)
