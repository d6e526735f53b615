"""`export`: a model as one ONNX file, tried against the model before it is written."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import onnxruntime

from emitprint.api.inputs import Sources, find_bursts, load_model
from emitprint.api.keywords import ReadKeywords, check_keywords
from emitprint.api.outputs import PathLike, check_output
from emitprint.arrays import Floats
from emitprint.bursts import Burst, windows
from emitprint.bursts.windowing import mean_power
from emitprint.files import atomic_path
from emitprint.model import Model
from emitprint.model.exported import to_onnx
from emitprint.model.network import NetworkEmbedder

_TRIAL_BURSTS = 512
_TRIAL_BATCH = 4
_WORRYING_AGREEMENT = 0.95

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Export:
    """The file, and how it did on a trial of the calibration bursts."""

    file: Path
    input: str
    """"iq" for a model with a network, and otherwise "fingerprint"."""
    int8: bool
    bytes: int
    bursts_per_second: float
    """In ONNX Runtime, on one core."""
    trial_bursts: int
    agreement: float
    """The share of the trial on which `closest` is the model's own."""
    verdict_agreement: float
    """The share on which `emitter` is, so that acceptance and rejection agree too."""
    largest_score_change: float
    float_bytes: int | None = None
    float_bursts_per_second: float | None = None
    """The size and speed without int8, where this export rounded the network."""


def export(
    model: Model | PathLike,
    output: PathLike,
    *,
    int8: bool = False,
    calibration: Sources | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Export:
    """Write an ONNX file that gives the model's verdicts in ONNX Runtime alone.

    `int8` rounds a network to 8 bits, on the ranges that it meets in the `calibration` bursts: by
    default, the labeled ones that the model keeps.
    """
    check_keywords(keywords, ReadKeywords)
    check_output(output, model, calibration)
    model = exported = load_model(model)
    if calibration is None:
        found = model.keepsakes.bursts(model.framing)
    else:
        found = find_bursts(calibration, model.framing, keywords)
    bursts = list(found.select(np.random.default_rng(0).permutation(len(found))[:_TRIAL_BURSTS]))
    network = model.embedder if isinstance(model.embedder, NetworkEmbedder) else None
    if int8 and network is None:
        _log.warning("This model has no network to round, so --int8 changes nothing.")
    elif int8 and network is not None and not network.int8:
        from emitprint.model.quantize import quantize

        exported = replace(model, embedder=quantize(network, [b.samples for b in bursts]))

    content = to_onnx(exported)
    result = _trial(Path(output), content, model, bursts)
    if exported is not model:
        plain = _trial(Path(output), to_onnx(model), model, bursts)
        result = replace(
            result,
            int8=True,
            float_bytes=plain.bytes,
            float_bursts_per_second=plain.bursts_per_second,
        )
    if result.verdict_agreement < _WORRYING_AGREEMENT:
        _log.warning(
            "%s: gives the model's verdict on only %.0f%% of the trial bursts.%s",
            *(output, 100 * result.verdict_agreement),
            " Export it without --int8." if exported is not model else "",
        )
    with atomic_path(output) as temporary:
        temporary.write_bytes(content)
    return result


def _trial(file: Path, content: bytes, model: Model, bursts: Sequence[Burst]) -> Export:
    """Run the file in the runtime, beside the model."""
    rows: Floats
    if isinstance(network := model.embedder, NetworkEmbedder):
        bursts = [_first_window(burst, network.window) for burst in bursts]
        cut = np.concatenate([windows(burst.samples, network.window) for burst in bursts])
        name, rows, int8 = "iq", np.stack([cut.real, cut.imag], 1), network.int8
    else:
        name, rows, int8 = "fingerprint", model.embed(bursts).astype(np.float32), False
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    feeds = [{name: rows[at : at + _TRIAL_BATCH]} for at in range(0, len(rows), _TRIAL_BATCH)]
    session.run(None, feeds[0])  # The first run also allocates.
    started = time.perf_counter()
    runs = [session.run(["closest", "score", "accepted"], feed) for feed in feeds]
    speed = len(rows) / (time.perf_counter() - started)

    closest, scores, accepted = map(np.concatenate, zip(*runs, strict=True))
    names, own = np.array(model.emitters, object)[closest], model.judge(bursts)
    emitters = np.array([verdict.emitter for verdict in own], object)
    return Export(
        file,
        name,
        int8,
        len(content),
        speed,
        len(rows),
        agreement=float(np.mean(names == [verdict.closest for verdict in own])),
        verdict_agreement=float(
            np.mean(np.where(accepted, names == emitters, ~emitters.astype(bool)))
        ),
        largest_score_change=float(np.abs(scores - np.array([v.score for v in own])).max()),
    )


def _first_window(burst: Burst, window: int) -> Burst:
    """The file judges each window as a burst, so the trial gives the model the same."""
    samples = windows(burst.samples, window)[0, : len(burst.samples)]
    return replace(burst, samples=samples * np.float32(mean_power(samples) ** -0.5))
