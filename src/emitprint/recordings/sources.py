"""Everything that a user can pass as input, as recordings."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from emitprint.errors import InputError
from emitprint.recordings import manifest, sigmf
from emitprint.recordings.array_layout import Variable, array_recording
from emitprint.recordings.folder import companions, list_folder, open_folder
from emitprint.recordings.formats import open_file, suffix_of, with_options
from emitprint.recordings.labels import labeled_only
from emitprint.recordings.numpy_files import find_labels
from emitprint.recordings.recording import ReadOptions, Recording

Source: TypeAlias = str | os.PathLike[str] | NDArray[Any] | tuple[NDArray[Any], Any]
"""A file, folder or manifest; an array; or an array of bursts with a label for each."""

_NO_OPTIONS = ReadOptions()


def open_recordings(
    sources: Source | Sequence[Source],
    options: ReadOptions = _NO_OPTIONS,
    *,
    labeled: bool = False,
    on_error: Callable[[InputError], None] | None = None,
) -> Iterator[Recording]:
    """Yield the recordings of one source or a list, in order, without reading their samples.

    With `labeled`, subfolders name emitters, and everything yielded has a label. A bad file raises
    `InputError`, unless `on_error` is given: then it gets the error, and the rest go on.
    """
    report = on_error or _raise
    listed = _as_list(sources)
    # A shell's `folder/*` names a recording's other files too.
    passed_over = companions([os.fspath(item) for item in listed if _is_path(item)])
    for index, source in enumerate(listed):
        if _is_path(source) and os.fspath(source) in passed_over:
            continue
        name = f"array {index}" if len(listed) > 1 else "array"
        for recordings in _files(source, name, options, labeled, report):
            try:
                usable = _labeled(recordings) if labeled else recordings
            except InputError as error:
                report(error)
            else:
                yield from usable


def source_files(sources: Source | Sequence[Source]) -> set[Path]:
    """The resolved path of every file that reading `sources` may touch, and no output may be."""
    any_file = ReadOptions(datatype="cu8")
    files: list[str] = []
    for source in _as_list(sources):
        if _is_path(source):
            files.append(path := os.fspath(source))
            with suppress(InputError):  # reported when the source is opened
                if Path(path).is_dir():
                    files += [file for file, _ in list_folder(path, any_file)]
                elif suffix_of(path) in manifest.SUFFIXES:
                    files += manifest.rows_by_file(path, any_file, lambda error: None)
    others = [other for file in files for other in _read_with(file)]
    return {Path(file).resolve() for file in files + others}


def _read_with(file: str) -> list[str]:
    suffix, others = (
        suffix_of(file),
        [file.rpartition("#")[0], file + sigmf.META, file + sigmf.DATA],
    )
    with suppress(InputError, OSError):
        if suffix == ".npy":
            others.append(find_labels(file) or "")
        elif suffix in (sigmf.META, ".json"):
            others.append(sigmf.find_data(file, sigmf.read_meta(file)))
        else:
            others.append(sigmf.find_sidecar(file) or "")
    return list(filter(os.path.isfile, others))


def _raise(error: InputError) -> None:
    raise error


def _as_list(sources: Any) -> list[Source]:
    is_pair = isinstance(sources, tuple) and len(sources) == 2 and not _is_path(sources[0])
    if is_pair or _is_path(sources) or hasattr(sources, "__array__"):
        return [sources]
    listed = list(sources)
    if not listed:
        raise InputError("No input was given. Pass a file, a folder, a manifest or an array.")
    return listed


def _is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike)


def _files(
    source: Source,
    name: str,
    options: ReadOptions,
    labeled: bool,
    report: Callable[[InputError], None],
) -> Iterator[list[Recording]]:
    """The recordings of each file in a source."""
    try:
        if not _is_path(source):
            yield [with_options(_in_memory(source, name), options)]
        elif os.path.isdir(path := os.fspath(source)):  # noqa: PTH112
            yield from open_folder(path, options, labeled, report)
        elif suffix_of(path) in manifest.SUFFIXES:
            yield from manifest.open_manifest(path, options, labeled, report)
        else:
            yield open_file(path, options)
    except InputError as error:
        report(error)


def _in_memory(source: Any, name: str) -> Recording:
    is_pair = isinstance(source, tuple) and len(source) == 2
    try:
        arrays = [Variable.of(np.asarray(item)) for item in (source if is_pair else [source])]
    except ValueError as error:
        raise InputError(
            f"{name}: its rows differ in length. Pass a list of arrays, or of (array, label)."
        ) from error
    return array_recording(name, arrays[0], {"emitter": arrays[1]} if is_pair else None)


def _labeled(recordings: list[Recording]) -> list[Recording]:
    kept = [item for item in map(labeled_only, recordings) if item is not None]
    files = {item.file for item in kept}
    for recording in recordings:
        if recording.file not in files:
            raise InputError(
                f"{recording.file}: has no labels. Give a folder with one subfolder per emitter, "
                "a manifest with `file` and `emitter` columns, SigMF annotations with core:label, "
                "or an array with its labels."
            )
    return kept
