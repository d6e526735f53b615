"""HDF5 files, among them the LoRa RFFI set. The file is open only for the length of a fetch."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from emitprint.errors import InputError
from emitprint.recordings.array_layout import Variable
from emitprint.recordings.datatypes import to_full_scale
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.variables import choose_samples, variable_recording

_PAIRS = (("real", "imag"), ("r", "i"), ("re", "im"), ("i", "q"))
_MOST_COMPRESSION = 100_000


def open_hdf5(path: str, options: ReadOptions) -> list[Recording]:
    """The samples in an HDF5 file, with the labels, rate and frequency that lie beside them."""
    with opened(path) as file:
        variables = _attributes("", file)

        def visit(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset) and item.shape is not None:
                variables[name] = dataset_variable(path, item)
            variables.update(_attributes(f"{name}/", item))

        file.visititems(visit)
    if _is_lora_rffi(variables):
        variables["data"] = _halves(variables["data"])
    return [variable_recording(path, variables, choose_samples(path, variables, options))]


@contextmanager
def opened(path: str) -> Iterator[Any]:
    """The open file, with the library's failures as one message."""
    try:
        with h5py.File(path, "r") as file:
            yield file
    except InputError:
        raise
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, MemoryError) as error:
        raise InputError(
            f"{path}: is cut, damaged or not readable as HDF5 ({error}). Download or save it again."
        ) from error


def dataset_variable(path: str, dataset: Any) -> Variable:
    """A dataset whose compound of two parts, if it has one, reads as complex."""
    name, dtype = dataset.name, dataset.dtype
    fields = {field.lower(): field for field in dtype.names or ()}
    pair = next(([fields[i], fields[q]] for i, q in _PAIRS if fields.keys() == {i, q}), None)
    if pair is not None and all(dtype[field].kind in "fiu" for field in pair):
        dtype = np.dtype(np.complex128 if dtype[0].itemsize > 4 else np.complex64)
    else:
        pair = None
    # Never follow a dataset into other files, nor read terabytes of fill values.
    stored = 0 if dataset.external or dataset.is_virtual else dataset.id.get_storage_size()
    is_absent = dataset.size > stored * _MOST_COMPRESSION

    def fetch(index: tuple[slice, ...]) -> NDArray[Any]:
        if is_absent:
            raise InputError(
                f"{path}: the values of {name} were never written, or lie in another file. Save "
                "them in this one."
            )
        with opened(path) as file:
            values = np.asarray(file[name][index])
        if pair is None:
            return values
        joined = np.empty(values.shape, np.complex64)
        joined.real, joined.imag = (to_full_scale(values[field]) for field in pair)
        return joined

    return Variable(dataset.shape, dtype, fetch, scattered=dataset.chunks is not None)


def _attributes(prefix: str, item: Any) -> dict[str, Variable]:
    """The attributes that are one number or one text, such as a sample rate."""
    values = {prefix + key: np.asarray(value) for key, value in item.attrs.items()}
    return {key: Variable.of(value) for key, value in values.items() if value.size == 1}


def _is_lora_rffi(variables: dict[str, Variable]) -> bool:
    data, label = variables.get("data"), variables.get("label")
    if data is None or label is None or len(data.shape) != 2 or data.dtype.kind != "f":
        return False
    rows, width = data.shape
    return label.shape == (1, rows) and width % 2 == 0 and width > 2


def _halves(data: Variable) -> Variable:
    """Rows that hold all of I and then all of Q, as shape (N, 2, L)."""
    rows, length = data.shape[0], data.shape[1] // 2

    def fetch(index: tuple[slice, ...]) -> NDArray[Any]:
        return data.fetch((index[0], slice(None))).reshape(-1, 2, length)[:, index[1], index[2]]

    return Variable((rows, 2, length), data.dtype, fetch, data.scattered)
