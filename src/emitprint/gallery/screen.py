"""How noisy a burst is, and what is wrong with one that matches no emitter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.scatter import loaded, second_moment

NOISE = "noise"


@dataclass(frozen=True)
class Screen:
    """A linear discriminant between noise levels and faults, whoever the sender is."""

    means: Floats
    scatter: Floats
    faults: tuple[str, ...]
    """The names of the last classes. The first are the noise levels."""
    clean_odds: float = 4.0
    """Nats in favour of a burst being as recorded, where training could not tell the difference."""

    @classmethod
    def fit(
        cls, levels: Sequence[Floats], faults: Mapping[str, Floats], nuisance: Floats
    ) -> "Screen":
        """From fingerprints of each class. Changes of covariance `nuisance` must not sway it."""
        classes = [*levels, *faults.values()]
        means = np.stack([x.mean(0, dtype=float) for x in classes])
        scatter = np.mean([second_moment(x - m) for x, m in zip(classes, means, strict=True)], 0)
        return cls(means, loaded(scatter + nuisance, 0.02), tuple(faults))

    def allowing_for(self, emitters: Floats) -> "Screen":
        """No longer swayed by how new emitters differ, given as (levels, emitters, features)."""
        width = len(self.scatter)
        offsets = (emitters[:, :, :width] - self.means[: len(emitters), None]).reshape(-1, width)
        return replace(self, scatter=self.scatter + second_moment(offsets))

    def sparing(self, sound: Floats, share: float) -> "Screen":
        """Finding fault with no more than this share of these fingerprints."""
        logits = self._logits(sound)
        excess = np.quantile(logits.max(1) - logits[:, 0], 1 - share, method="higher")
        return replace(self, clean_odds=self.clean_odds + float(excess))

    @cached_property
    def weights(self) -> Floats:
        return np.linalg.solve(self.scatter, (self.means - self.means[0]).T)

    @cached_property
    def offsets(self) -> Floats:
        offsets = -np.vecdot((self.means + self.means[0]) / 2, self.weights.T)
        offsets[0] += self.clean_odds
        return offsets

    def levels(self, x: Floats) -> Ints:
        """The likeliest noise level of each burst."""
        return self._logits(x)[:, : len(self.offsets) - len(self.faults)].argmax(1)

    def diagnose(self, x: Floats) -> list[str | None]:
        """The fault that explains each burst better than noise alone does, if one does."""
        names = [None] * (len(self.offsets) - len(self.faults)) + list(self.faults)
        return [names[best] for best in self._logits(x).argmax(1)]

    def _logits(self, x: Floats) -> Floats:
        return x[:, : len(self.weights)] @ self.weights + self.offsets
