import numpy as np
import pytest
from scipy.signal import resample_poly

from emitprint.bursts import Framing, iter_bursts
from emitprint.recordings import Recording


class Air:
    """Seeded waveforms at unit power while on, and scenes with known bursts."""

    def __init__(self, seed=0):
        self.rng = np.random.default_rng(seed)

    def noise(self, count):
        return self.rng.standard_normal(2 * count, np.float32).view(np.complex64) * 0.5**0.5

    def tone(self, count, cycles=0.07):
        return np.exp(2j * np.pi * (cycles * np.arange(count) + self.rng.random()))

    def psk(self, count, oversampling=4):
        symbols = 1j ** self.rng.integers(4, size=count // oversampling + 9)
        return resample_poly(symbols, oversampling, 1)[:count]

    def fsk(self, count, symbol=50, deviation=0.05):
        bits = self.rng.choice([-1, 1], count // symbol + 1).repeat(symbol)[:count]
        return np.exp(2j * np.pi * np.cumsum(deviation * (bits + 0.4)))

    def chirps(self, count, symbol=1024):
        shifts = self.rng.integers(symbol, size=count // symbol + 1).repeat(symbol)[:count]
        return np.exp(0.5j * np.pi * np.cumsum((np.arange(count) + shifts) % symbol / symbol - 0.5))

    def ook(self, widths, pauses, cycles=0.07):
        lengths = np.c_[self.rng.choice(widths, 37), self.rng.choice(pauses, 37)].ravel()[:-1]
        envelope = np.resize([1, 0], len(lengths)).repeat(lengths)
        return envelope * self.tone(len(envelope), cycles)

    def mode_s(self, chip=1):
        bits = self.rng.integers(2, size=112)
        preamble = np.isin(np.arange(16), [0, 2, 7, 9])
        envelope = np.r_[preamble, np.c_[bits, 1 - bits].ravel()].repeat(chip)
        return envelope * self.tone(len(envelope), 0.02 / chip)

    def scene(self, make, pauses, count=8):
        """Bursts with zeros between them, and where each lies."""
        parts = [np.zeros(self.rng.integers(*pauses))]
        for _ in range(count):
            parts += [make(), np.zeros(self.rng.integers(*pauses))]
        places = np.cumsum([len(part) for part in parts])[:-1].reshape(-1, 2)
        return np.concatenate(parts).astype(np.complex64), places

    def noisy(self, signal, snr_db):
        return ((signal * 10 ** (snr_db / 20) + self.noise(len(signal))) * 0.003).astype("c8")

    @staticmethod
    def recording(samples, rate=1e6, file="scene", **facts):
        samples = np.asarray(samples, np.complex64)

        def read(start, count):
            return samples[start : start + count]

        return Recording(file, "cf32_le", len(samples), read, rate, **facts)

    def bursts(self, samples, rate=1e6, **framing):
        return list(iter_bursts(self.recording(samples, rate), Framing(**framing)))


@pytest.fixture
def air():
    return Air()


@pytest.fixture(scope="session")
def seeded_air():
    return Air
