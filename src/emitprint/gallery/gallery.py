"""The enrolled emitters, and the evidence that a fingerprint gives for each."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.calibration import Calibration
from emitprint.gallery.examples import Examples, members_of, numbered
from emitprint.gallery.metric import Metric
from emitprint.gallery.scatter import group_means, squared_distances
from emitprint.gallery.screen import Screen

EXACT_EVIDENCE = 12.0
"""The most that an exact match counts, in nats: a message or a channel can be borrowed."""
NOISY = 2
"""The first noise level at which noise outweighs any change of set-up."""
CATCH_ALLS = 2
"""The last robust metrics find the closest emitter, but are too lenient to vouch for one."""
FADE = 1.0
"""The exact match stops counting as the best score falls from zero to minus this."""


class Comparison(NamedTuple):
    """Fingerprints against emitters."""

    evidence: Floats
    """(bursts, emitters): log likelihoods, up to a constant for each burst."""
    scores: Floats
    """(bursts, emitters): positive where the burst is as near as the emitter's own bursts are."""
    levels: Ints
    """The noise level that each burst was measured at."""
    excess: Floats
    """Each burst's distance where emitters do not differ, over what it was in training."""


@dataclass(frozen=True)
class Gallery:
    """Emitters as means of fingerprints. One that was enrolled in several set-ups has several."""

    names: tuple[str, ...]
    owners: Ints
    """The emitter of each mean, in rising order."""
    means: Floats
    """(noise levels, means, features)."""
    counts: Floats
    reach: Floats
    """Added to each mean's scores, where its emitter varies more than the others do."""
    exact: tuple[Metric, ...]
    """For each noise level: everything that held steady in training, channel and message too."""
    calibration: Calibration
    robust: tuple[Metric, ...] = ()
    """For each way that a set-up may change: the few readings that survive it."""
    screen: Screen | None = None
    carrier: Floats | None = None
    """How a fingerprint moves when the carrier does, by as much as emitters differ."""

    def compare(self, x: Floats) -> Comparison:
        """The robust readings name the emitter; an exact match settles what they leave open."""
        x = x.astype(float)
        levels = self.screen.levels(x) if self.screen else np.zeros(len(x), int)
        evidence, scores = np.empty((2, len(x), len(self.owners)))
        excess = np.empty(len(x))
        for level in np.unique(levels):
            here, metric, centres = levels == level, self.exact[level], self._exact_centres[level]
            z = metric.project(x[here])
            distances = metric.distances(z, centres, self.counts)
            nearest = distances.argmin(1)
            evidence[here] = (distances.min(1, keepdims=True) - distances) / 2
            scores[here] = metric.scores(z, centres, self.counts) + self.reach
            rest = np.square(z - centres[nearest]) @ (metric.weights < 0.5)
            excess[here] = rest / (metric.jitter * (1 + 1 / self.counts[nearest]))
        if self.robust:
            fit = (1 + scores.max(1, keepdims=True) / FADE).clip(0, 1)
            evidence = self._robust_evidence(x, levels) + fit * evidence.clip(-EXACT_EVIDENCE)
        return Comparison(self.best_mean(evidence), self.best_mean(scores), levels, excess)

    def best_mean(self, by_mean: Floats) -> Floats:
        """From a column for each mean to one for each emitter: the highest of its own."""
        if len(self.owners) == len(self.names):
            return by_mean
        starts = np.searchsorted(self.owners, np.arange(len(self.names)))
        return np.maximum.reduceat(by_mean, starts, axis=1)

    def enrolled(self, names: Sequence[str], levels: Sequence[Examples]) -> "Gallery":
        """With these emitters added or extended. The labels of `levels` index `names`."""
        added = np.stack([group_means(each.x, each.labels, len(names))[0] for each in levels])
        sizes = np.bincount(levels[0].labels)
        means, counts, apart = self.means.copy(), self.counts.copy(), np.ones(len(names), bool)
        metric, reach = self.exact[0], np.zeros(len(names))
        for new, members in enumerate(members_of(levels[0].labels)):
            z = metric.project(levels[0].x[members])
            if len(z) > 1:
                reach[new] = self.calibration.reach_to_enroll(metric.own_scores(z))
            if names[new] not in self.names:
                continue
            rows = np.flatnonzero(self.owners == self.names.index(names[new]))
            scores = metric.scores(z, self._exact_centres[0][rows], counts[rows])
            fit = np.median(scores, axis=0) + self.reach[rows]
            if fit.max() > 0:  # else it is another set-up, and gets a mean of its own
                row, apart[new] = rows[fit.argmax()], False
                counts[row] += sizes[new]
                means[:, row] += (added[:, new] - means[:, row]) * (sizes[new] / counts[row])
        screen = self.screen and self.screen.allowing_for(added)
        return replace(self, means=means, counts=counts, screen=screen).with_means(
            names, np.flatnonzero(apart), added[:, apart], sizes[apart], reach[apart]
        )

    def with_means(
        self,
        names: Sequence[str],
        owners: Ints,
        means: Floats,
        counts: Floats | Ints,
        reach: Floats,
    ) -> "Gallery":
        """With more means, whose `owners` index `names`. Names that it lacks are added."""
        every = tuple(dict.fromkeys([*self.names, *names]))
        owners = np.concatenate([self.owners, numbered(names, every)[1][owners]])
        order = np.argsort(owners, kind="stable")
        return replace(
            self,
            names=every,
            owners=owners[order],
            means=np.concatenate([self.means, means], axis=1)[:, order],
            counts=np.concatenate([self.counts, counts], dtype=float)[order],
            reach=np.concatenate([self.reach, reach])[order],
        )

    def without(self, names: Collection[str]) -> "Gallery":
        """With these emitters dropped."""
        stays = np.array([name not in names for name in self.names], bool)
        rows = stays[self.owners]
        return replace(
            self,
            names=tuple(name for name in self.names if name not in names),
            owners=(stays.cumsum() - 1)[self.owners[rows]],
            means=self.means[:, rows],
            counts=self.counts[rows],
            reach=self.reach[rows],
        )

    def _robust_evidence(self, x: Floats, levels: Ints) -> Floats:
        """Under the condition that explains each burst best, with heavy tails."""
        best, wanted = np.full(len(x), np.inf), np.where(levels < NOISY, 0, levels)
        chosen = np.empty((len(x), len(self.owners)))
        for metric, centres in zip(self.robust, self._robust_centres, strict=True):
            rows = np.flatnonzero(wanted == metric.level)
            if not len(rows):
                continue
            distances = squared_distances(metric.project(x[rows]), centres)
            least = distances.min(1, keepdims=True)
            cost = least[:, 0] + metric.log_volume
            better = cost < best[rows]
            rows, least = rows[better], least[better]
            best[rows], misfit = cost[better], np.maximum(least / centres.shape[1], 1)
            chosen[rows] = (least - distances[better]) / (2 * misfit)
        return chosen

    @cached_property
    def _exact_centres(self) -> list[Floats]:
        return [metric.project(self.means[metric.level]) for metric in self.exact]

    @cached_property
    def _robust_centres(self) -> list[Floats]:
        return [metric.project(self.means[metric.level]) for metric in self.robust]
