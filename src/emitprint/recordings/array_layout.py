"""An array of any origin as a recording: which axis is what, and which label is whose."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Iq
from emitprint.errors import InputError
from emitprint.recordings.datatypes import to_full_scale
from emitprint.recordings.labels import label_text
from emitprint.recordings.recording import Recording, Span

MIN_ROW = 16
_BLOCK = 1 << 17
_SCATTERED_BLOCK = 1 << 22
_SHAPES = "Save it as complex (L,) or (N, L), or as real (N, 2, L) or (N, L, 2)."


@dataclass(frozen=True)
class Variable:
    """An array whose values are fetched by slices, so that they can stay on disk."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    fetch: Callable[[tuple[slice, ...]], NDArray[Any]]
    scattered: bool = False
    """Whether a row lies all over the file or in shared chunks, so small fetches waste work."""

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Variable":
        """An array in memory."""
        return cls(array.shape, array.dtype, array.__getitem__)

    @property
    def size(self) -> int:
        return int(np.prod(self.shape, dtype=object))

    def load(self) -> NDArray[Any]:
        """All the values."""
        return np.asarray(self.fetch((slice(None),) * len(self.shape)))

    def transposed(self) -> "Variable":
        """The same values with the axes reversed."""
        return Variable(self.shape[::-1], self.dtype, lambda index: self.fetch(index[::-1]).T, True)


@dataclass(frozen=True)
class Axes:
    """Which axis counts bursts, which counts samples, and which holds I and Q."""

    burst: int | None
    sample: int
    pair: int | None


def find_axes(variable: Variable) -> Axes | None:
    """The axes of an array of IQ samples; None if it is not one. Axes of length 1 are ignored."""
    shape, kind = variable.shape, variable.dtype.kind
    axes = [axis for axis, size in enumerate(shape) if size != 1]
    pair = None
    if kind in "fiu":
        pairs = [axis for axis in axes[-2:] if shape[axis] == 2]
        if not pairs:
            return None
        pair = pairs[-1]
        axes.remove(pair)
    elif kind != "c":
        return None
    if len(axes) == 2:
        return Axes(axes[0], axes[1], pair)
    if len(axes) == 1:
        return Axes(0 if shape[0] == 1 else None, axes[0], pair)
    return None


@dataclass(frozen=True, eq=False)
class _Rows:
    """The `read` of an array, whose rows lie end to end.

    It fetches a block of samples at a time and keeps the last one, so that reading row by row does
    not open a file, or unpack one of its chunks, for each row.
    """

    variable: Variable
    axes: Axes
    rows: int
    length: int
    block: int

    def __call__(self, start: int, count: int) -> Iq:
        result = np.empty(max(0, min(count, self.rows * self.length - start)), np.complex64)
        height, done = max(1, self.block // self.length), 0
        while done < len(result):
            row, column = divmod(start + done, self.length)
            row, column = row - row % height, column - column % self.block
            skip = start + done - row * self.length - column
            part = _block(self, row, height, column)[skip : skip + len(result) - done]
            result[done : done + len(part)] = part
            done += len(part)
        return result


_last_block: WeakKeyDictionary[_Rows, tuple[tuple[int, int], Iq]] = WeakKeyDictionary()
"""One entry for all arrays, so that many recordings cost no more memory than one."""


def _block(rows: _Rows, row: int, height: int, column: int) -> Iq:
    last = _last_block.get(rows)
    if last is None or last[0] != (row, column):
        _last_block.clear()
        last = _last_block[rows] = (row, column), _fetch_block(rows, row, height, column)
    return last[1]


def _fetch_block(rows: _Rows, row: int, height: int, column: int) -> Iq:
    axes, index = rows.axes, [slice(None)] * len(rows.variable.shape)
    index[axes.sample] = slice(column, column + rows.block)
    if axes.burst is not None:
        index[axes.burst] = slice(row, row + height)
    values = rows.variable.fetch(tuple(index))
    if axes.pair is None:
        with np.errstate(over="ignore", invalid="ignore"):
            return np.array(values, np.complex64, order="C").ravel()
    parts = to_full_scale(np.moveaxis(values, axes.pair, 0))
    block = np.empty(parts.shape[1:], np.complex64)
    block.real, block.imag = parts
    return block.ravel()


class RowSpans(Sequence[Span]):
    """One span for each row, made on demand because rows can number millions."""

    def __init__(self, rows: int, length: int, facts: Mapping[str, Sequence[str | None]]) -> None:
        self.rows, self.length, self.facts = range(rows), length, facts

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, index: int) -> Span: ...
    @overload
    def __getitem__(self, index: slice) -> list[Span]: ...
    def __getitem__(self, index: int | slice) -> Span | list[Span]:
        if isinstance(index, slice):
            return [self[row] for row in self.rows[index]]
        row = self.rows[index]
        columns = {key: text for key, values in self.facts.items() if (text := values[row])}
        return Span(row * self.length, self.length, columns.pop("emitter", None), columns)


