"""Running a function of equal-length rows over bursts of any length."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from emitprint.arrays import Floats, Iq

_BATCH_SAMPLES = 1 << 15  # a batch and its intermediate arrays fit a core's cache
_CHUNK_SAMPLES, _CHUNK_BURSTS = 1 << 21, 1024

_Item = TypeVar("_Item")


def chunks(bursts: Iterable[_Item], length: Callable[[Any], int] = len) -> Iterator[list[_Item]]:
    """As many bursts at a time as memory holds with ease."""
    chunk, size = [], 0
    for burst in bursts:
        chunk.append(burst)
        size += length(burst)
        if size >= _CHUNK_SAMPLES or len(chunk) == _CHUNK_BURSTS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def batches(samples: Sequence[Iq], size: int = _BATCH_SAMPLES) -> Iterator[list[int]]:
    """Positions of equally long bursts, about `size` samples at a time."""
    by_length: dict[int, list[int]] = {}
    for position, burst in enumerate(samples):
        by_length.setdefault(len(burst), []).append(position)
    for length, positions in by_length.items():
        step = max(size // length, 1)
        for start in range(0, len(positions), step):
            yield positions[start : start + step]


def rows(function: Callable[[Iq], Floats], samples: Sequence[Iq]) -> Floats:
    """`function`'s row for each burst, in order."""
    groups = list(batches(samples))
    results = np.concatenate([function(np.stack([samples[i] for i in g])) for g in groups])
    return results[np.argsort(np.concatenate(groups))]
