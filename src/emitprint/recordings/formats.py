"""Which reader opens which file."""

import os
from dataclasses import replace
from importlib import import_module

from emitprint.errors import InputError
from emitprint.recordings import binary, plausibility, sigmf
from emitprint.recordings.filenames import split_name
from emitprint.recordings.raw import open_raw
from emitprint.recordings.recording import ReadOptions, Recording

READERS = {
    sigmf.META: ("sigmf", "open_sigmf"),
    ".sigmf": ("sigmf_archive", "open_archive"),
    ".sigmf-collection": ("sigmf_archive", "open_collection"),
    ".wav": ("wav", "open_wav"),
    ".rf64": ("wav", "open_wav"),
    ".npy": ("numpy_files", "open_npy"),
    ".npz": ("numpy_files", "open_npz"),
    ".mat": ("matlab", "open_mat"),
    ".h5": ("hdf5", "open_hdf5"),
    ".hdf5": ("hdf5", "open_hdf5"),
    ".pkl": ("wisig", "open_wisig"),
    ".pickle": ("wisig", "open_wisig"),
}
"""The module and function for each suffix. A module, and its library, loads on first use."""


def suffix_of(path: str) -> str:
    """The suffix that tells a file's format. A compressed SigMF archive counts as `.sigmf`."""
    stem, suffix = split_name(path)
    packed = suffix in (".gz", ".xz", ".bz2", ".zip", ".tar")
    return ".sigmf" if packed and stem.lower().endswith((".sigmf", ".sigmf.tar")) else suffix


def open_file(path: str, options: ReadOptions) -> list[Recording]:
    """The recordings in one file, with the user's options in place of what the file says."""
    try:
        recordings = _read(path, options)
    except OSError as error:
        raise binary.unreadable(error.filename or path, error) from error
    return [with_options(recording, options) for recording in recordings]


def with_options(recording: Recording, options: ReadOptions) -> Recording:
    """Put the user's rate and frequency in place of the recording's."""
    if options.sample_rate is not None:
        recording = replace(recording, sample_rate=options.sample_rate)
    if options.center_frequency is not None:
        recording = replace(recording, center_frequency=options.center_frequency)
    return recording


def _read(path: str, options: ReadOptions) -> list[Recording]:
    if not os.path.isfile(path):  # noqa: PTH113
        return _read_missing(path, options)
    suffix = suffix_of(path)
    if suffix in READERS:
        plausibility.refuse_placeholder(path, plausibility.read_probe(binary.whole_file(path)))
        module, function = READERS[suffix]
        return getattr(import_module(f"{__package__}.{module}"), function)(path, options)
    if suffix in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: is a workbook. Save the manifest as CSV UTF-8.")
    if suffix == ".json":
        return sigmf.open_sigmf(path, options)
    if sidecar := sigmf.find_sidecar(path):
        return sigmf.open_sigmf(sidecar, options, path)
    if suffix == sigmf.DATA and options.datatype is None:
        raise InputError(
            f"{path}: its {sigmf.META} file is missing. Put it in the same folder, or pass "
            "--datatype."
        )
    return open_raw(path, options)


def _read_missing(path: str, options: ReadOptions) -> list[Recording]:
    """A name that is no file may be SigMF's base name, or `archive#member`."""
    if os.path.exists(path):  # noqa: PTH110
        raise InputError(f"{path}: is not a regular file. Give a live stream as `-`, by a pipe.")
    if os.path.isfile(path + sigmf.META):  # noqa: PTH113
        return _read(path + sigmf.META, options)
    archive = path.rpartition("#")[0]
    if os.path.isfile(archive):  # noqa: PTH113
        if members := [item for item in _read(archive, options) if item.file == path]:
            return members
        raise InputError(f"{archive}: holds no recording named {path[len(archive) + 1 :]!r}.")
    raise binary.unreadable(path, FileNotFoundError())
