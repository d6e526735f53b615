"""Classifiers that take a shortcut on purpose. A method must beat them to have learnt more."""

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.covariance import ledoit_wolf

from emitprint.arrays import Floats, Ints, Iq
from emitprint.bursts import BurstSet
from emitprint.evaluation.metrics import Metrics, measure
from emitprint.evaluation.study.spec import Row
from emitprint.networks import build_network
from emitprint.networks.layers import as_channels
from emitprint.training.loop import seeded

SPECTRUM = Row("spectrum", "spectrum")
RANDOM = Row("random encoder", "random-encoder")
POWER = Row("received power", "received-power")
OFFSET = Row("carrier offset", "carrier-offset")
CONTROLS = (SPECTRUM, RANDOM, POWER, OFFSET)

_POWERS = (1, 2, 4)
"""Raising a signal to these powers strips two-phase and four-phase modulation."""
_LAGS = tuple(2**octave for octave in range(9))
_BATCH = 16


class Shortcut:
    """Names the emitter whose shots are nearest on average, in the space of `features`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._known: dict[BurstSet, Floats] = {}

    def features(self, bursts: BurstSet) -> Floats:
        """A row for each burst."""
        raise NotImplementedError

    def projection(self, x: Floats, residuals: Floats) -> Floats:
        """The matrix after which distances count, from the shots and their offsets from a mean."""
        return np.eye(x.shape[1])

    def score(self, shots: BurstSet, tests: Sequence[BurstSet]) -> list[Metrics]:
        """Learn from `shots`, and take each test. A test's features are computed only once."""
        names, labels = np.unique(np.array(shots.emitters, object), return_inverse=True)
        x = self.features(shots)
        means = _means(x, labels)
        projection = self.projection(x, x - means[labels])
        centres, results = means @ projection, []
        for test in tests:
            if test not in self._known:
                self._known[test] = self.features(test)
            z = self._known[test] @ projection
            nearness = 2 * z @ centres.T - np.square(centres).sum(1) - np.square(z).sum(1)[:, None]
            closest = names[nearness.argmax(1)].tolist()
            results.append(measure(test.emitters, closest, names.tolist(), nearness.max(1)))
        return results


class ReceivedPower(Shortcut):
    """One number: how loud the burst was before it was brought to unit power."""

    def features(self, bursts: BurstSet) -> Floats:
        return np.array([[burst.power_db] for burst in bursts])


class CarrierOffset(Shortcut):
    """One number: the angle that the carrier turns in a fixed time, as a point on a circle.

    Which time, and which power of the signal, gives the steadiest angle depends on the waveform,
    so the shots choose. One shot cannot, and gets the plain turn per sample.
    """

    def features(self, bursts: BurstSet) -> Floats:
        angles = np.array([_turns(burst.samples) for burst in bursts])
        return np.stack([np.cos(angles), np.sin(angles)], 2).reshape(len(bursts), -1)

    def projection(self, x: Floats, residuals: Floats) -> Floats:
        within, total = (np.var(v, 0).reshape(-1, 2).sum(1) for v in (residuals, x))
        best = np.argmax(total / (within + 1e-12)) if residuals.any() else 0
        return np.eye(x.shape[1])[:, 2 * best : 2 * best + 2]


class RandomEncoder(Shortcut):
    """CSERNet as it is initialised and never trained, with shrinkage LDA on its features."""

    def features(self, bursts: BurstSet) -> Floats:
        with seeded(self.seed, torch.device("cpu")):
            network = build_network("csernet", bursts.framing.window or 0).eval()
        sums = np.zeros((len(bursts), network.features))
        with torch.no_grad():
            for start in range(0, bursts.window_count, _BATCH):
                batch = np.arange(start, min(start + _BATCH, bursts.window_count))
                x = as_channels(torch.from_numpy(bursts.read_windows(batch)))
                np.add.at(sums, bursts.window_bursts[batch], network(x).numpy())
        return sums / np.bincount(bursts.window_bursts)[:, None]

    def projection(self, x: Floats, residuals: Floats) -> Floats:
        if not residuals.any():
            return np.eye(x.shape[1])
        values, vectors = np.linalg.eigh(ledoit_wolf(residuals, assume_centered=True)[0])
        return vectors / np.sqrt(np.maximum(values, 1e-6 * values[-1]))


SHORTCUTS = {
    RANDOM.method: RandomEncoder,
    POWER.method: ReceivedPower,
    OFFSET.method: CarrierOffset,
}


def _means(x: Floats, labels: Ints) -> Floats:
    sums = np.zeros((labels.max() + 1, x.shape[1]))
    np.add.at(sums, labels, x)
    return sums / np.bincount(labels)[:, None]


def _turns(samples: Iq) -> Floats:
    raised = [samples**power for power in _POWERS]
    return np.angle([np.vdot(y[:-lag], y[lag:]) for y in raised for lag in _LAGS]).astype(float)
