"""The WiSig sets: bursts in a pickle, by transmitter, receiver and day."""

import math
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emitprint.errors import InputError
from emitprint.recordings import safe_pickle
from emitprint.recordings.array_layout import Variable, array_recording
from emitprint.recordings.labels import label_text
from emitprint.recordings.recording import ReadOptions, Recording

MAX_CELLS = 1_000_000
MAX_BURSTS = 20_000_000
_LISTS = {"emitter": "tx_list", "receiver": "rx_list", "day": "capture_date_list"}
_KEYS = (*_LISTS.values(), "equalized_list", "data")


def open_wisig(path: str, options: ReadOptions) -> list[Recording]:
    """All bursts as one array. Equalised ones are copies of the raw, and are read only alone."""
    content = safe_pickle.load(path)
    if not isinstance(content, dict) or any(key not in content for key in _KEYS):
        raise InputError(
            f"{path}: is not a WiSig set, which has {', '.join(_KEYS)}. No other pickle is read; "
            "save the bursts as .npz."
        )
    names = {fact: _names(path, content[key]) for fact, key in _LISTS.items()}
    kinds = _names(path, content["equalized_list"])
    raw = next((index for index, kind in enumerate(kinds) if kind in ("0", "False")), None)
    sizes = [*map(len, names.values()), len(kinds)]
    if not 0 < math.prod(sizes) <= MAX_CELLS:
        raise InputError(f"{path}: lists {math.prod(sizes):,} cells; 1 to {MAX_CELLS:,} are read.")
    cells = {
        index: cell
        for index in product(*map(range, sizes[:3]))
        if (cell := _cell(path, content["data"], (*index, raw or 0), sizes)).size
    }
    if not cells:
        raise InputError(f"{path}: is empty: it holds no bursts.")
    samples = _stacked(path, list(cells.values()))
    counts = [cell.shape[0] for cell in cells.values()]
    if sum(counts) > MAX_BURSTS:
        raise InputError(f"{path}: holds over {MAX_BURSTS:,} bursts. Split it.")
    facts = {
        fact: Variable.of(np.repeat(np.array([texts[key[axis]] for key in cells], object), counts))
        for axis, (fact, texts) in enumerate(names.items())
    }
    notes = ("holds only equalised bursts, which are read in place of raw ones",) * (raw is None)
    return [replace(array_recording(path, samples, facts), notes=notes)]


def _names(path: str, values: Any) -> list[str | None]:
    def plain(value: Any) -> Any:
        is_numpy = isinstance(value, safe_pickle.Call)
        return safe_pickle.to_variable(path, value).load().tolist() if is_numpy else value

    values = plain(values)
    if not isinstance(values, list | tuple):
        raise safe_pickle.damaged(path)
    values = [plain(value) for value in values]
    if not all(isinstance(value, str | int | float | bytes) for value in values):
        raise safe_pickle.damaged(path)
    return [label_text(value) for value in values]


def _cell(path: str, data: Any, index: tuple[int, ...], sizes: list[int]) -> Variable:
    for position, size in zip(index, sizes, strict=True):
        if not isinstance(data, list | tuple) or len(data) != size:
            raise InputError(
                f"{path}: `data` does not match the lists of transmitters, receivers and days, so "
                "its labels cannot be trusted. Download it again."
            )
        data = data[position]
    return Variable.of(np.zeros(0)) if data == [] else safe_pickle.to_variable(path, data)


def _stacked(path: str, cells: list[Variable]) -> Variable:
    """The cells one after another."""
    row = cells[0].shape[1:]
    if len(row) != 2 or any(cell.shape[1:] != row or cell.dtype.kind != "f" for cell in cells):
        raise InputError(f"{path}: its bursts are not all floats of one shape, such as (256, 2).")
    starts = [0, *accumulate(cell.shape[0] for cell in cells)]

    def fetch(index: tuple[slice, ...]) -> NDArray[Any]:
        first, end, _ = index[0].indices(starts[-1])
        numbers = range(bisect_right(starts, first) - 1, bisect_right(starts, end - 1))
        parts = [
            cells[n].fetch((slice(max(0, first - starts[n]), end - starts[n]), *index[1:]))
            for n in numbers
        ]
        return np.concatenate(parts)

    return Variable((starts[-1], *row), cells[0].dtype, fetch)
