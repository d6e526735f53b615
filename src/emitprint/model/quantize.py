"""A network in 8-bit integers, which identifies about twice as fast from a smaller file."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from emitprint.arrays import Floats, Ints, Iq
from emitprint.bursts import BurstSet
from emitprint.bursts.windowing import windows
from emitprint.model.network import NetworkEmbedder, feeds

CALIBRATION_WINDOWS = 256
_FEWEST_CHANNELS = 8
_FEWEST_FEATURES = 512
_TRIAL_WINDOWS = 1000
_TRIAL_BATCH = 100
_MOST_CHANGED = 5
"""Of the trial's verdicts, so that accuracy moves by half a point at most."""


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, cut: Iq) -> None:
        self._feeds = feeds(cut)

    def get_next(self) -> dict[str, Floats] | None:
        return next(self._feeds, None)


def quantize(embedder: NetworkEmbedder, samples: Sequence[Iq]) -> NetworkEmbedder:
    """The same network in int8, with the ranges of its layers measured on these bursts."""
    if embedder.int8:
        return embedder
    cuts = [windows(samples[index], embedder.window) for index in _spread(len(samples))]
    cut = np.concatenate([c[_spread(len(c), CALIBRATION_WINDOWS // len(cuts))] for c in cuts])
    # The quantiser logs through the root logger, which would set itself up for good if bare.
    logging.root.addHandler(placeholder := logging.NullHandler())
    try:
        with tempfile.TemporaryDirectory(prefix="emitprint-") as folder:
            path = Path(folder, "network.onnx")
            model = _fold_constants(embedder.graph, path)
            quantization.quantize_static(
                model,
                path,
                _Calibration(cut),
                nodes_to_exclude=_delicate_nodes(model),
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,  # full-range weights overflow on CPUs without VNNI
            )
            return NetworkEmbedder(path.read_bytes(), embedder.window, int8=True)
    finally:
        logging.root.removeHandler(placeholder)


def quantize_if_faithful(embedder: NetworkEmbedder, bursts: BurstSet) -> NetworkEmbedder:
    """The network in int8 if that names the same emitters on trial windows, or else unchanged.

    Each window gets a fresh carrier phase, so that even bursts that were trained on are new.
    """
    rng = np.random.default_rng(0)
    order = np.resize(rng.permutation(bursts.window_count), CALIBRATION_WINDOWS + _TRIAL_WINDOWS)

    def turned(indices: Ints) -> list[Iq]:
        phases = np.exp(2j * np.pi * rng.random((len(indices), 1))).astype(np.complex64)
        return list(bursts.read_windows(indices) * phases)

    rounded, changed = quantize(embedder, turned(order[:CALIBRATION_WINDOWS])), 0
    for indices in order[CALIBRATION_WINDOWS:].reshape(-1, _TRIAL_BATCH):
        trial = turned(indices)
        before, after = (np.argmax(np.asarray(e(trial).logits), 1) for e in (embedder, rounded))
        changed += int(np.count_nonzero(before != after))
        if changed > _MOST_CHANGED:
            return embedder
    return rounded


def _spread(count: int, most: int = CALIBRATION_WINDOWS) -> list[int]:
    return np.linspace(0, count - 1, min(count, most)).astype(int).tolist()


def _fold_constants(graph: bytes, path: Path) -> onnx.ModelProto:
    """Batch norm must be part of the weights before they are rounded."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.intra_op_num_threads = 1
    onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    model = onnx.load(path)
    quantization.quant_utils.add_pre_process_metadata(model)
    return model


def _delicate_nodes(model: onnx.ModelProto) -> list[str]:
    """All before the first large layer and after the last: they cost little, and round badly."""
    shapes = {weight.name: weight.dims for weight in model.graph.initializer}

    def is_large(node: onnx.NodeProto) -> bool:
        if node.op_type not in ("Conv", "Gemm") or node.input[1] not in shapes:
            return False
        fewest = _FEWEST_CHANNELS if node.op_type == "Conv" else _FEWEST_FEATURES
        return shapes[node.input[1]][1] >= fewest and "logits" not in node.output

    nodes = model.graph.node
    large = [index for index, node in enumerate(nodes) if is_large(node)]
    span = range(large[0], large[-1] + 1) if large else ()
    return [node.name for index, node in enumerate(nodes) if index not in span]
