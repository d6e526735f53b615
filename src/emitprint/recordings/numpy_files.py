"""`.npy` and `.npz` files, read lazily and never through pickle."""

import io
import math
import os
import zipfile
from collections.abc import Callable, Iterable
from functools import cache
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from emitprint.errors import InputError
from emitprint.recordings import binary, packed
from emitprint.recordings.array_layout import Variable, array_recording
from emitprint.recordings.binary import Extent
from emitprint.recordings.filenames import split_name
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.variables import choose_samples, label_names, variable_recording

_HEADER_BYTES = 1 << 14
_MAPPED_BYTES = 1 << 25


def open_npy(path: str, options: ReadOptions) -> list[Recording]:
    """The array in a `.npy` file, with the labels in the file beside it."""
    labels = find_labels(path)
    facts = {} if labels is None else {"emitter": _npy_variable(labels)}
    return [array_recording(path, _npy_variable(path), facts)]


def label_files(name: str) -> Iterable[str]:
    """The names that the labels of the file `name` may have."""
    for before, word, after in label_names(name[: -len(".npy")]):
        for spelling in dict.fromkeys((word, word.title())):
            yield f"{before}{spelling}{after}.npy"


def find_labels(path: str) -> str | None:
    """The file that holds the labels of a `.npy` file, if there is one."""
    name = split_name(path)[0] + ".npy"
    others = (path[: -len(name)] + other for other in label_files(name))
    return next((other for other in others if os.access(other, os.F_OK)), None)


def open_npz(path: str, options: ReadOptions) -> list[Recording]:
    """The samples in an `.npz` file, with the labels that it holds."""
    with packed.archive_errors(path), zipfile.ZipFile(path) as archive:
        variables = {
            member.filename.removesuffix(".npy"): _npz_variable(path, archive, member)
            for member in archive.infolist()
            if member.filename.endswith(".npy")
        }
    return [variable_recording(path, variables, choose_samples(path, variables, options))]


def _npy_variable(path: str) -> Variable:
    data = binary.whole_file(path)
    with data.open() as stream:
        return _variable(path, stream, data.size, lambda: data)


def _npz_variable(path: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Variable:
    @cache
    def locate() -> Extent:
        with packed.archive_errors(path), zipfile.ZipFile(path) as again:
            return packed.zip_member(path, again, member)

    with archive.open(member) as stream:
        return _variable(path, stream, member.file_size, locate)


def _variable(file: str, stream: IO[bytes], size: int, locate: Callable[[], Extent]) -> Variable:
    """The array whose header `stream` is at. `locate` is called only when values are needed."""
    header = io.BytesIO(stream.read(_HEADER_BYTES))
    try:
        is_first_version = npy.read_magic(header)[0] == 1
        read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
        shape, fortran, dtype = read(header)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise InputError(
            f"{file}: is cut, damaged or not a NumPy file ({str(error)[:80]}). Save it again."
        ) from error
    start, needed = header.tell(), math.prod(shape) * dtype.itemsize
    if not dtype.hasobject and (needed != size - start or min(shape, default=0) < 0):
        cause = "is cut" if needed > size - start else "holds more than one array, or is damaged"
        raise InputError(
            f"{file}: {cause}: shape {shape} needs {needed:,} bytes, and it has "
            f"{size - start:,}. Save or copy it again."
        )

    def values() -> Extent:
        if dtype.hasobject:
            raise InputError(
                f"{file}: holds Python objects, which cannot be loaded safely. Save numbers or "
                "strings instead, for example with `array.astype(str)`."
            )
        data = locate()
        return Extent(data.path, data.offset + start, needed)

    return mapped_variable(file, shape, dtype, fortran, values)


def mapped_variable(
    file: str,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    fortran: bool,
    locate: Callable[[], Extent],
) -> Variable:
    """An array in a file, mapped only for the length of each fetch, so that no pages stay."""
    if fortran and len(shape) > 1:
        return mapped_variable(file, shape[::-1], dtype, False, locate).transposed()

    def fetch(index: tuple[slice, ...]) -> NDArray[Any]:
        data = locate()
        if not data.size:
            return np.zeros(shape, dtype)[index]
        try:
            with data.open() as stream:
                return _gather(stream, data.offset, shape, dtype, index)
        except OSError as error:
            raise binary.unreadable(file, error) from error
        except ValueError as error:
            raise binary.unreadable(file, OSError(binary.SHRUNK)) from error

    return Variable(shape, dtype, fetch)


def _gather(
    stream: IO[bytes],
    offset: int,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    index: tuple[slice, ...],
) -> NDArray[Any]:
    """Copy out a selection slab by slab, as one that is thin but long touches every page."""
    stride = math.prod(shape[1:]) * dtype.itemsize
    if math.prod(shape) * dtype.itemsize <= _MAPPED_BYTES:
        return np.array(np.memmap(stream, dtype, "r", offset, shape)[index])
    first, end, _ = index[0].indices(shape[0])
    step, slabs = max(1, _MAPPED_BYTES // stride), []
    for row in range(first, end, step):
        start = offset + row * stride
        if step == 1 and len(shape) > 1:
            slabs.append(_gather(stream, start, shape[1:], dtype, index[1:])[None])
        else:
            slab = np.memmap(stream, dtype, "r", start, (min(step, end - row), *shape[1:]))
            slabs.append(np.array(slab[:, *index[1:]]))
    return slabs[0] if len(slabs) == 1 else np.concatenate(slabs)
