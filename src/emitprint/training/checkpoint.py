"""The saved state of an unfinished run: a folder with one file for each stage."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from emitprint.arrays import Tensors
from emitprint.errors import InputError
from emitprint.model.container import read_container, write_container

logger = logging.getLogger(__name__)

_KIND = "checkpoint"


def save(folder: Path, stage: str, run: str, progress: dict[str, Any], state: Tensors) -> None:
    """Keep how far the run has come. `run` is a hash of all that decides its result."""
    write_container(folder / f"{stage}.{_KIND}", _KIND, {"run": run, "progress": progress}, state)


def load(folder: Path, stage: str, run: str) -> tuple[dict[str, Any], Tensors] | None:
    """What `save` kept of this very run, if anything."""
    path = folder / f"{stage}.{_KIND}"
    if not path.exists():
        return None
    try:
        meta, state = read_container(path, _KIND)
    except InputError:
        logger.warning("%s: is damaged, so training starts from the beginning.", path)
        return None
    if meta["run"] != run:
        logger.warning(
            "%s: was made with other data or settings, so training starts from the beginning.", path
        )
        return None
    return meta["progress"], state


def discard(folder: Path) -> None:
    """Remove a run's checkpoints, and nothing else, once its result is safely written."""
    for pattern in (f"*.{_KIND}", f".*.partial.{_KIND}"):
        for path in folder.glob(pattern):
            path.unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
