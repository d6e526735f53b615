"""A QPSK carrier at 6.25 MBd with root-raised-cosine pulses, and no preamble."""

import functools
import math

import numpy as np
import torch
from torch import Tensor

from emitprint.arrays import Ints

RATE_HZ = 50e6

_SYMBOLS, _SAMPLES_PER_SYMBOL, _ROLL_OFF = 1024, 8, 0.35
_POINTS = np.exp(1j * np.pi * (np.arange(4) / 2 + 1 / 4)).astype(np.complex64)


def payloads(rng: np.random.Generator, senders: int) -> Ints:
    """Constellation points."""
    return rng.integers(len(_POINTS), size=(senders, 1, _SYMBOLS), dtype=np.uint8)


def modulate(payload: Ints) -> Tensor:
    """8,192 samples for each row."""
    spectrum = torch.fft.fft(torch.from_numpy(_POINTS[payload])).repeat(1, _SAMPLES_PER_SYMBOL)
    return torch.fft.ifft(spectrum * _pulse_response())


@functools.cache
def _pulse_response() -> Tensor:
    per_symbol = torch.fft.fftfreq(_SYMBOLS * _SAMPLES_PER_SYMBOL).abs() * _SAMPLES_PER_SYMBOL
    through_skirt = ((per_symbol - 0.5) / _ROLL_OFF + 0.5).clamp(0, 1)
    return (torch.cos(math.pi / 2 * through_skirt) * _SAMPLES_PER_SYMBOL).to(torch.complex64)
