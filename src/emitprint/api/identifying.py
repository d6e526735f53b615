"""`identify`: a verdict for each burst or file, from recordings or a live stream."""

import sys
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any, Literal, Unpack

from emitprint.api.drift import with_drift_warning
from emitprint.api.inputs import (
    OnError,
    Sources,
    find_recordings,
    load_model,
    tracked,
    warn_if_uncalibrated,
)
from emitprint.api.keywords import ReadKeywords, check_keywords, check_values, read_options
from emitprint.api.outputs import PathLike, check_folder, check_output
from emitprint.api.streams import as_they_arrive, batched, bursts_of, recorded_bursts, reporting
from emitprint.api.verdict_files import with_annotations, with_csv
from emitprint.bursts import Burst, stream_bursts
from emitprint.errors import InputError
from emitprint.model import Model
from emitprint.model.verdict import Verdict
from emitprint.recordings import Recording, stream_chunks

STANDARD_INPUT = "-"


def identify(
    model: Model | PathLike,
    source: Sources | IO[bytes],
    *,
    per: Literal["burst", "file"] = "burst",
    csv: PathLike | None = None,
    annotations: PathLike | None = None,
    on_error: OnError | None = None,
    **keywords: Unpack[ReadKeywords],
) -> list[Verdict]:
    """A verdict for each burst or file, in input order.

    `csv` is a file, and `annotations` a folder of SigMF, to write the verdicts to as well.
    With `on_error`, a bad file is passed to it and the others are still judged.
    """
    return list(
        iter_verdicts(
            model, source, per=per, csv=csv, annotations=annotations, on_error=on_error, **keywords
        )
    )


def iter_verdicts(
    model: Model | PathLike,
    source: Sources | IO[bytes],
    *,
    per: Literal["burst", "file"] = "burst",
    csv: PathLike | None = None,
    annotations: PathLike | None = None,
    on_error: OnError | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Generator[Verdict, None, None]:
    """`identify` in constant memory. From "-" or a binary file, verdicts come as bursts end."""
    check_keywords(keywords, ReadKeywords)
    check_values(per=per)
    check_output(csv, model, source)
    model = load_model(model)
    stream = _stream(source)
    warn_if_uncalibrated(model, per)
    if stream is not None:
        if per == "file" or annotations is not None:
            raise InputError(
                "A live stream has no file, so --per file and --annotations cannot be used with "
                "it. Leave them out, or record to a file first."
            )
        verdicts = _judged(model, _live_batches(model, stream, keywords))
    else:
        if annotations is not None:
            check_folder(annotations)
        recordings = find_recordings(source, keywords, on_error=on_error)  # type: ignore[arg-type]
        if per == "file":
            verdicts = _file_verdicts(model, recordings, on_error)
        else:
            bursts = recorded_bursts(recordings, model.framing, "Identifying", on_error)
            verdicts = _judged(model, batched(bursts))
        if annotations is not None:
            verdicts = with_annotations(verdicts, annotations, recordings, on_error)
    verdicts = with_drift_warning(verdicts, live=stream is not None)
    yield from verdicts if csv is None else with_csv(verdicts, csv, live=stream is not None)


def _stream(source: Any) -> IO[bytes] | None:
    """The live stream that `source` means, if it means one."""
    listed = source if isinstance(source, list) else [source]
    if not any(isinstance(each, str) and each == STANDARD_INPUT for each in listed):
        return source if hasattr(source, "read") else None
    if len(listed) > 1:
        raise InputError("- (a live stream) cannot be mixed with files. Identify them apart.")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("standard input: is not a pipe. Pipe samples in, as in `rtl_sdr - | ...`.")
    # Unbuffered, because Python cannot exit while a thread waits inside a buffered read.
    return getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)


def _live_batches(
    model: Model, stream: IO[bytes], keywords: Mapping[str, Any]
) -> Iterator[list[Burst]]:
    options = read_options(keywords)
    bursts = stream_bursts(
        stream_chunks(stream, options),
        model.framing,
        file=STANDARD_INPUT,
        sample_rate=options.sample_rate,
        center_frequency=options.center_frequency,
    )
    return as_they_arrive(bursts)


def _judged(model: Model, batches: Iterable[list[Burst]]) -> Iterator[Verdict]:
    for batch in batches:
        yield from model.judge(batch)


def _file_verdicts(
    model: Model, recordings: Sequence[Recording], on_error: OnError | None
) -> Iterator[Verdict]:
    for parts in tracked(recordings, "Identifying"):
        with reporting(on_error):
            last = parts[-1]
            bursts = bursts_of(parts, model.framing)
            yield model.judge_file(bursts, last.file, last.first_sample + last.samples)
