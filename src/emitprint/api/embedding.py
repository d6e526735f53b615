"""`embed`: the fingerprints themselves, for the user's own analysis."""

import logging
import zipfile
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from emitprint.api.inputs import OnError, Sources, find_recordings, load_model
from emitprint.api.keywords import ReadKeywords, check_keywords
from emitprint.api.outputs import PathLike, check_output
from emitprint.api.streams import batched, recorded_bursts
from emitprint.arrays import Floats, Ints
from emitprint.errors import InputError
from emitprint.files import atomic_path
from emitprint.model import Model

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Fingerprints:
    """A row for each usable burst, in input order. The `.npz` file holds the same arrays."""

    embeddings: Floats
    file: NDArray[np.str_]
    start: Ints
    length: Ints
    emitter: NDArray[np.str_]
    """The label that the input gives the burst, or an empty string."""

    def save(self, path: PathLike) -> None:
        """Write what `numpy.load` reads. (`numpy.savez` cannot name an array "file".)"""
        with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
            for name, array in vars(self).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def embed(
    model: Model | PathLike,
    source: Sources,
    output: PathLike | None = None,
    *,
    on_error: OnError | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Fingerprints:
    """The fingerprint of each burst. With `on_error`, a bad file is passed to it and skipped."""
    check_keywords(keywords, ReadKeywords)
    check_output(output, model, source)
    model = load_model(model)
    recordings = find_recordings(source, keywords, on_error=on_error)
    bursts = recorded_bursts(recordings, model.framing, "Embedding", on_error)
    blocks, facts, flawed = [], [], 0
    for batch in batched(bursts):
        usable = [burst for burst in batch if burst.flaw is None]
        flawed += len(batch) - len(usable)
        blocks.append(np.asarray(model.embed(usable), np.float32))
        facts += [(b.file, b.start, b.length, b.emitter or "") for b in usable]
    if flawed:
        _log.warning("%d unusable bursts have no row. `file` and `start` say which do.", flawed)
    if not facts:
        raise InputError("No file holds a usable burst, so there is nothing to embed.")
    fingerprints = Fingerprints(np.concatenate(blocks), *map(np.array, zip(*facts, strict=True)))
    if output is not None:
        fingerprints.save(output)
    return fingerprints
