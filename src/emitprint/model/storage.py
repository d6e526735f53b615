"""A model's fields to its file and back."""

import os
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from emitprint.bursts import Framing
from emitprint.errors import InputError
from emitprint.gallery import Gallery
from emitprint.gallery.calibration import Calibration
from emitprint.gallery.metric import Metric
from emitprint.gallery.screen import Screen
from emitprint.model.container import read_container, write_container
from emitprint.model.keepsakes import Keepsakes
from emitprint.model.packing import pack, unpack

_KIND = "model"
_EMBEDDERS = {
    "network": ("network", "NetworkEmbedder"),
    "spectrum": ("embedder", "SpectrumEmbedder"),
    "statistics": ("statistical", "StatisticsEmbedder"),
}
"""Each is imported only for a model of its kind, which keeps the start quick."""
_OWN = "embedder:"


def write(path: str | os.PathLike[str], fields: Mapping[str, Any]) -> None:
    """Store the fields of a `Model`."""
    embedder = fields["embedder"]
    state, own = embedder.state()
    meta, tensors = pack({**fields, "embedder": embedder.kind})
    own = {_OWN + name: tensor for name, tensor in own.items()}
    write_container(path, _KIND, {"model": meta, "embedder": state}, tensors | own)


def read(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of the `Model` in this file."""
    meta, tensors = read_container(path, _KIND)
    own = {name.removeprefix(_OWN): t for name, t in tensors.items() if name.startswith(_OWN)}
    try:
        fields = unpack(meta["model"], tensors)
        module, name = _EMBEDDERS[fields["embedder"]]
        embedder = getattr(import_module(f"{__package__}.{module}"), name)
        return fields | {
            "framing": Framing(**fields["framing"]),
            "embedder": embedder.from_state(meta["embedder"], own),
            "gallery": _gallery(**fields["gallery"]),
            "history": {key: list(values) for key, values in fields["history"].items()},
            "keepsakes": Keepsakes(**fields["keepsakes"]),
        }
    except (KeyError, TypeError) as error:
        raise InputError(f"{path}: is not a whole emitprint model. Train it again.") from error


def _gallery(exact: Any, robust: Any, calibration: Any, screen: Any, **rest: Any) -> Gallery:
    return Gallery(
        exact=tuple(Metric(**metric) for metric in exact),
        robust=tuple(Metric(**metric) for metric in robust),
        calibration=Calibration(**calibration),
        screen=screen and Screen(**screen),
        **rest,
    )
