"""A way to measure how far a fingerprint is from an emitter."""

from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Floats
from emitprint.gallery.scatter import squared_distances, whitening

_LEAST_WEIGHT = 0.02
"""What a direction counts in which no emitters differ: enough to expose what is no burst at all."""


@dataclass(frozen=True)
class Metric:
    """Distances in units of how much one emitter's bursts vary under some condition."""

    level: int
    """The noise level whose means it measures from; 0 is the bursts as they were recorded."""
    projection: Floats
    spread: Floats
    """The variance among emitters along each projected direction."""
    jitter: float
    """A burst's expected distance from its true mean; a mean of n bursts is off by 1/n of it."""
    log_volume: float
    """The log determinant of the variation, by which a lenient metric pays for its leniency."""
    limit: float = 1.0
    """The weighted distance at which a burst's score is zero."""

    @classmethod
    def of(
        cls,
        level: int,
        within: Floats,
        nuisance: Floats,
        between: Floats,
        basis: Floats | None = None,
    ) -> "Metric":
        """From three covariances of fingerprints, or of their readings along `basis`."""
        white = whitening(within + nuisance)
        spread, axes = np.linalg.eigh(white.T @ between @ white)
        projection = white @ axes
        return cls(
            level,
            projection if basis is None else basis @ projection,
            spread.clip(0),
            jitter=float(np.vdot(projection, within @ projection)),
            log_volume=-2 * float(np.log(np.diag(white)).sum()),
        )

    @property
    def weights(self) -> Floats:
        """How far each projected direction tells emitters apart, from near 0 to near 1."""
        return self.spread / (1 + self.spread) + _LEAST_WEIGHT

    @property
    def covariance(self) -> Floats:
        """The variation that an exact metric measures in units of."""
        inverse = np.linalg.inv(self.projection)
        return inverse.T @ inverse

    def project(self, x: Floats) -> Floats:
        """Fingerprints in this metric's units. It may leave their last features unread."""
        return x[:, : len(self.projection)] @ self.projection

    def distances(self, z: Floats, centres: Floats, counts: Floats) -> Floats:
        """Between projected fingerprints and means, less what the means' own error adds."""
        return squared_distances(z, centres) - self.jitter / counts

    def scores(self, z: Floats, centres: Floats, counts: Floats) -> Floats:
        """The log of how many times nearer than the limit each fingerprint is to each mean."""
        root = np.sqrt(self.weights)
        distances = squared_distances(z * root, centres * root)
        return -np.log(distances * (1 / (self.limit * (1 + 1 / counts))) + 1e-6)

    def own_scores(self, z: Floats) -> Floats:
        """Each of one emitter's fingerprints against the mean of the others."""
        others = len(z) - 1
        away = (z - z.mean(0)) * (len(z) / others)
        return self.scores(away, np.zeros_like(z[:1]), np.array([others]))[:, 0]
