"""The recordings in a folder, and the emitters that its subfolders name."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from emitprint.errors import InputError
from emitprint.recordings import binary, sigmf
from emitprint.recordings.filenames import RAW_DATATYPES, UNTYPED, natural_key, split_name
from emitprint.recordings.formats import READERS, open_file, suffix_of
from emitprint.recordings.labels import label_text, own_labels
from emitprint.recordings.numpy_files import label_files
from emitprint.recordings.recording import ReadOptions, Recording

log = logging.getLogger(__name__)

_KNOWN = frozenset({*READERS, *RAW_DATATYPES, *UNTYPED, sigmf.DATA})
_STRAY_FOLDERS = ("__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN", "System Volume Information")
_STRAY_NAMES = ("readme", "license", "licence", "copying", "notes", "makefile", "sha256", "md5")
_STRAY_SUFFIXES = frozenset(
    ".txt .md .rst .pdf .doc .docx .html .log .csv .tsv .xlsx .xls .ods .json .jsonl .xml .yaml "  # noqa: SIM905
    ".yml .toml .ini .cfg .db .lnk .png .jpg .jpeg .gif .svg .py .ipynb .m .sh .grc .md5 .sha256 "
    ".bak .tmp .model .encoder .onnx .checkpoint .sigmf-collection".split()
)


def list_folder(folder: str, options: ReadOptions) -> list[tuple[str, str | None]]:
    """Each recording file below a folder, in natural order, with its top subfolder's name."""
    unknown: list[str] = []
    try:
        found = list(_walk(folder, None, (), options, unknown))
    except OSError as error:
        raise binary.unreadable(error.filename or folder, error) from error
    if not found:
        seen = f" Files such as {unknown[0]} are of no known format." if unknown else ""
        raise InputError(
            f"{folder}: holds no recordings.{seen} Check the path, or pass --datatype for raw files."
        )
    if unknown:
        log.warning(
            "%s: passed over %d files of no known format, such as %s",
            *(folder, len(unknown), unknown[0]),
        )
    return found


def _walk(
    folder: str, top: str | None, above: tuple[str, ...], options: ReadOptions, unknown: list[str]
) -> Iterator[tuple[str, str | None]]:
    real = os.path.realpath(folder)
    if real in above:  # a link back to a folder that we are in
        return
    above = (*above, real)
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not entry.name.startswith((".", "~$"))]
    entries.sort(key=lambda entry: natural_key(entry.name))
    companions = _companions(entries, above[0])
    for entry in entries:
        suffix = suffix_of(entry.name)
        if entry.is_dir():
            if entry.name not in _STRAY_FOLDERS:
                yield from _walk(entry.path, top or label_text(entry.name), above, options, unknown)
        elif entry.name in companions:
            continue
        elif suffix in _KNOWN:
            yield entry.path, top
        elif suffix in _STRAY_SUFFIXES or entry.name.lower().startswith(_STRAY_NAMES):
            continue
        elif options.datatype is not None and not entry.name.endswith("~"):
            yield entry.path, top
        else:
            unknown.append(entry.name)


def _companions(entries: list[os.DirEntry[str]], root: str) -> set[str]:
    """Files that are read through another one, or that only annotate another one."""
    names = {entry.name for entry in entries}
    companions: set[str] = set()
    for entry in entries:
        stem, suffix = split_name(entry.name)
        if suffix == ".npy":
            companions.update(label_files(entry.name))
        elif suffix == sigmf.META and stem + sigmf.DATA in names:
            companions.add(stem + sigmf.DATA)
            data = Path(sigmf.base_of(entry.path) + sigmf.DATA)
            if data.is_symlink() and _is_listed(data.resolve(), root):
                companions.add(entry.name)
        elif suffix == sigmf.META:
            with suppress(InputError, OSError):  # reported when the file is opened
                companions.add(Path(sigmf.find_data(entry.path, sigmf.read_meta(entry.path))).name)
    return companions


def _is_listed(path: Path, root: str) -> bool:
    return path.is_relative_to(root) and not any(
        part.startswith(".") for part in path.relative_to(root).parts
    )


def open_folder(
    folder: str, options: ReadOptions, labeled: bool, on_error: Callable[[InputError], None]
) -> Iterator[list[Recording]]:
    """The recordings of each file. If `labeled`, subfolders name those that name no emitter."""
    files = list_folder(folder, options)
    subfolders = {name for _, name in files if name is not None}
    used: set[str] = set()
    overruled: set[str] = set()
    for path, name in files:
        try:
            recordings = open_file(path, options)
            if labeled and name is not None:
                own = set().union(*map(own_labels, recordings))
                if name not in own and (clash := own & subfolders):
                    raise InputError(
                        f"{path}: lies in the folder of {name!r}, but is labeled {min(clash)!r} "
                        "inside. Move it, or correct its label."
                    )
                if not own:
                    recordings = [replace(item, emitter=name) for item in recordings]
                elif name not in own:
                    overruled.add(name)
                used |= own or {name}
        except InputError as error:
            on_error(error)
        else:
            yield recordings
    if len(overruled) > 1 and len(used) == 1:
        raise InputError(
            f"{folder}: every file is labeled {used.pop()!r} inside, but the subfolders have other "
            "names. List the files and their emitters in a manifest, or pass each subfolder."
        )
