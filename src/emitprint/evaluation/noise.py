"""Test bursts as they would be at a lower signal-to-noise ratio."""

from dataclasses import replace

import numpy as np

from emitprint.bursts import Burst, BurstSet
from emitprint.model.levels import add_noise


def with_noise(bursts: BurstSet, snr_db: float, seed: int = 0) -> BurstSet:
    """The bursts with white noise added `snr_db` below their power."""
    generator = np.random.default_rng(seed)
    added = 10 ** (-snr_db / 10)

    def noisy(burst: Burst) -> Burst:
        samples = add_noise(burst.samples, snr_db, generator)
        if burst.snr_db is None:
            return replace(burst, samples=samples)
        own = 10 ** (-burst.snr_db / 10)
        return replace(
            burst, samples=samples, snr_db=-10 * np.log10(own + added * (1 + own)).item()
        )

    return BurstSet.from_bursts(map(noisy, bursts), bursts.framing)
