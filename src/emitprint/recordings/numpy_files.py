"""`.npy` and `.npz` files, read lazily and never through pickle."""

import io
import math
import os
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import cache
from tokenize import TokenError
from typing import IO, Any, Literal

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from emitprint.errors import InputError
from emitprint.recordings import binary
from emitprint.recordings.array_layout import Variable, array_recording
from emitprint.recordings.binary import Extent, Scratch
from emitprint.recordings.filenames import split_name
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.variables import choose_samples, label_names, variable_recording

_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, struct.error)


def open_npy(path: str, options: ReadOptions) -> list[Recording]:
    """The array in a `.npy` file, with the labels in the file beside it."""
    labels = find_labels(path)
    facts = {} if labels is None else {"emitter": _npy_variable(labels)}
    return [array_recording(path, _npy_variable(path), facts)]


def label_files(name: str) -> Iterable[str]:
    """The names that the labels of the file `name` may have."""
    stem = name[: -len(".npy")]
    for lower in label_names(stem):
        # Keep the case of the part that both names share, and try the usual ones of the rest.
        head = next((n for n in range(len(stem), 0, -1) if stem[:n].lower() == lower[:n]), 0)
        tail = next((n for n in range(len(stem), 0, -1) if stem[-n:].lower() == lower[-n:]), 0)
        head, tail = (head, 0) if head > tail else (0, tail)
        word = lower[head : len(lower) - tail]
        for spelling in dict.fromkeys((word, word.upper(), word.title())):
            yield f"{stem[:head]}{spelling}{stem[len(stem) - tail :]}.npy"


def find_labels(path: str) -> str | None:
    """The file that holds the labels of a `.npy` file, if there is one."""
    name = split_name(path)[0] + ".npy"
    folder = path[: -len(name)]
    return next(
        (folder + other for other in label_files(name) if os.access(folder + other, os.F_OK)), None
    )


def open_npz(path: str, options: ReadOptions) -> list[Recording]:
    """The samples in an `.npz` file, with the labels that it holds."""
    try:
        with zipfile.ZipFile(path) as archive:
            variables = {
                member.filename.removesuffix(".npy"): _npz_variable(path, archive, member)
                for member in archive.infolist()
                if member.filename.endswith(".npy")
            }
    except InputError:
        raise
    except _ZIP_ERRORS as error:
        raise _damaged(path, error) from error
    return [variable_recording(path, variables, choose_samples(path, variables, options))]


def _damaged(file: str, error: Exception) -> InputError:
    return InputError(f"{file}: is cut, damaged or not a NumPy file ({error}). Save it again.")


def _npy_variable(path: str) -> Variable:
    data = binary.whole_file(path)
    with data.open() as stream:
        return _variable(path, stream, data.size, lambda: data)


def _npz_variable(path: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Variable:
    @cache
    def locate() -> Extent:
        """A stored member is read in place; a compressed one is unpacked once, when needed."""
        try:
            if member.compress_type != zipfile.ZIP_STORED:
                with zipfile.ZipFile(path) as again, again.open(member) as packed:
                    return Extent(Scratch(packed, member.file_size, path), 0, member.file_size)
            with Extent(path, member.header_offset, 30).open() as stream:
                name_size, extra_size = struct.unpack("<26xHH", stream.read(30))
        except InputError:
            raise
        except _ZIP_ERRORS as error:
            raise _damaged(path, error) from error
        return Extent(path, member.header_offset + 30 + name_size + extra_size, member.file_size)

    with archive.open(member) as stream:
        return _variable(path, stream, member.file_size, locate)


def _variable(file: str, stream: IO[bytes], size: int, locate: Callable[[], Extent]) -> Variable:
    """The array whose header `stream` is at. It is mapped only for the length of each fetch."""
    try:
        header = io.BytesIO(stream.read(1 << 14))
        read = (
            npy.read_array_header_1_0
            if npy.read_magic(header)[0] == 1
            else npy.read_array_header_2_0
        )
        shape, fortran, dtype = read(header)
    except (ValueError, SyntaxError, TypeError, TokenError) as error:
        raise _damaged(file, error) from error
    start, needed = header.tell(), math.prod(shape) * dtype.itemsize
    if not dtype.hasobject and (needed > size - start or min(shape, default=0) < 0):
        raise InputError(
            f"{file}: is cut: shape {shape} needs {needed:,} bytes, and it holds "
            f"{size - start:,}. Save or copy it again."
        )

    def fetch(index: tuple[slice, ...]) -> NDArray[Any]:
        if dtype.hasobject:
            raise InputError(
                f"{file}: holds Python objects, which cannot be loaded safely. Save numbers or "
                "strings instead, for example with `array.astype(str)`."
            )
        if not needed:
            return np.zeros(shape, dtype)[index]
        try:
            data = locate()
            order: Literal["C", "F"] = "F" if fortran else "C"
            return np.array(
                np.memmap(os.fspath(data.path), dtype, "r", data.offset + start, shape, order)[
                    index
                ]
            )
        except InputError:
            raise
        except OSError as error:
            raise binary.unreadable(file, error) from error
        except ValueError as error:
            raise _damaged(file, error) from error

    return Variable(shape, dtype, fetch)
