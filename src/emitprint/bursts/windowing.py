"""Cutting a burst into the fixed-length windows that a network sees."""

import math

import numpy as np

from emitprint.arrays import Ints, Iq

MIN_WINDOW = 128
MAX_WINDOW = 16_384

_SPARE_TAIL = 1 / 16
"""A burst may overrun its windows by this share of one, as detected edges do, at no extra cost."""
_GAP_POWER = 0.1
"""A window below this share of the burst's mean power lies in a gap between pulses."""


def window_starts(samples: Iq, window: int) -> Ints:
    """Where a burst's windows begin: spread evenly from end to end, less those in silent gaps."""
    count = math.ceil(len(samples) / window - _SPARE_TAIL)
    if count <= 1:
        return np.zeros(1, np.int64)
    starts = np.arange(count) * (len(samples) - window) // (count - 1)
    power = np.array([mean_power(samples[start : start + window]) for start in starts])
    return starts[power >= _GAP_POWER * power.mean()]


def windows(samples: Iq, window: int) -> Iq:
    """A burst as complex64 `(n, window)`, n >= 1. A short burst is followed by zeros."""
    starts = window_starts(samples, window)
    cut = np.zeros((len(starts), window), np.complex64)
    for row, start in zip(cut, starts, strict=True):
        row[: len(samples)] = samples[start : start + window]
    return cut


def choose_window(lengths: Ints) -> int:
    """The typical burst's length, shortened if it would make many bursts far too short."""
    short, typical = np.quantile(lengths, [0.1, 0.5], method="higher")
    return int(np.clip(min(typical, 4 * short), MIN_WINDOW, MAX_WINDOW))


def shortest_burst(window: int) -> int:
    """The length below which a burst is mostly padding, and cannot be judged."""
    return window // 8


def mean_power(samples: Iq) -> float:
    """Mean of the squared magnitudes."""
    return float(np.vdot(samples, samples).real) / len(samples)
