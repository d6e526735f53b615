"""A short LoRa packet at spreading factor 7 in 125 kHz."""

import functools

import numpy as np
import torch
from torch import Tensor

from emitprint.arrays import Ints, Iq

RATE_HZ = 250e3

_CHIPS, _SAMPLES_PER_CHIP = 128, 2
_PREAMBLE = [0] * 8 + [8, 16]  # eight plain chirps, and the sync word of a private network
_SYMBOLS = 13  # the header block, and one block of payload at coding rate 4/5


def payloads(rng: np.random.Generator, senders: int) -> Ints:
    """The cyclic shift of each chirp."""
    return rng.integers(_CHIPS, size=(senders, 1, _SYMBOLS))


def modulate(payload: Ints) -> Tensor:
    """One packet for each row: preamble, sync word, two and a quarter down-chirps, symbols."""
    chirps = _chirps()
    down = chirps[0].conj()
    head = np.concatenate([chirps[_PREAMBLE].ravel(), down, down, down[: len(down) // 4]])
    body = chirps[payload].reshape(len(payload), -1)
    return torch.from_numpy(np.hstack([np.broadcast_to(head, (len(body), len(head))), body]))


@functools.cache
def _chirps() -> Iq:
    """Every symbol. Each starts and ends at phase zero."""
    chips = np.arange(_CHIPS * _SAMPLES_PER_CHIP) / _SAMPLES_PER_CHIP
    shifted = (chips + np.arange(_CHIPS)[:, None]) % _CHIPS
    cycles = shifted**2 / (2 * _CHIPS) - shifted / 2
    return np.exp(2j * np.pi * (cycles - cycles[:, :1])).astype(np.complex64)