def array_recording(
    file: str, variable: Variable, facts: Mapping[str, Variable] | None = None
) -> Recording:
    """The recording in an array. `facts` has `emitter` and any columns, for each row or all."""
    if not variable.size:
        raise InputError(f"{file}: is empty: the array has shape {variable.shape}.")
    axes = find_axes(variable)
    if axes is None:
        raise InputError(
            f"{file}: an array of {variable.dtype} with shape {variable.shape} does not hold IQ "
            f"samples. {_SHAPES}"
        )
    rows = 1 if axes.burst is None else variable.shape[axes.burst]
    length = variable.shape[axes.sample]
    if length < MIN_ROW and rows > length:
        raise InputError(
            f"{file}: shape {variable.shape} gives bursts of only {length} samples. If the bursts "
            f"are its columns, transpose it. {_SHAPES}"
        )
    texts = {key: _row_texts(file, key, values, rows) for key, values in (facts or {}).items()}
    shared = {
        key: text for key, values in texts.items() if len(values) == 1 and (text := values[0])
    }
    emitter = shared.pop("emitter", None)
    dtype = variable.dtype
    bits = dtype.itemsize * (4 if dtype.kind == "c" else 8)
    order = "" if bits == 8 else "_be" if dtype.byteorder == ">" else "_le"
    name = f"c{dtype.kind.replace('c', 'f')}{bits}{order}"
    read = _Rows(variable, axes, rows, length, _SCATTERED_BLOCK if variable.scattered else _BLOCK)
    recording = Recording(file, name, rows * length, read, emitter=emitter, columns=shared)
    if axes.burst is None:
        return recording
    spans = RowSpans(
        rows, length, {key: items for key, items in texts.items() if len(items) == rows}
    )
    return replace(recording, spans=spans, row_length=length)


def _row_texts(file: str, key: str, variable: Variable, rows: int) -> list[str | None]:
    """One label for all rows, or one for each, from a vector or from one-hot rows."""
    shape, what = variable.shape, "labels" if key == "emitter" else f"values of {key}"
    if shape in ((), (1, 1)) or variable.size == rows == max(shape):
        values = variable.load().ravel()
    elif len(shape) == 2 and shape[0] == rows > 1 and (hot := _one_hot(variable)) is not None:
        values = hot
    else:
        raise InputError(
            f"{file}: holds {rows} bursts, but its {what} have shape {shape}. Give one per burst."
        )
    if values.dtype.kind == "f" and np.any(np.nan_to_num(values) % 1) and key == "emitter":
        raise InputError(f"{file}: its labels are fractions. Give whole numbers or names.")
    if values.dtype.kind not in "biufSUOT":
        raise InputError(f"{file}: its {what} are {values.dtype}. Give numbers or names.")
    names: dict[Any, str | None] = {}
    return [
        names[value] if value in names else names.setdefault(value, _text(value))
        for value in values.tolist()
    ]


def _text(value: object) -> str | None:
    return None if value is None else label_text(value)


def _one_hot(variable: Variable) -> NDArray[np.intp] | None:
    if variable.dtype.kind not in "biuf":
        return None
    values = variable.load()
    ones = values == 1
    valid = np.all(ones.sum(axis=1) == 1) and np.all(ones | (values == 0))
    return ones.argmax(axis=1) if valid else None
