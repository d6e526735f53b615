"""The one file format of models, encoders and checkpoints.

It is a safetensors file, so opening it runs no code. Its single metadata entry is JSON that holds
the kind of file, the format version, a checksum and the owner's own description.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from emitprint.arrays import Tensors
from emitprint.errors import InputError
from emitprint.files import atomic_path

FORMAT_VERSION = 1

_KEY = "emitprint"
_SIGNATURE = b'{"__metadata__":{"' + _KEY.encode() + b'"'
_SIGNATURE_OFFSET = 8  # after the header's length


def write_container(
    path: str | os.PathLike[str], kind: str, meta: dict[str, Any], tensors: Tensors
) -> None:
    """Write `meta` (anything that JSON holds) and `tensors`, whole or not at all."""
    arrays = {name: np.asarray(array, order="C") for name, array in tensors.items()}
    text = json.dumps(meta)
    header = {
        "kind": kind,
        "version": FORMAT_VERSION,
        "checksum": _checksum(text, arrays),
        "meta": text,
    }
    with atomic_path(path) as temporary:
        temporary.write_bytes(save(arrays, metadata={_KEY: json.dumps(header)}))


def is_container(path: str | os.PathLike[str]) -> bool:
    """Whether `path` starts as our files do, whatever its name and even if it is damaged later."""
    if not Path(path).is_file():
        return False
    try:
        with Path(path).open("rb") as file:
            file.seek(_SIGNATURE_OFFSET)
            return file.read(len(_SIGNATURE)) == _SIGNATURE
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


def read_container(path: str | os.PathLike[str], kind: str) -> tuple[dict[str, Any], Tensors]:
    """What `write_container` was given, or an `InputError` that says what is wrong."""
    if not Path(path).exists():
        raise InputError(f"{path}: there is no such {kind} file. Check the path.")
    if not is_container(path):
        empty = Path(path).is_file() and not Path(path).stat().st_size
        cause = "is empty" if empty else f"is not an emitprint {kind}, or its start is damaged"
        raise InputError(f"{path}: {cause}. Give the {kind} file that emitprint wrote.")
    damaged = InputError(
        f"{path}: the {kind} file is damaged or cut short. Copy it again, or make a new one."
    )
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            _check_header(path, header, kind)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["checksum"] != _checksum(header["meta"], tensors):
            raise damaged
        return json.loads(header["meta"]), tensors
    except InputError:
        raise
    except (SafetensorError, OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise damaged from error


def _check_header(path: str | os.PathLike[str], header: dict[str, Any], kind: str) -> None:
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {header['version']}, and this emitprint reads up to "
            f"{FORMAT_VERSION}. Upgrade emitprint."
        )
    if header["kind"] != kind:
        raise InputError(
            f"{path}: is an emitprint {header['kind']} file. Give the {kind} file here instead."
        )


def _checksum(meta: str, tensors: Tensors) -> str:
    digest = hashlib.sha256(meta.encode())
    for name, array in sorted(tensors.items()):
        digest.update(repr((name, array.dtype.name, array.shape)).encode())
        digest.update(array.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()
