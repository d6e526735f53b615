"""A collection of bursts that may be larger than memory."""

import json
import tempfile
import threading
import weakref
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import cached_property
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Flags, Ints, Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.windowing import choose_window, window_starts
from emitprint.errors import InputError

_SAMPLE_BYTES = 8
_FACTS = [field.name for field in fields(Burst) if field.name != "samples"]
_ROW = np.dtype(
    [
        ("spill", object),
        ("emitter", object),
        ("offset", np.int64),
        ("length", np.int64),
        ("facts_bytes", np.int64),
        ("digest", np.uint64),
    ]
)


class _Spill:
    """A nameless temporary file, which the system reclaims even if the process is killed.

    It is read rather than mapped, so that its pages never count as the process's memory.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0, prefix="emitprint-")  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def append(self, content: bytes) -> int:
        """Write at the end, before any reading, and return where the content begins."""
        offset = self._file.tell()
        try:
            while content:
                content = content[self._file.write(content) :]
        except OSError as error:
            raise InputError(
                f"{tempfile.gettempdir()}: cannot hold the bursts ({error.strerror}). "
                "Set TMPDIR to a folder with more room."
            ) from error
        return offset

    def read_into(self, offset: int, *buffers: Any) -> None:
        with self._lock:
            self._file.seek(offset)
            for buffer in buffers:
                self._file.readinto(buffer)


class BurstSet(Sequence[Burst]):
    """Usable bursts under one framing. They lie on disk; memory holds 48 bytes for each."""

    def __init__(self, rows: NDArray[np.void], framing: Framing) -> None:
        self._rows = rows
        self.framing = framing

    @classmethod
    def from_bursts(cls, bursts: Iterable[Burst], framing: Framing) -> "BurstSet":
        """Store the bursts as they are. A framing without a window gets one from their lengths."""
        spill, numbers, emitters = _Spill(), array("Q"), []
        for burst in bursts:
            facts = json.dumps([getattr(burst, name) for name in _FACTS], default=_plain).encode()
            offset = spill.append(np.asarray(burst.samples, np.complex64).tobytes() + facts)
            numbers.extend((offset, len(burst.samples), len(facts), burst.digest))
            emitters.append(burst.emitter)
        rows = np.empty(len(emitters), _ROW)
        rows["spill"], rows["emitter"] = spill, emitters
        columns = np.array(numbers, np.uint64).reshape(-1, 4).T
        rows["offset"], rows["length"], rows["facts_bytes"], rows["digest"] = columns
        if framing.window is None and len(rows):
            framing = replace(framing, window=choose_window(rows["length"], emitters))
        return cls(rows, framing)

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Burst: ...
    @overload
    def __getitem__(self, index: slice) -> "BurstSet": ...
    def __getitem__(self, index: int | slice) -> "Burst | BurstSet":
        if isinstance(index, slice):
            return BurstSet(self._rows[index], self.framing)
        spill, _, offset, length, facts_bytes, _ = self._rows[index].item()
        samples, facts = np.empty(length, np.complex64), bytearray(facts_bytes)
        spill.read_into(offset, samples, facts)
        return Burst(samples=samples, **dict(zip(_FACTS, json.loads(facts), strict=True)))

    def __iter__(self) -> Iterator[Burst]:
        return (self[index] for index in range(len(self)))

    def __add__(self, other: "BurstSet") -> "BurstSet":
        """Both sets in order, under this one's framing. No samples are copied."""
        return BurstSet(np.concatenate([self._rows, other._rows]), self.framing)

    @cached_property
    def emitters(self) -> list[str | None]:
        return list(self._rows["emitter"])

    @cached_property
    def digests(self) -> NDArray[np.uint64]:
        return self._rows["digest"].copy()

    @cached_property
    def lengths(self) -> Ints:
        """The number of samples in each burst, at the framing's rate."""
        return self._rows["length"].copy()

    def select(self, indices: Sequence[int] | Ints | Flags) -> "BurstSet":
        """The bursts at these positions, or where a mask is true. No samples are copied."""
        chosen = np.asarray(indices) if len(indices) else np.empty(0, np.int64)
        return BurstSet(self._rows[chosen], self.framing)

    def map(self, change: Callable[[Iq], Iq]) -> "BurstSet":
        """The same bursts with changed samples. Each keeps its digest, and is not rescaled."""
        changed = (replace(burst, samples=change(burst.samples)) for burst in self)
        return BurstSet.from_bursts(changed, self.framing)

    @property
    def window_count(self) -> int:
        return len(self.window_bursts)

    @property
    def window_bursts(self) -> Ints:
        """The position of the burst that each window comes from."""
        return self._window_table[0]

    def read_windows(self, indices: Sequence[int] | Ints) -> Iq:
        """These windows as complex64 `(n, window)`, equal to what `windows` cuts."""
        owners, starts = self._window_table[:, np.asarray(indices, np.int64)]
        rows = self._rows[owners]
        offsets = rows["offset"] + starts * _SAMPLE_BYTES
        cut = np.zeros((len(rows), self.framing.window or 0), np.complex64)
        for out, spill, offset, length in zip(
            cut, rows["spill"], offsets.tolist(), rows["length"].tolist(), strict=True
        ):
            spill.read_into(offset, out[:length])
        return cut

    @cached_property
    def _window_table(self) -> Ints:
        """Each window's burst, and its start in that burst."""
        window = self.framing.window or 0
        table = array("q")
        for index, length in enumerate(self.lengths.tolist()):
            for start in window_starts(self[index].samples, window) if length > window else [0]:
                table.extend((index, start))
        return np.array(table, np.int64).reshape(-1, 2).T


def _plain(value: Any) -> Any:
    """A NumPy scalar or a mapping as JSON knows it."""
    return value.item() if isinstance(value, np.generic) else dict(value)
