"""A trained network as an embedder: an ONNX graph, run by ONNX Runtime without PyTorch."""

import math
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from emitprint.arrays import Floats, Iq, Tensors
from emitprint.bursts.windowing import windows
from emitprint.errors import InputError
from emitprint.model.embedder import Embedding
from emitprint.statistics.batches import chunks

_RUN_SAMPLES = 16_384
"""One run of the graph takes about this many samples, so that its layers stay in the cache."""


class NetworkEmbedder:
    """A burst's features and logits are the means over its windows."""

    kind = "network"

    def __init__(self, graph: bytes, window: int, int8: bool = False) -> None:
        self.graph = graph
        """From `iq`, float32 (batch, 2, window) at unit power, to `features` and `logits`."""
        self.window = window
        self.int8 = int8

    def __call__(self, samples: Sequence[Iq]) -> Embedding:
        session = self._session
        tasks = list(_tasks(samples))
        if not tasks:
            return Embedding(
                *(np.empty((0, out.shape[1]), np.float32) for out in session.get_outputs())
            )
        # Whole windows on each core scale better than the runtime's threads within a layer.
        with ThreadPoolExecutor(min(_threads(), len(tasks))) as workers:
            parts = list(workers.map(self._embed, tasks))
        return Embedding(*(np.concatenate(part) for part in zip(*parts, strict=True)))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        meta = {"window": self.window, "int8": self.int8}
        return meta, {"graph": np.frombuffer(self.graph, np.uint8)}

    @classmethod
    def from_state(cls, meta: dict[str, Any], tensors: Tensors) -> "NetworkEmbedder":
        return cls(tensors["graph"].tobytes(), meta["window"], meta["int8"])

    def _embed(self, samples: Sequence[Iq]) -> list[Floats]:
        cuts = [windows(burst, self.window) for burst in samples]
        counts = np.array([len(cut) for cut in cuts])
        runs = [self._session.run(None, feed) for feed in feeds(np.concatenate(cuts))]
        return [
            np.add.reduceat(np.concatenate(output), counts.cumsum() - counts)
            / counts[:, None].astype(np.float32)
            for output in zip(*runs, strict=True)
        ]

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            return onnxruntime.InferenceSession(self.graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no narrower base class
            raise InputError(
                f"ONNX Runtime cannot load the model's network ({error}). Upgrade onnxruntime."
            ) from error


def feeds(cut: Iq) -> Iterator[dict[str, Floats]]:
    """Complex windows as the graph's input, a cache-sized batch at a time."""
    size = max(_RUN_SAMPLES // cut.shape[1], 1)
    for start in range(0, len(cut), size):
        batch = cut[start : start + size]
        yield {"iq": np.stack([batch.real, batch.imag], 1)}


def _tasks(samples: Sequence[Iq]) -> Iterator[list[Iq]]:
    """Each thread's share of each chunk, in order."""
    for chunk in chunks(samples):
        share = math.ceil(len(chunk) / _threads())
        yield from (chunk[start : start + share] for start in range(0, len(chunk), share))


def _threads() -> int:
    """The cores that this process may use, or fewer if OMP_NUM_THREADS says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(min(cores or 1, int(limit) if limit.isdecimal() else 32), 1)
