"""How accuracy changes with noise, and with the number of labels."""

import numpy as np

from emitprint.arrays import Floats
from emitprint.bursts import BurstSet
from emitprint.evaluation.metrics import Metrics, measure_verdicts
from emitprint.evaluation.noise import with_noise
from emitprint.model import Model
from emitprint.progress import track

SNRS_DB = (-5, 0, 5, 10, 15, 20, 30)
SHOTS = (1, 2, 3, 5, 10, 20)
DRAWS = 10
SWEEP_BURSTS = 400


def by_snr(model: Model, known: BurstSet) -> dict[int, Metrics]:
    """The model's figures on a sample of the bursts, with noise added at each level."""
    sample = known.select(np.random.default_rng(0).permutation(len(known))[:SWEEP_BURSTS])
    return {
        snr_db: measure_verdicts(
            sample.emitters, model.judge(with_noise(sample, snr_db)), model.emitters
        )
        for snr_db in track(SNRS_DB, "Adding noise")
    }


def by_shots(fingerprints: Floats, emitters: list[str | None]) -> dict[int, list[float]]:
    """Each draw's accuracy when an emitter is known by the mean of so many of its fingerprints.

    The others are tested, so an emitter with a single burst takes no part.
    """
    labels = np.unique(np.array(emitters, str), return_inverse=True)[1]
    groups = [own for label in np.unique(labels) if len(own := np.flatnonzero(labels == label)) > 1]
    accuracies: dict[int, list[float]] = {}
    generator = np.random.default_rng(0)
    for _ in range(DRAWS if len(groups) > 1 else 0):
        drawn = [generator.permutation(own) for own in groups]
        for shots in (count for count in SHOTS if count < min(map(len, groups))):
            means = np.array([fingerprints[own[:shots]].mean(0) for own in drawn])
            tested = fingerprints[np.concatenate([own[shots:] for own in drawn])]
            truth = np.repeat(np.arange(len(drawn)), [len(own) - shots for own in drawn])
            nearest = np.argmax(2 * tested @ means.T - (means**2).sum(1), axis=1)
            accuracies.setdefault(shots, []).append(float(np.mean(nearest == truth)))
    return accuracies
