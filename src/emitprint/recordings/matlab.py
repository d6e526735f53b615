"""MATLAB files: version 7.3, which is HDF5 with the axes reversed, and the versions before it."""

import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, Any

import numpy as np

from emitprint.errors import InputError
from emitprint.recordings import binary, plausibility
from emitprint.recordings.array_layout import Variable, find_axes
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.variables import choose_samples, find_facts, variable_recording

MAX_VALUES = 1 << 28
_MAX_DEPTH = 8
_NUMERIC = {"double": np.float64, "single": np.float32}
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = frozenset({1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18})

Named = Iterator[tuple[str, Variable]]


def open_mat(path: str, options: ReadOptions) -> list[Recording]:
    """The samples in a MAT file. Fields are named `struct/field`, and cells `cell{2}`."""
    is_hdf5 = plausibility.read_probe(binary.whole_file(path)).startswith(b"\x89HDF", 512)
    variables = dict(_version_73(path) if is_hdf5 else _version_5(path))
    name = choose_samples(path, variables, options)
    labels = find_facts(path, variables, name).get("emitter")
    variables[name], notes = _oriented(variables[name], labels)
    return [replace(variable_recording(path, variables, name), notes=notes)]


def _oriented(samples: Variable, labels: Variable | None) -> tuple[Variable, tuple[str, ...]]:
    """A vector is one recording. Bursts are rows, unless only the columns fit the labels."""
    shape, flipped = samples.shape, samples.transposed()
    axes = find_axes(samples)
    if axes is None:
        return flipped if find_axes(flipped) else samples, ()
    if axes.burst is None or shape[0] == 1:
        return flipped if sum(size > 1 for size in shape) == 1 and shape[0] == 1 else samples, ()
    rows, length = shape[axes.burst], shape[axes.sample]
    if labels is not None and labels.size > 1:
        return flipped if labels.size == shape[-1] != rows else samples, ()
    note = (
        f"is read as {rows} bursts of {length} samples; if the bursts are its columns, "
        "transpose it with .'"
    )
    return samples, (note,) * (rows >= length)


def _version_5(path: str) -> Named:
    from scipy import io

    try:
        file = binary.whole_file(path)
        with file.open() as stream:
            if order := {b"IM": "<", b"MI": ">"}.get(stream.read(128)[126:]):
                _element_types(stream, order, file.size)
        with warnings.catch_warnings(action="ignore"):
            listed = io.whosmat(path, appendmat=False)
            if sum(math.prod(shape) for _, shape, _ in listed) > MAX_VALUES:
                raise InputError(
                    f"{path}: holds over {MAX_VALUES:,} values, and this version of the format "
                    "is read whole. Save it with -v7.3."
                )
            content = io.loadmat(path, appendmat=False)
    except InputError:
        raise
    except (
        io.matlab.MatReadError,
        zlib.error,
        struct.error,
        RecursionError,
        OSError,
        MemoryError,
        ArithmeticError,
        LookupError,
        ValueError,
        TypeError,
        UnboundLocalError,
        NotImplementedError,
    ) as error:
        raise InputError(
            f"{path}: is cut, damaged or not a MATLAB file ({error}). Save it again with -v7."
        ) from error
    for name, _, kind in listed:
        value = content.get(name)
        if isinstance(value, np.ndarray) and kind in _NUMERIC and value.dtype.kind in "iu":
            value = value.astype(_NUMERIC[kind])  # whole numbers are stored small, to save space
        yield from _unpack_5(name, value, _MAX_DEPTH)


def _element_types(stream: IO[bytes], order: str, end: int) -> list[int]:
    """Check the elements up to `end`, since a wrong type or count crashes SciPy's parser.

    Compressed elements are left to their checksum.
    """
    kinds = []
    while (start := stream.tell() + 8) <= end:
        kind, size = struct.unpack(order + "II", stream.read(8))
        if kind >> 16:  # a small element, whose bytes are in its tag
            kind, size = kind & 0xFFFF, 0
        if start + size > end or not (kind in _PLAIN_TYPES or kind in (_MATRIX, _COMPRESSED)):
            raise ValueError(f"the element at byte {start - 8} has a wrong type or size")
        if kind == _MATRIX and size:
            (flags,) = struct.unpack(order + "8xI", stream.read(12))
            stream.seek(start)
            parts = _element_types(stream, order, start + size)
            array_class, is_complex = flags & 0xFF, flags >> 11 & 1
            needed = 4 + is_complex + 2 * (array_class == 5)  # a sparse array has two indices
            if 4 <= array_class <= 15 and (len(parts) < needed or {*parts} - _PLAIN_TYPES):
                raise ValueError(f"the array at byte {start - 8} is incomplete")
        stream.seek(start + size + (0 if kind == _COMPRESSED else -size % 8))
        kinds.append(kind)
    return kinds


def _unpack_5(name: str, value: Any, depth: int) -> Named:
    if type(value) is not np.ndarray or not depth:
        return
    if not value.dtype.hasobject:
        yield name, Variable.of(np.atleast_2d(value))
        return
    items = value.ravel(order="F")
    if value.dtype.names is None and len(items) and all(map(_is_text, items)):
        yield name, Variable.of(np.array(["".join(item.ravel()) for item in items]))
        return
    for number, item in enumerate(items, 1):
        element = name if len(items) == 1 else f"{name}{{{number}}}"
        if value.dtype.names is None:
            yield from _unpack_5(element, item, depth - 1)
        for field in value.dtype.names or ():
            yield from _unpack_5(f"{element}/{field}", item[field], depth - 1)


def _is_text(item: Any) -> bool:
    return isinstance(item, np.ndarray) and item.dtype.kind == "U"


def _version_73(path: str) -> Named:
    from emitprint.recordings.hdf5 import opened

    with opened(path) as file:
        for name in file:
            if not name.startswith("#"):
                yield from _unpack_73(path, name, file[name], set())


def _unpack_73(path: str, name: str, item: Any, seen: set[str]) -> Named:
    from emitprint.recordings.hdf5 import dataset_variable

    is_elsewhere = item.file.filename != path
    if (
        is_elsewhere
        or item.name in seen
        or {"MATLAB_object_decode", "MATLAB_empty"} & {*item.attrs}
    ):
        return
    seen.add(item.name)
    if not hasattr(item, "dtype"):
        for field in item:
            yield from _unpack_73(path, f"{name}/{field}", item[field], seen)
    elif _is_char(item):
        yield name, Variable.of(np.array([_texts(item)]))
    elif item.dtype.kind != "O":
        yield name, dataset_variable(path, item).transposed()
    else:
        cells = [item.file[reference] for reference in item[()].ravel()]
        if cells and all(map(_is_char, cells)):
            yield name, Variable.of(np.array(["".join(_texts(cell)) for cell in cells]))
            return
        for number, cell in enumerate(cells, 1):
            element = name if len(cells) == 1 else f"{name}{{{number}}}"
            yield from _unpack_73(path, element, cell, seen)


def _is_char(item: Any) -> bool:
    return item.attrs.get("MATLAB_class") in (b"char", "char")


def _texts(item: Any) -> list[str]:
    """The rows of a character array."""
    if "MATLAB_empty" in item.attrs:
        return [""]
    rows = np.atleast_2d(item[()].T).astype("<u2")
    return [row.tobytes().decode("utf-16-le", "replace") for row in rows]
