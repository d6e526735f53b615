"""`label-adsb`: bursts labeled with the address that they claim, and claims that look false."""

import logging
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, islice
from pathlib import Path
from typing import Unpack

import numpy as np

from emitprint.api.inputs import OnError, Sources, find_recordings, load_model, name_of, tracked
from emitprint.api.keywords import ReadKeywords, check_keywords
from emitprint.api.outputs import PathLike, check_folder
from emitprint.api.streams import reporting
from emitprint.arrays import Iq
from emitprint.bursts import Framing, iter_bursts
from emitprint.bursts.adsb import Frame, find_frames
from emitprint.bursts.tuning import tuner_for
from emitprint.errors import InputError
from emitprint.model import Model
from emitprint.recordings import Recording, Span, write_sigmf

_MASK = "adsb"
_CARRIER_HZ = 1090e6
_FRAMES_AT_ONCE = 256
_FRAMES_PER_FILE = 20_000  # bounds the metadata, which is written and read whole

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Disagreement:
    """A frame whose address is not the one that the model gives its transponder."""

    file: str
    start: int
    length: int
    address: str
    """What the frame claims."""
    emitter: str | None
    """Whose transponder the model takes it for; None for a stranger's."""
    closest: str | None
    score: float | None
    reason: str | None


@dataclass
class Labeling:
    """What `label_adsb` found."""

    frames: Counter[str] = field(default_factory=Counter)
    """How many frames claim each address."""
    files: list[Path] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)


def label_adsb(
    source: Sources,
    output: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    on_error: OnError | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Labeling:
    """Decode ADS-B frames, and write them to the folder `output` as SigMF, ready for `train`.

    They are marked so that a model trained on them cannot see what they say. With such a `model`,
    each frame's address is also checked against the verdict on its transponder.
    """
    check_keywords(keywords, ReadKeywords)
    if output is not None:
        check_folder(output)
    judge = None if model is None else _masked_model(model)
    found = find_recordings(source, keywords, on_error=on_error)
    recordings = [each for each in found if not _is_output(each, output)]
    if found and not recordings:
        raise InputError(f"{name_of(source)}: would be its own output. Choose another folder.")
    labeling = Labeling()
    for heard in chain.from_iterable(tracked(recordings, "Decoding")):
        with reporting(on_error):
            recording, frames = _decoded(heard)
            frames = _checked(frames, recording, judge, labeling)
            for first in frames:
                if output is not None:
                    some = chain([first], islice(frames, _FRAMES_PER_FILE - 1))
                    labeling.files.append(_write(_path(output, recording, first), recording, some))
    if not labeling.frames:
        raise InputError(
            f"{name_of(source)}: no ADS-B frame was decoded. Check that it was recorded at "
            "1090 MHz, and check --sample-rate and --datatype."
        )
    return labeling


def _masked_model(source: Model | PathLike) -> Model:
    model = load_model(source)
    if model.framing.mask != _MASK:
        raise InputError(
            f"{'The model' if source is model else source}: can see what frames say, so it may "
            "believe a false address. Train one on the output of label-adsb."
        )
    return model


def _is_output(recording: Recording, output: PathLike | None) -> bool:
    """Whether an earlier run wrote this, as happens when the output lies in the input's folder."""
    return (
        output is not None
        and Path(recording.file).resolve().parent == Path(output).resolve()
        and any(span.columns.get("mask") == _MASK for span in recording.spans[:1])
    )


def _decoded(recording: Recording) -> tuple[Recording, Iterator[Frame]]:
    """The frames, centred on 1090 MHz if that is in the band, and the facts that hold for them."""
    rate, frequency = recording.sample_rate, recording.center_frequency
    for note in recording.notes:
        _log.warning("%s: %s", recording.file, note)
    if rate is None:
        raise InputError(f"{recording.file}: does not say its sample rate. Pass --sample-rate.")
    centre = _CARRIER_HZ if frequency and abs(frequency - _CARRIER_HZ) < rate / 2 else frequency
    tuner = tuner_for(Framing(center_frequency=centre), recording.file, rate, frequency)
    try:
        frames = find_frames(tuner.stream(recording.chunks()), rate)
    except InputError as error:
        raise InputError(f"{recording.file}: {error}") from error
    return replace(recording, center_frequency=centre), frames


def _checked(
    frames: Iterator[Frame], recording: Recording, model: Model | None, labeling: Labeling
) -> Iterator[Frame]:
    """Pass the frames on, counting them and noting those that the model disagrees with."""
    before = labeling.frames.total()
    while batch := list(islice(frames, _FRAMES_AT_ONCE)):
        labeling.frames.update(frame.address for frame in batch)
        if model is not None:
            labeling.disagreements += _disagreements(batch, recording, model)
        yield from batch
    if labeling.frames.total() == before:
        _log.warning("%s: holds no ADS-B frame.", recording.file)


def _disagreements(frames: list[Frame], source: Recording, model: Model) -> Iterator[Disagreement]:
    samples = np.concatenate([frame.samples for frame in frames])
    starts = accumulate((len(frame.samples) for frame in frames), initial=0)
    at = dict(zip(starts, frames, strict=False))
    joined = Recording(
        source.file,
        "cf32_le",
        len(samples),
        lambda start, count: samples[start : start + count],
        source.sample_rate,
        source.center_frequency,
        spans=[Span(start, len(frame.samples)) for start, frame in at.items()],
    )
    enrolled = {name.upper() for name in model.emitters}
    for verdict in model.judge(list(iter_bursts(joined, model.framing))):
        frame = at[verdict.start]
        expected = frame.address if frame.address in enrolled else None
        if (
            verdict.closest is not None
            and (verdict.emitter and verdict.emitter.upper()) != expected
        ):
            yield Disagreement(
                source.file,
                source.first_sample + frame.start,
                len(frame.samples),
                frame.address,
                verdict.emitter,
                verdict.closest,
                verdict.score,
                verdict.reason,
            )


def _path(folder: PathLike, recording: Recording, first: Frame) -> Path:
    """A name that a second run repeats, and that no other recording's frames get."""
    return Path(folder, f"{Path(recording.file).stem}-{zlib.crc32(first.samples.tobytes()):08x}")


def _write(path: Path, recording: Recording, frames: Iterable[Frame]) -> Path:
    spans: list[Span] = []

    def samples() -> Iterator[Iq]:
        for frame in frames:
            columns = {
                **recording.columns,
                "mask": _MASK,
                "source_start": str(recording.first_sample + frame.start),
            }
            if (time := recording.time_at(frame.start)) is not None:
                columns["time"] = time.isoformat()
            start = spans[-1].start + spans[-1].length if spans else 0
            spans.append(Span(start, len(frame.samples), frame.address, columns))
            yield frame.samples

    return write_sigmf(
        path,
        samples(),
        sample_rate=recording.sample_rate,
        center_frequency=recording.center_frequency,
        spans=spans,
        description=f"ADS-B frames of {Path(recording.file).name}",
    )
