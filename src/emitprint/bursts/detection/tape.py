"""The recent past of a stream, addressed by absolute position."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from emitprint.arrays import Ints


class Tape:
    """An array that grows at its end and forgets its beginning, in linear time overall."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._store = np.empty(0, dtype)
        self._origin = 0
        self._kept_from = 0
        self.end = 0

    def append(self, values: NDArray[Any]) -> None:
        if self.end + len(values) - self._origin > len(self._store):
            kept = self.view(self._kept_from, self.end)
            needed = len(kept) + len(values)
            if 2 * needed > len(self._store):
                self._store = np.empty(3 * needed, self._store.dtype)
            self._store[: len(kept)] = kept
            self._origin = self._kept_from
        self.end += len(values)
        self.view(self.end - len(values), self.end)[:] = values

    def forget(self, before: int) -> None:
        self._kept_from = max(self._kept_from, min(before, self.end))

    def view(self, start: int, stop: int) -> NDArray[Any]:
        """These values, valid until the next `append`."""
        return self._store[start - self._origin : min(stop, self.end) - self._origin]

    def take(self, positions: Ints) -> NDArray[Any]:
        """The values here. A position beyond either end of the stream reads that end."""
        return self._store[: self.end - self._origin].take(positions - self._origin, mode="clip")
