"""A pre-trained encoder, and its file."""

import os
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Tensors
from emitprint.bursts.burst import Framing
from emitprint.errors import InputError
from emitprint.model.container import read_container, write_container

KIND = "encoder"
_DIGESTS = "/digests"


@dataclass(frozen=True, eq=False)
class Encoder:
    """What pre-training leaves: the weights that any number of fine-tunings start from."""

    framing: Framing
    method: str
    network: str
    network_settings: dict[str, Any]
    seed: int
    history: dict[str, list[float]]
    digests: NDArray[np.uint64]
    """Of the bursts that it learnt from, so that `evaluate` can leave them out."""
    weights: Tensors

    def describe(self) -> dict[str, Any]:
        """What `inspect` shows."""
        return {
            "kind": KIND,
            "method": self.method,
            "network": self.network,
            "seed": self.seed,
            "bursts": len(self.digests),
            "epochs": len(self.history.get("pretrain_loss", ())),
            **asdict(self.framing),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the encoder file, whole or not at all."""
        meta = {**vars(self), "framing": asdict(self.framing)}
        tensors = {_DIGESTS: meta.pop("digests"), **meta.pop("weights")}
        write_container(path, KIND, meta, tensors)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Encoder":
        """Read what `save` wrote."""
        meta, tensors = read_container(path, KIND)
        if any(".py:" in meta[key] for key in ("method", "network")):
            raise InputError(f"{path}: names code to run, which no encoder does. Do not use it.")
        framing = meta.pop("framing")
        framing["part"] = framing["part"] and tuple(framing["part"])
        return cls(Framing(**framing), digests=tensors.pop(_DIGESTS), weights=tensors, **meta)
