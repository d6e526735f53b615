import numpy as np
import pytest

from emitprint.simulation import adsb


@pytest.fixture(scope="session")
def squitters():
    """Make valid frames with square pulses, by plain sampling and without the simulator's chain."""

    def make(rate, count=8, offset_hz=50e3, noise=0.02, seed=0, edit=None):
        rng = np.random.default_rng(seed)
        frames = adsb.payloads(rng, count)[:, 1]
        frames = frames if edit is None else np.array([edit(bits) for bits in frames])
        starts = 20e-6 + 170e-6 * np.arange(count) + rng.uniform(0, 1e-6, count)
        fine = (np.arange(round(170e-6 * count * rate) * 8) + 0.5) / (8 * rate)
        envelope = np.zeros(len(fine))
        for start, bits in zip(starts, frames, strict=True):
            pulses = [0, 2, 7, 9, *(17 + 2 * np.arange(112) - bits)]
            envelope += np.isin(np.floor((fine - start) * 2e6), pulses)
        x = (envelope * np.exp(2j * np.pi * offset_hz * fine)).reshape(-1, 8).mean(-1)
        x += rng.normal(0, noise / 2**0.5, 2 * len(x)).view(complex)
        return x.astype(np.complex64), starts, [np.packbits(f).tobytes().hex() for f in frames]

    return make
