"""A SigMF recording: its metadata joined to its data."""

import os
from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from emitprint.arrays import Iq
from emitprint.errors import InputError
from emitprint.recordings import binary, plausibility, research, sigmf_meta
from emitprint.recordings.binary import Extent, SampleReader
from emitprint.recordings.datatypes import Datatype, parse_datatype
from emitprint.recordings.filenames import RAW_DATATYPES, UNTYPED, split_name
from emitprint.recordings.labels import spans_within
from emitprint.recordings.recording import ReadOptions, Recording, Span
from emitprint.recordings.sigmf_meta import RECORDER, Capture, Meta

META, DATA = ".sigmf-meta", ".sigmf-data"


def base_of(path: str) -> str:
    """A path without its last suffix."""
    return path[: len(path) - len(split_name(path)[1])]


def read_meta(path: str) -> Meta:
    """Parse a metadata file."""
    return sigmf_meta.read_meta(binary.whole_file(path), path)


def find_data(path: str, meta: Meta) -> str:
    """The data file that a metadata file describes."""
    if meta.dataset is None:
        names = [base_of(path) + suffix for suffix in (DATA, *sorted(UNTYPED), *RAW_DATATYPES)]
    elif "/" in meta.dataset or "\\" in meta.dataset:
        raise InputError(
            f"{path}: core:dataset must name a file in the same folder, not {meta.dataset!r}."
        )
    else:
        names = [str(Path(path).parent / meta.dataset)]
    for name in names:
        if os.path.isfile(name):  # noqa: PTH113
            return name
    raise InputError(
        f"{path}: its data file {Path(names[0]).name} is missing. Put it in the same folder."
    )


def find_sidecar(path: str) -> str | None:
    """The metadata beside a data file: SigMF's own, or POWDER's `.json`."""
    base = base_of(path)
    if os.access(base + META, os.F_OK):
        return base + META if _describes(base + META, path) else None
    if os.access(base + ".json", os.F_OK):
        with Path(base + ".json").open("rb") as stream:
            if b'"core:' in stream.read(1 << 16):
                return base + ".json"
    return None


def _describes(meta_path: str, path: str) -> bool:
    if path.endswith(DATA):
        return True
    return Path(find_data(meta_path, read_meta(meta_path))).name == Path(path).name


def open_sigmf(path: str, options: ReadOptions, data_path: str | None = None) -> list[Recording]:
    """The recording of a metadata file, under the name of the data file if that was given."""
    meta = read_meta(path)
    data = binary.whole_file(data_path or find_data(path, meta))
    return join(data_path or path, meta, data, options)


def join(file: str, meta: Meta, data: Extent, options: ReadOptions) -> list[Recording]:
    """One recording for each stretch of the data that has one centre frequency."""
    datatype = _datatype(file, meta, data, options)
    channel, unread = binary.choose_channel(file, meta.channels, options.channel)
    frame = datatype.size * meta.channels
    headers = sum(capture.header_bytes for capture in meta.captures)
    samples, cut = binary.count_samples(file, data.size - headers - meta.trailing_bytes, frame)
    _check_length(file, meta, samples, datatype)
    runs, skipped = [(0, data.offset)], 0
    for capture in meta.captures:
        if capture.header_bytes:
            skipped += capture.header_bytes
            runs.append((capture.start, data.offset + skipped + capture.start * frame))
    plain = not data.offset and data.size == samples * datatype.size
    spans, emitter = _spans(meta, samples)
    whole = Recording(
        file,
        datatype.name,
        samples,
        SampleReader(file, data.path, datatype, samples, runs, meta.channels, channel),
        meta.sample_rate,
        spans=spans,
        emitter=emitter,
        notes=cut + unread + meta.notes + binary.real_note(datatype),
        plain_file=data.path if plain and isinstance(data.path, str) else None,
    )
    return _split_by_frequency(research.with_labels(whole, meta), meta.captures)


