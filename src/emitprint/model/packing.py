"""Nested dataclasses of arrays as what a container holds: JSON, and named tensors."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from emitprint.arrays import Tensors

_TENSOR = "$tensor"


def pack(value: Any) -> tuple[Any, Tensors]:
    """Dataclasses become objects, and each array a reference to a tensor named by its place."""
    tensors: Tensors = {}

    def walk(item: Any, place: str) -> Any:
        if isinstance(item, np.ndarray):
            tensors[place] = item
            return {_TENSOR: place}
        if is_dataclass(item):
            item = {field.name: getattr(item, field.name) for field in fields(item)}
        if isinstance(item, dict):
            return {key: walk(each, f"{place}/{key}") for key, each in item.items()}
        if isinstance(item, list | tuple):
            return [walk(each, f"{place}/{index}") for index, each in enumerate(item)]
        return item.item() if isinstance(item, np.generic) else item

    return walk(value, ""), tensors


def unpack(meta: Any, tensors: Tensors) -> Any:
    """What `pack` was given, with dicts for its dataclasses and tuples for its lists."""
    if isinstance(meta, list):
        return tuple(unpack(each, tensors) for each in meta)
    if not isinstance(meta, dict):
        return meta
    if _TENSOR in meta:
        return tensors[meta[_TENSOR]]
    return {key: unpack(each, tensors) for key, each in meta.items()}
