"""What a set of bursts shows without names: its groups, and what moves their fingerprints."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.gallery.clustering import cluster, link, tells_apart
from emitprint.gallery.examples import Examples
from emitprint.gallery.nuisances import Nuisances
from emitprint.gallery.scatter import group_means, loaded, second_moment, whitening, widened, within
from emitprint.model.embedder import Embedder
from emitprint.model.levels import embed_set
from emitprint.model.statistical import StatisticsEmbedder
from emitprint.statistics.angles import Angles
from emitprint.statistics.features import complex_columns, lags_for
from emitprint.training.recipe.conditions import DRIFT, Picture, conditions
from emitprint.training.recipe.meters import drift_of, learn_meter, meter_at
from emitprint.training.recipe.probe import UNSEEN, Probe

_SLACK = 0.3
"""The share of a crop's and a delay's effect that must not part two groups."""
_BLUR = 10.0
_CONTENT_TOLERATED = 0.3


class Survey:
    """Bursts, their fingerprints `x`, and experiments on them."""

    def __init__(
        self,
        embedder: Embedder,
        bursts: BurstSet,
        x: Floats,
        seed: int,
        prior: Floats | None = None,
    ) -> None:
        self.embedder, self.bursts, self.x, self.seed = embedder, bursts, x.astype(float), seed
        self.probe = Probe(embedder, bursts, seed)
        self.prior = self.probe.crop + self.probe.timing if prior is None else prior
        """How one emitter's bursts vary, before any two of these are known to share an emitter."""

    @classmethod
    def of(cls, bursts: BurstSet, seed: int) -> "Survey":
        """With the statistics that suit these bursts."""
        lags = lags_for(int(np.median(bursts.lengths)))
        x = embed_set(StatisticsEmbedder(lags), bursts).features
        angles = Angles.learn(x, complex_columns(lags))
        return cls(StatisticsEmbedder(lags, angles), bursts, np.hstack([x, angles(x)]), seed)

    @cached_property
    def kinds(self) -> Ints:
        """Groups of bursts that are alike in everything, so perhaps several for one emitter."""
        return self._cluster(np.full(len(self.x), -1))

    def group(self, labels: Ints | None = None) -> Ints:
        """A group for each burst. Group k is emitter k where `labels` (-1 for none) names one."""
        groups, named = (
            (self.kinds, 0) if labels is None else (self._cluster(labels), labels.max() + 1)
        )
        _, scatter, content, near, far = self._picture(groups)
        # Whatever a message, the timing or a drift can touch is blurred, but for the carrier.
        touched = scatter + content + self.probe.receiver + self.probe.carrier_shift(far.scale)[1]
        but_carrier = np.eye(len(content)) - np.outer(near.slope, near.weights)
        blur = but_carrier @ (self.probe.timing + _BLUR * loaded(touched, 1)) @ but_carrier.T
        z = self.x @ whitening(scatter + content + blur)
        index = np.arange(groups.max() + 1)
        if not tells_apart(group_means(z, groups, len(index))[0][:named]):
            return groups
        return link(z, groups, np.where(index < named, index, -1))

    def nuisances(
        self, groups: Ints, levels: Sequence[Examples], without: Collection[str] = ()
    ) -> Nuisances:
        """For a gallery of `levels`, given every burst's group (-1 to leave it out)."""
        picture = self._picture(groups, "content" not in without)
        means, _, content, near, far = picture
        repeats = [self.prior]
        for noisy in levels[1:]:
            change = noisy.x - levels[0].x[noisy.sources]
            added = loaded(second_moment(change - change.mean(0)), UNSEEN)
            repeats.append(widened(self.prior, len(added)) + added)
        strangers = means[levels[0].labels.max() + 1 :] - means.mean(0)
        carrier = near.slope * far.spread
        slope, rest = drift_of(self.probe, DRIFT * far.spread)
        return Nuisances(
            repeats,
            tolerated=self.probe.receiver
            + _CONTENT_TOLERATED * content
            + np.outer(slope, slope)
            + rest,
            emitters=second_moment(strangers) + np.outer(carrier, carrier),
            conditions=()
            if "conditions" in without
            else conditions(self.probe, picture, len(levels), without),
            carrier=carrier,
        )

    def _cluster(self, labels: Ints) -> Ints:
        rng = np.random.default_rng(self.seed)
        return cluster(self.x, labels, self.prior, _SLACK * self.prior, rng)

    def _picture(self, groups: Ints, messages: bool = True) -> Picture:
        x, own = self.x[groups >= 0], groups[groups >= 0]
        means, _ = group_means(x, own, int(own.max()) + 1)
        scatter = within(x, own, self.prior)
        content = loaded(self.probe.content(groups), UNSEEN) * messages
        errors = scatter + content + self.probe.receiver
        far = learn_meter(self.probe, means, errors + self.probe.channels["mild"])
        near = meter_at(self.probe, means, errors, far.scale)
        return Picture(means, scatter, content, near, far)
