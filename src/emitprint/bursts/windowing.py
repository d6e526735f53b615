"""Cutting a burst into the fixed-length windows that a network sees."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from emitprint.arrays import Ints, Iq

MIN_WINDOW = 128
MAX_WINDOW = 16_384
SHORTEST_BURST = 16

_ALWAYS_ENOUGH = 512
"""One emitter's bursts may differ a hundredfold in length, so this many samples always do."""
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


def choose_window(lengths: Ints, emitters: Sequence[str | None]) -> int:
    """The typical burst's length, shortened until it suits every emitter's typical burst too."""
    by_emitter = defaultdict(list)
    for emitter, length in zip(emitters, lengths.tolist(), strict=True):
        by_emitter[emitter].append(length)
    shortest = min(_typical(np.array(each)) for each in by_emitter.values())
    return int(np.clip(min(_typical(lengths), 4 * shortest), MIN_WINDOW, MAX_WINDOW))


def _typical(lengths: Ints) -> int:
    """The median by samples, which stray blips cannot pull down, nor one long burst up."""
    weights = np.minimum(lengths, np.quantile(lengths, 0.9))
    return int(np.quantile(lengths, 0.5, weights=weights, method="inverted_cdf"))


def shortest_burst(window: int | None) -> int:
    """The length below which a burst is too much padding to be judged."""
    return max(SHORTEST_BURST, min((window or 0) // 8, _ALWAYS_ENOUGH))


def mean_power(samples: Iq) -> float:
    """Mean of the squared magnitudes."""
    return float(np.vdot(samples, samples).real) / len(samples)
