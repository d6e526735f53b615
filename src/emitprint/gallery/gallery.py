"""The enrolled emitters, and how near a fingerprint is to each."""

from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Floats, Ints


@dataclass(frozen=True)
class Gallery:
    names: tuple[str, ...]
    projection: Floats
    means: Floats
    threshold: float | None

    @classmethod
    def fit(cls, names: tuple[str, ...], x: Floats, labels: Ints, false_reject: float) -> "Gallery":
        means = np.stack([x[labels == k].mean(0) for k in range(len(names))])
        rest = x - means[labels]
        covariance = rest.T @ rest / len(x)
        covariance = 0.7 * covariance + np.diag(0.3 * np.diag(covariance) + 1e-6)
        projection = np.linalg.inv(np.linalg.cholesky(covariance)).T
        own = -np.log(np.square(rest @ projection).mean(1) + 1e-9)
        return cls(names, projection, means, float(np.quantile(own, false_reject)) - 0.7)

    def scores(self, x: Floats) -> Floats:
        z, centres = x @ self.projection, self.means @ self.projection
        return -np.log(np.square(z[:, None] - centres).mean(-1) + 1e-9)
