"""An IEEE 802.11a packet: both training fields, SIGNAL, and 45 symbols of 16-QAM at 24 Mb/s."""

import functools

import numpy as np
import torch
from torch import Tensor

from emitprint.arrays import Ints

RATE_HZ = 40e6  # twice the channel's rate, so that the amplifier's splatter does not alias

_SIZE, _PREFIX, _SYMBOLS = 128, 32, 45
_PILOTS = {-21: 1, -7: 1, 7: 1, 21: -1}
_DATA = [carrier for carrier in range(-26, 27) if carrier and carrier not in _PILOTS]
_SHORT = "+-+--+0--++++"  # carriers -24 to 24 in steps of 4
_LONG = "++--++-+-++++++--++-+-++++0+--++-+-+-----++--+-+-++++"  # carriers -26 to 26
_RATE_BITS, _BITS_PER_SYMBOL = [1, 0, 0, 1], 96
_LEVELS = np.array([-3, -1, 1, 3]) / np.sqrt(10)
_QAM = (_LEVELS[:, None] + 1j * _LEVELS).ravel().astype(np.complex64)


def payloads(rng: np.random.Generator, senders: int) -> Ints:
    """Constellation points, which is what scrambled and coded data look like."""
    return rng.integers(len(_QAM), size=(senders, 1, _SYMBOLS * len(_DATA)), dtype=np.uint8)


def modulate(payload: Ints) -> Tensor:
    """One packet of 200 microseconds for each row."""
    training, fixed = _fixed_parts()
    carriers = np.repeat(fixed[None], len(payload), 0)
    carriers[:, 1:, _DATA] = _QAM[payload].reshape(len(payload), _SYMBOLS, -1)
    symbols = _to_time(carriers)
    symbols = torch.cat([symbols[..., -_PREFIX:], symbols], -1).flatten(1)
    return torch.cat([training.expand(len(payload), -1), symbols], -1)


def _to_time(carriers: np.ndarray) -> Tensor:
    return torch.fft.ifft(torch.from_numpy(carriers)) * (_SIZE / 52**0.5)


@functools.cache
def _fixed_parts() -> tuple[Tensor, np.ndarray]:
    """The training fields in time, and the carriers of the pilots and of SIGNAL."""
    carriers = np.zeros((2, _SIZE), np.complex64)
    carriers[0, range(-24, 25, 4)] = _signs(_SHORT) * (1 + 1j) * np.sqrt(13 / 6)
    carriers[1, range(-26, 27)] = _signs(_LONG)
    short, long = _to_time(carriers)
    training = torch.cat([short, short, short[: _SIZE // 2], long[_SIZE // 2 :], long, long])

    scrambler = [1] * 7
    for _ in range(1 + _SYMBOLS):
        scrambler.append(scrambler[-7] ^ scrambler[-4])
    fixed = np.zeros((1 + _SYMBOLS, _SIZE), np.complex64)
    fixed[:, list(_PILOTS)] = np.outer(1 - 2 * np.array(scrambler[7:]), list(_PILOTS.values()))
    fixed[0, _DATA] = 2 * _signal_field() - 1
    return training, fixed


def _signs(text: str) -> Ints:
    return np.array(["-0+".index(sign) - 1 for sign in text])


def _signal_field() -> Ints:
    """The rate and length, convolutionally coded and interleaved."""
    octets = (_SYMBOLS * _BITS_PER_SYMBOL - 22) // 8
    bits = [*_RATE_BITS, 0, *((octets >> place) & 1 for place in range(12))]
    bits += [sum(bits) % 2, *[0] * 6]
    generators = [1, 0, 1, 1, 0, 1, 1], [1, 1, 1, 1, 0, 0, 1]
    coded = np.stack([np.convolve(bits, taps)[:24] % 2 for taps in generators], -1)
    return coded.reshape(3, 16).T.ravel()
