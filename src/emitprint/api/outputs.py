"""Checks on an output path, made before long work so that none of it is lost."""

import os
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

from emitprint.errors import InputError
from emitprint.recordings import source_files

PathLike: TypeAlias = str | os.PathLike[str]

_PICTURES = ".png", ".pdf", ".svg"


def check_output(path: PathLike | None, *inputs: Any) -> None:
    """Refuse a file that cannot be written, or that reading one of `inputs` would touch."""
    if path is None:
        return
    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder. Give the name of a file to write.")
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path}: is not a regular file. Give the name of a file to write.")
    check_folder(Path(path).resolve().parent, path)
    if Path(path).exists() and any(
        file.exists() and file.samefile(path) for file in _files(inputs)
    ):
        raise InputError(
            f"{path}: is also an input, and would be overwritten. Choose another name."
        )


def check_picture(path: PathLike | None, *inputs: Any) -> None:
    """`check_output` for a plot, whose name gives its format."""
    if path is not None and Path(path).suffix.lower() not in _PICTURES:
        raise InputError(f"{path}: --plot needs a name that ends in {', '.join(_PICTURES)}.")
    check_output(path, *inputs)


def check_folder(folder: PathLike, path: PathLike | None = None) -> None:
    """Refuse a folder in which nothing can be written. It need not exist yet."""
    folder = Path(folder).resolve()
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(
            f"{path or folder}: cannot be written ({error.strerror}). Choose another place."
        ) from error


def _files(inputs: tuple[Any, ...]) -> set[Path]:
    """Inputs that are objects in memory, or None, have no files."""
    listed = [
        item for each in inputs for item in (each if isinstance(each, list | tuple) else [each])
    ]
    paths = [item for item in listed if isinstance(item, str | os.PathLike)]
    return source_files(paths) if paths else set()
