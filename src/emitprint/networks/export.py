"""A trained network as an ONNX graph."""

import io
import warnings

import torch

from emitprint.networks.heads import Classifier


def to_onnx(classifier: Classifier) -> bytes:
    """A graph from `iq` (batch, 2, window) to `features` and `logits`."""
    graph = io.BytesIO()
    names = ["iq", "features", "logits"]
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        # Tracing takes a tenth of the time of torch.export, and records no source paths.
        torch.onnx.export(
            classifier.cpu().eval(),
            (torch.ones(2, 2, classifier.encoder.window),),
            graph,  # type: ignore[arg-type]
            dynamo=False,
            opset_version=17,
            input_names=names[:1],
            output_names=names[1:],
            dynamic_axes={name: {0: "batch"} for name in names},
        )
    return graph.getvalue()
