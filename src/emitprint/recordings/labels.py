"""Emitter names, and the checks that each stretch has exactly one."""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import replace

from emitprint.errors import InputError
from emitprint.recordings.recording import Recording, Span


def label_text(value: object) -> str | None:
    """A label as text, or None if it is blank.

    3.0 is "3", and accents are composed, because macOS and spreadsheets spell them differently.
    """
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    elif isinstance(value, float):
        value = "" if value != value else int(value) if value.is_integer() else value
    return unicodedata.normalize("NFC", str(value)).rstrip("\0").strip() or None


def own_labels(recording: Recording) -> set[str]:
    """The emitters that a recording names."""
    names = {span.emitter or recording.emitter for span in recording.spans} or {recording.emitter}
    return {name for name in names if name is not None}


def spans_within(spans: Sequence[Span], first: int, end: int) -> list[Span]:
    """The ordered spans that start in a stretch, counted from its start and cut at its end."""
    low, high = (bisect_left(spans, edge, key=lambda span: span.start) for edge in (first, end))
    return [
        replace(span, start=span.start - first, length=min(span.length, end - span.start))
        for span in spans[low:high]
    ]


def consistent(spans: Iterable[Span], where: str) -> list[Span]:
    """Spans in order and without repeats. Two labels on mostly the same samples are refused."""
    result: list[Span] = []
    open_spans: dict[str | None, Span] = {}
    for span in sorted(spans, key=lambda span: (span.start, span.length)):
        end = span.start + span.length
        for name, other in list(open_spans.items()):
            shared = min(end, other.start + other.length) - span.start
            if shared <= 0:
                del open_spans[name]
            elif name != span.emitter and 2 * shared > min(span.length, other.length):
                raise InputError(
                    f"{where}: the samples from {span.start} are labeled both {name!r} and "
                    f"{span.emitter!r}. Keep one label for each burst."
                )
        if result and (result[-1].start, result[-1].length) == (span.start, span.length):
            continue
        result.append(span)
        last = open_spans.get(span.emitter)
        if span.emitter is not None and (last is None or end > last.start + last.length):
            open_spans[span.emitter] = span
    return result


def labeled_only(recording: Recording) -> Recording | None:
    """A recording cut down to its labeled stretches; None if it has none."""
    if not recording.spans:
        return recording if recording.emitter is not None else None
    spans = recording.spans
    if recording.emitter is None and (missing := sum(span.emitter is None for span in spans)):
        if missing == len(spans):
            return None
        note = f"{missing} of {len(spans)} marked bursts have no label and are left out"
        spans = [span for span in spans if span.emitter is not None]
        recording = replace(recording, spans=spans, row_length=None, notes=(*recording.notes, note))
    if recording.emitter is not None and (others := own_labels(recording) - {recording.emitter}):
        raise InputError(
            f"{recording.file}: is labeled {recording.emitter!r} as a whole, but a burst in it is "
            f"labeled {min(others)!r}. Keep one label for each burst."
        )
    if recording.row_length is not None:
        return recording
    named = (
        replace(span, emitter=recording.emitter) if not span.emitter else span for span in spans
    )
    return replace(recording, spans=consistent(named, recording.file))
