"""How samples are stored as bytes, under SigMF's names, and their conversion to complex64."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Iq
from emitprint.errors import InputError

_NAME = re.compile(r"([rc])(f32|f64|[iu](?:8|16|32))(_le|_be)?")
_ALIASES = {
    "cs8": "ci8",
    "cs16": "ci16",
    "cs32": "ci32",
    "sc8": "ci8",
    "sc16": "ci16",
    "fc32": "cf32",
    "fc64": "cf64",
    "complex64": "cf32",
    "complex128": "cf64",
}


@dataclass(frozen=True, slots=True)
class Datatype:
    """The storage of one sample."""

    name: str
    number: np.dtype[Any]
    parts: int
    """2 for I and Q, 1 for a real signal."""
    size: int
    """Bytes in a sample."""

    def decode(self, data: NDArray[np.uint8]) -> Iq:
        """The samples in whole samples' bytes. The result may share memory with `data`."""
        if self.size < self.parts * self.number.itemsize:  # 24 bits, the high bytes of an int32
            wide = np.zeros((len(data) // 3, 4), np.uint8)
            wide[:, 1:] = data.reshape(-1, 3)
            data = wide.ravel()
        values = to_full_scale(data.view(self.number))
        return values.view(np.complex64) if self.parts == 2 else values.astype(np.complex64)


def to_full_scale(numbers: NDArray[Any]) -> NDArray[np.float32]:
    """Real numbers as float32, with integers of up to 32 bits scaled to a full scale of 1."""
    kind, size = numbers.dtype.kind, numbers.dtype.itemsize
    if size > 4:
        with np.errstate(over="ignore", invalid="ignore"):
            return numbers.astype(np.float32)
    values = numbers.astype(np.float32, copy=False)
    if kind != "f":
        half = 2.0 ** (8 * size - 1)
        if kind == "u":
            values -= 127.5 if size == 1 else half
        values *= 1 / half
    return values


def parse_datatype(name: str, file: str) -> Datatype:
    """The datatype of a SigMF name or a common alias. Without an ending it is little-endian."""
    datatype = _lookup(name.strip().lower())
    if datatype is None:
        raise InputError(
            f"{file}: {name[:40]!r} is not a datatype. Use a SigMF name, such as cu8, ci8, "
            "ci16_le or cf32_le."
        )
    return datatype


@cache
def _lookup(name: str) -> Datatype | None:
    match = _NAME.fullmatch(_ALIASES.get(name, name))
    if match is None:
        return None
    form, number, order = match[1], match[2], match[3] or "_le"
    size, parts = int(number[1:]) // 8, 2 if form == "c" else 1
    stored = np.dtype(f"{'>' if order == '_be' else '<'}{number[0]}{size}")
    return Datatype(form + number + (order if size > 1 else ""), stored, parts, parts * size)
