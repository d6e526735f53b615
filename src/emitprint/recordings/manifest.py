"""A CSV manifest: which files, or stretches of them, belong to which emitter."""

import logging
import os
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from emitprint.errors import InputError
from emitprint.recordings import binary
from emitprint.recordings.folder import list_folder
from emitprint.recordings.formats import open_file
from emitprint.recordings.labels import consistent, own_labels, spans_within
from emitprint.recordings.manifest_rows import Row, read_rows
from emitprint.recordings.recording import ReadOptions, Recording, Span

log = logging.getLogger(__name__)

SUFFIXES = (".csv", ".tsv", ".txt")


def rows_by_file(
    path: str, options: ReadOptions, on_error: Callable[[InputError], None]
) -> dict[str, list[Row]]:
    """The rows of each file, in the order that the files first appear. A row may name a folder."""
    try:
        rows = read_rows(path)
    except OSError as error:
        raise binary.unreadable(path, error) from error
    # ".." has to leave the folder that really holds the manifest, not a link to it.
    leaves = Path(path).is_symlink() or any(".." in row.file for row in rows)
    folder = os.path.dirname(os.path.realpath(path) if leaves else path)  # noqa: PTH120
    located: dict[str, list[str]] = {}
    files: dict[str, list[Row]] = {}
    for row in rows:
        if row.file not in located:
            try:
                located[row.file] = _locate(folder, row.file, options)
            except InputError as error:
                on_error(InputError(f"{path}, line {row.line}: {error}"))
                continue
        for file in located[row.file]:
            files.setdefault(file, []).append(row)
    return files


def _locate(folder: str, name: str, options: ReadOptions) -> list[str]:
    path = os.path.normpath(os.path.join(folder, name.replace("\\", "/")))  # noqa: PTH118
    if not path.isascii():
        spellings = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
        path = next(filter(os.path.exists, spellings), path)
    if os.path.isdir(path):  # noqa: PTH112
        return [file for file, _ in list_folder(path, options)]
    return [path]


def open_manifest(
    path: str, options: ReadOptions, labeled: bool, on_error: Callable[[InputError], None]
) -> Iterator[list[Recording]]:
    """The recordings of each listed file, with the manifest's labels, stretches and columns."""
    files = rows_by_file(path, options, on_error)
    emitters = {row.emitter for rows in files.values() for row in rows if row.emitter is not None}
    _refuse_lookalikes(path, emitters if labeled else set())
    blank = []
    for file, rows in files.items():
        try:
            recordings = _apply(open_file(file, options), rows, emitters)
        except InputError as error:
            is_missing = isinstance(error, binary.MissingFileError)
            hint = " A manifest's paths count from its own folder." if is_missing else ""
            on_error(InputError(f"{path}, line {rows[0].line}: {error}{hint}"))
            continue
        if not labeled or any(map(own_labels, recordings)):
            yield recordings
        elif emitters:
            blank += rows
        else:
            raise InputError(
                f"{path}: has no labels. Name each row's radio in an `emitter` column."
            )
    if blank:
        log.warning(
            "%s: %d rows name no emitter and are left out, the first on line %d",
            *(path, len(blank), blank[0].line),
        )


def _refuse_lookalikes(path: str, emitters: set[str]) -> None:
    """Two spellings of one radio would be trained apart."""
    seen: dict[str, str] = {}
    for name in sorted(emitters):
        if (other := seen.setdefault(" ".join(name.casefold().split()), name)) != name:
            raise InputError(
                f"{path}: the emitters {other!r} and {name!r} differ only in case or spacing. "
                "Spell one radio one way, or give two radios distinct names."
            )


def _apply(recordings: list[Recording], rows: list[Row], emitters: set[str]) -> list[Recording]:
    whole = [row for row in rows if row.start is None and row.length is None]
    if not whole:
        return _marked(recordings, rows, emitters)
    file, first = recordings[0].file, whole[0]
    for row in rows:
        if row.emitter != first.emitter:
            raise InputError(
                f"{file}: is labeled both {first.emitter!r} (line {first.line}) and "
                f"{row.emitter!r} (line {row.line}). Keep one, or give each a start and length."
            )
        if row.start is None and row.length is None and row.columns != first.columns:
            raise InputError(
                f"{file}: is listed again on line {row.line} with other values. Keep one."
            )
    return [_named(recording, first, emitters) for recording in recordings]


def _named(recording: Recording, row: Row, emitters: set[str]) -> Recording:
    """A row may rename a file's one label, but not merge several or swap it for another's."""
    columns = {**recording.columns, **row.columns}
    if row.emitter is None:
        return replace(recording, columns=columns)
    own, spans = own_labels(recording), recording.spans
    _refuse_clash(recording.file, row, own if len(own) > 1 else own & emitters)
    if own - {row.emitter}:
        spans = [replace(span, emitter=None) for span in spans]
    return replace(recording, emitter=row.emitter, columns=columns, spans=spans)


def _refuse_clash(file: str, row: Row, own: set[str]) -> None:
    if row.emitter is not None and (others := own - {row.emitter}):
        raise InputError(
            f"{file}: line {row.line} says {row.emitter!r}, but the file itself says "
            f"{min(others)!r}. Correct the row, or leave its emitter blank."
        )


def _own_span(recordings: list[Recording], start: int) -> Span:
    """What the file itself says of the sample at `start`."""
    part = recordings[bisect_right(recordings, start, key=lambda item: item.first_sample) - 1]
    start -= part.first_sample
    index = bisect_right(part.spans, start, key=lambda span: span.start)
    if index and start < (span := part.spans[index - 1]).start + span.length:
        return replace(span, emitter=span.emitter or part.emitter)
    return Span(start, 1, part.emitter)


def _marked(recordings: list[Recording], rows: list[Row], emitters: set[str]) -> list[Recording]:
    """Only the stretches that the rows mark."""
    file, samples = recordings[0].file, recordings[-1].first_sample + recordings[-1].samples
    if recordings[-1].file != file:
        raise InputError(f"{file}: is one of several recordings in its file. Name it in full.")
    spans = []
    for row in rows:
        start = row.start or 0
        length = samples - start if row.length is None else row.length
        if length <= 0 or start + length > samples:
            raise InputError(
                f"{file}: has {samples} samples, but line {row.line} marks {length} from "
                f"{start}. Give start and length in samples, counting from 0."
            )
        own = _own_span(recordings, start)
        _refuse_clash(file, row, emitters & {own.emitter})
        spans.append(
            Span(start, length, row.emitter or own.emitter, {**own.columns, **row.columns})
        )
    spans = consistent(spans, file)
    parts = (
        (item, spans_within(spans, item.first_sample, item.first_sample + item.samples))
        for item in recordings
    )
    return [
        replace(item, spans=inside, row_length=None, emitter=None)
        for item, inside in parts
        if inside
    ]
