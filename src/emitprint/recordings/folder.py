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

_KNOWN = frozenset({*READERS, *RAW_DATATYPES, *UNTYPED, sigmf.DATA}) - {".sigmf-collection"}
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
            f"{folder}: holds no recordings.{seen} Check the path, or pass --datatype if they "
            "are raw samples."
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
    passed_over = companions([entry.path for entry in entries])
    for entry in entries:
        suffix = suffix_of(entry.name)
        if entry.is_dir():
            if entry.name not in _STRAY_FOLDERS:
                yield from _walk(entry.path, top or label_text(entry.name), above, options, unknown)
        elif entry.path in passed_over or (suffix == sigmf.META and _is_view(entry.path, above[0])):
            continue
        elif suffix in _KNOWN:
            yield entry.path, top
        elif suffix in _STRAY_SUFFIXES or entry.name.lower().startswith(_STRAY_NAMES):
            continue
        elif options.datatype is not None and not entry.name.endswith("~"):
            yield entry.path, top
        else:
            unknown.append(entry.name)


def companions(paths: list[str]) -> set[str]:
    """The files that are read through another of these, such as labels and SigMF data."""
    given = set(paths)
    found: set[str] = set()
    for path in paths:
        stem, suffix = split_name(path)
        folder = path[: len(path) - len(stem + suffix)]
        if suffix == ".npy":
            found.update(folder + name for name in label_files(stem + suffix))
        elif suffix == sigmf.META and folder + stem + sigmf.DATA in given:
            found.add(folder + stem + sigmf.DATA)
        elif suffix == sigmf.META:
            with suppress(InputError, OSError):  # reported when the file is opened
                found.add(folder + Path(sigmf.find_data(path, sigmf.read_meta(path))).name)
        elif suffix in UNTYPED:
            found.add(folder + stem + ".json")
    return found


def _is_view(meta: str, root: str) -> bool:
    """Whether these are verdicts, whose data is a link to a recording in the same tree."""
    data = Path(sigmf.base_of(meta) + sigmf.DATA)
    with suppress(InputError, OSError):
        return (
            data.is_symlink()
            and data.resolve().is_relative_to(root)
            and sigmf.read_meta(meta).holds_verdicts
        )
    return False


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
    if overruled and (used & subfolders or (len(used) == 1 and len(overruled) > 1)):
        raise InputError(
            f"{folder}: the files in {min(overruled)!r} carry labels such as "
            f"{min(used - subfolders)!r}, so it is unclear whether those or the subfolders name "
            "the emitters. List the files and their emitters in a manifest."
        )