def _datatype(file: str, meta: Meta, data: Extent, options: ReadOptions) -> Datatype:
    name = options.datatype or meta.datatype
    if name is None:
        raise InputError(f"{file}: core:datatype is missing. Add it, or pass --datatype.")
    datatype = parse_datatype(name, file)
    first = meta.captures[0]
    skip = min(first.header_bytes, data.size)
    probe = plausibility.read_probe(Extent(data.path, data.offset + skip, data.size - skip))
    plausibility.refuse_placeholder(file, probe)
    if options.datatype is None:
        datatype = research.true_datatype(file, datatype, meta, data.size)
        is_framed = any(capture.header_bytes for capture in meta.captures[1:])
        if meta.recorder != RECORDER and not is_framed and not meta.trailing_bytes:
            plausibility.refuse_wrong_datatype(file, probe, datatype)
    return datatype


def _check_length(file: str, meta: Meta, samples: int, datatype: Datatype) -> None:
    annotated = max((item.start + (item.count or 0) for item in meta.annotations), default=0)
    for what, needed in (("an annotation", annotated), ("a capture", meta.captures[-1].start)):
        if needed > samples:
            raise InputError(
                f"{file}: the data holds {samples} samples of {datatype.name}, but {what} needs "
                f"{needed}. The data is cut, or is of another type: pass that with --datatype."
            )


def _spans(meta: Meta, samples: int) -> tuple[list[Span], str | None]:
    """The annotations that mark transmissions, and the label of the recording as a whole.

    An annotation over everything describes the recording, and an unlabeled one with a comment or
    without a length is a remark. Neither may stop the search for bursts.
    """
    ends = [capture.start for capture in meta.captures] + [samples]
    spans, overall = [], []
    for item in meta.annotations:
        length = item.count
        if length is None:
            length = ends[min(bisect_right(ends, item.start), len(ends) - 1)] - item.start
        span = Span(item.start, length, item.label, item.columns)
        if meta.recorder == RECORDER and length:
            spans.append(span)
        elif length >= 0.99 * samples:
            overall += [span] * (item.label is not None)
        elif length and (item.label or (item.count and not item.commented)):
            spans.append(span)
    if len({span.emitter for span in overall}) > 1:
        spans, overall = spans + overall, []  # refused later, if the labels are needed
    spans.sort(key=lambda span: (span.start, span.length))
    return spans, overall[0].emitter if overall else None


def _split_by_frequency(whole: Recording, captures: list[Capture]) -> list[Recording]:
    """A capture without a frequency keeps the one before it."""
    frequency = next((item.frequency for item in captures if item.frequency is not None), None)
    tuned = []
    for capture in captures:
        frequency = frequency if capture.frequency is None else capture.frequency
        tuned.append((capture.start, frequency))
    changes = [next(group) for _, group in groupby(tuned, key=lambda pair: pair[1])]
    edges = [0, *(start for start, _ in changes[1:]), whole.samples]
    marks = [(capture.start, capture.time) for capture in captures if capture.time is not None]
    whole = replace(whole, clock=marks)
    parts = []
    for (_, frequency), first, end in zip(changes, edges, edges[1:], strict=False):
        if first == end:
            continue
        low = bisect_right(marks, first, key=lambda mark: mark[0])
        high = bisect_left(marks, end, key=lambda mark: mark[0])
        part = replace(
            whole,
            center_frequency=frequency,
            start_time=whole.time_at(first),
            clock=[(start - first, time) for start, time in marks[low:high]],
        )
        if end - first < whole.samples:
            part = replace(
                part,
                samples=end - first,
                read=_Part(whole, first, end),
                spans=spans_within(whole.spans, first, end),
                first_sample=first,
                notes=() if first else whole.notes,
            )
        parts.append(part)
    return parts


class _Part:
    """The `read` of a stretch of another recording."""

    def __init__(self, whole: Recording, first: int, end: int) -> None:
        self.read, self.first, self.samples = whole.read, first, end - first

    def __call__(self, start: int, count: int) -> Iq:
        return self.read(self.first + start, min(count, self.samples - start))
