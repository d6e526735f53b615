"""A whole model as one ONNX file, which gives its verdicts in ONNX Runtime alone."""

import json
from dataclasses import asdict

import numpy as np
import onnx

from emitprint.model.exported.graph import Graph, Value
from emitprint.model.exported.scoring import decide
from emitprint.model.model import Model
from emitprint.model.network import NetworkEmbedder


def to_onnx(model: Model) -> bytes:
    """From `iq` if the model has a network, and otherwise from `fingerprint`, to verdicts."""
    graph, logits = Graph(), None
    if isinstance(model.embedder, NetworkEmbedder):
        iq = graph.input("iq", 2, model.embedder.window)
        network = onnx.load_from_string(model.embedder.graph)
        fingerprint, logits = graph.include(network, _unit_power(iq, model.embedder.window))
    else:
        fingerprint = graph.input("fingerprint", model.gallery.means.shape[-1])
    closest, score, scores = decide(
        model.gallery,
        fingerprint.cast(np.float64),
        logits.cast(np.float64) if logits and model.uses_head else None,
    )
    graph.output("closest", closest.squeezed(), np.int64)
    graph.output("score", score.squeezed(), np.float32)
    graph.output("accepted", (score >= model.threshold).squeezed(), np.bool_)
    graph.output("scores", scores, np.float32, len(model.emitters))
    facts = {
        "emitters": model.emitters,
        "threshold": model.threshold,
        "false_reject": model.gallery.calibration.false_reject,
        "calibrated": model.calibration_warning() is None,
        "method": model.method,
        **asdict(model.framing),
    }
    return graph.serialized({key: json.dumps(value) for key, value in facts.items()})


def _unit_power(iq: Value, window: int) -> Value:
    """As framing scales a burst. The zeros that pad a short one do not count as part of it."""
    power = (iq * iq).sum()
    ends = (power > np.float32(0)).cast(np.float32) * np.arange(1, window + 1, dtype=np.float32)
    mean = power.sum(2) / ends.max(2).at_least(np.float32(1))
    return iq / mean.at_least(np.float32(1e-30)).apply("Sqrt")
