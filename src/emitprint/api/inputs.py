"""From what a caller passes (paths, arrays, a model or its file) to what the work needs."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, TypeAlias

from emitprint.api.keywords import read_options
from emitprint.api.outputs import PathLike
from emitprint.arrays import Iq
from emitprint.bursts import BurstSet, Framing, collect
from emitprint.errors import InputError
from emitprint.model import Model
from emitprint.progress import meter, track
from emitprint.recordings import Source, open_recordings
from emitprint.recordings.recording import Recording

Sources: TypeAlias = Source | Sequence[Source]
OnError: TypeAlias = Callable[[InputError], None]

_log = logging.getLogger(__name__)


def load_model(model: Model | PathLike) -> Model:
    """The model itself, or the one in this file."""
    return model if isinstance(model, Model) else Model.load(model)


def warn_if_uncalibrated(model: Model, per: str) -> None:
    """Say so when the model cannot vouch for its threshold."""
    if warning := model.calibration_warning(per):
        _log.warning(warning)


def name_of(source: Any) -> str:
    """What to call the input in a message."""
    if isinstance(source, list) and source:
        return name_of(source[0]) + (f" and {len(source) - 1} more" if len(source) > 1 else "")
    return str(source) if isinstance(source, str | os.PathLike) else "the array"


def find_recordings(
    source: Sources,
    keywords: Mapping[str, Any],
    *,
    labeled: bool = False,
    on_error: OnError | None = None,
) -> list[Recording]:
    """All recordings in `source`, unread. Knowing them all is what gives the time left."""
    found = open_recordings(source, read_options(keywords), labeled=labeled, on_error=on_error)
    return list(track(found, "Opening files"))


def by_file(recordings: Sequence[Recording]) -> list[list[Recording]]:
    """The recordings of each file: a file that retunes is one recording for each frequency."""
    files: list[list[Recording]] = []
    for recording in recordings:
        if not files or recording.file != files[-1][-1].file or not recording.first_sample:
            files.append([])
        files[-1].append(recording)
    return files


def tracked(recordings: Sequence[Recording], work: str) -> Iterator[list[Recording]]:
    """`by_file`, with progress shown as samples are read, so that one huge file shows it too."""
    with meter(work, sum(recording.samples for recording in recordings)) as reach:

        def read(recording: Recording, before: int, start: int, count: int) -> Iq:
            reach(before + start)
            return recording.read(start, count)

        before = 0
        for parts in by_file(recordings):
            watched = []
            for part in parts:
                watched.append(replace(part, read=partial(read, part, before)))
                before += part.samples
            yield watched


def find_bursts(
    source: Sources, framing: Framing, keywords: Mapping[str, Any], *, labeled: bool = False
) -> BurstSet:
    """The usable bursts in `source`. With `labeled`, some may still lack an emitter."""
    recordings = find_recordings(source, keywords, labeled=labeled)
    return collect(chain.from_iterable(tracked(recordings, "Reading")), framing)


def split_labeled(bursts: BurstSet, source: Sources) -> tuple[BurstSet, BurstSet]:
    """The bursts that have an emitter, of which there must be some, and those that have none."""
    named = [emitter is not None for emitter in bursts.emitters]
    if not any(named):
        raise InputError(
            f"{name_of(source)}: no usable burst has a label. Put each emitter's files in a "
            "subfolder of its own, or list them in a CSV manifest with `file` and `emitter`."
        )
    return bursts.select(named), bursts.select([not has_name for has_name in named])


def labeled_bursts(source: Sources, framing: Framing, keywords: Mapping[str, Any]) -> BurstSet:
    """The usable bursts in `source` that have an emitter."""
    return only_labeled(find_bursts(source, framing, keywords, labeled=True), source)


def only_labeled(bursts: BurstSet, source: Sources) -> BurstSet:
    """The bursts that have an emitter, with a warning if others do not."""
    labeled, others = split_labeled(bursts, source)
    if others:
        _log.warning("%s: %d bursts have no label, and are left out.", name_of(source), len(others))
    return labeled
