"""Writing verdicts to files while they pass on their way to the caller."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from itertools import chain, count, groupby
from pathlib import Path

from emitprint.api.inputs import OnError, by_file
from emitprint.api.outputs import PathLike
from emitprint.api.streams import reporting
from emitprint.model.verdict import Verdict
from emitprint.recordings import Recording, Span, write_annotations, write_csv

_COLUMNS = [field.name for field in fields(Verdict)]
_COMMENTED = ["closest", "score", "reason", "runner_up", "snr_db"]


def with_csv(verdicts: Iterable[Verdict], path: PathLike, *, live: bool) -> Iterator[Verdict]:
    """Write the table at the end. Being stopped is how a live stream ends, so that counts too."""
    with tempfile.TemporaryFile("w+") as spool:
        whole = False
        try:
            for verdict in verdicts:
                spool.write(json.dumps([getattr(verdict, name) for name in _COLUMNS]) + "\n")
                yield verdict
            whole = True
        finally:
            if (whole or live) and spool.tell():
                spool.seek(0)
                write_csv(path, _COLUMNS, map(json.loads, spool))


def with_annotations(
    verdicts: Iterable[Verdict],
    folder: PathLike,
    recordings: Sequence[Recording],
    on_error: OnError | None,
) -> Iterator[Verdict]:
    """Write a SigMF pair in `folder` for each recording, as soon as its verdicts are complete."""
    parts = {each[0].file: each for each in by_file(recordings)}
    names = annotation_names(list(parts))
    for file, own in groupby(verdicts, key=lambda verdict: verdict.file):
        spans = []
        for verdict in own:
            spans.append(_span(verdict))
            yield verdict
        with reporting(on_error):
            write_annotations(Path(folder, names[file]), parts[file], spans)


def annotation_names(files: Sequence[str]) -> dict[str, str]:
    """A distinct name for each file: its place below the folder that all share, less its suffix."""
    paths = [Path(os.path.normpath(Path(_flat(file)).absolute())) for file in files]
    shared = os.path.commonpath([path.parent for path in paths] or [Path()])
    names, taken = {}, set()
    for file, path in zip(files, paths, strict=True):
        stem = path.relative_to(shared).with_suffix("").as_posix()
        candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
        names[file] = next(name for name in candidates if name.casefold() not in taken)
        taken.add(names[file].casefold())
    return names


def _flat(file: str) -> str:
    """`archive#member` as one plain name, so that a member's name cannot steer where we write."""
    archive, mark, member = file.partition("#")
    if not mark or Path(file).exists():
        return file
    return f"{Path(archive).with_suffix('')}-" + re.sub(r"[^\w-]", "_", member)


def _span(verdict: Verdict) -> Span:
    values = {name: getattr(verdict, name) for name in _COMMENTED}
    columns = {
        name: f"{value:.4g}" if isinstance(value, float) else value
        for name, value in values.items()
        if value is not None
    }
    return Span(verdict.start, verdict.length, verdict.emitter, columns)
