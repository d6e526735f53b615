"""Writing SigMF: new recordings, and verdicts as annotations of existing ones."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC
from pathlib import Path
from typing import Any

import numpy as np

from emitprint.arrays import Iq
from emitprint.errors import InputError
from emitprint.files import atomic_path
from emitprint.recordings.recording import Recording, Span
from emitprint.recordings.sigmf import DATA, META, read_meta
from emitprint.recordings.sigmf_meta import COLUMNS_KEY, RECORDER, VERDICTS


def write_sigmf(
    path: str | os.PathLike[str],
    chunks: Iterable[Iq],
    *,
    sample_rate: float | None = None,
    center_frequency: float | None = None,
    spans: Iterable[Span] = (),
    description: str = "",
) -> Path:
    """Write samples as cf32_le with an annotation for each span, and return the metadata's path.

    `spans` is read after the last chunk, so a list may be filled while the chunks are made.
    """
    meta_path, data_path = _pair(path)
    if data_path.is_symlink():  # writing through it would change the recording that it points to
        data_path.unlink()
    with atomic_path(meta_path) as meta, atomic_path(data_path) as data:
        _write_samples(data, chunks)
        captures = [_capture(0, center_frequency)]
        _write_meta(meta, "cf32_le", sample_rate, description, captures, map(_annotation, spans))
    return meta_path


def write_annotations(
    path: str | os.PathLike[str], recording: Recording | Sequence[Recording], spans: Iterable[Span]
) -> Path:
    """Write a SigMF pair that shows `spans` on a recording, and return the metadata's path.

    Viewers want the data under the metadata's own name, so it is linked there, or copied as
    cf32_le if its file holds more than the samples. A file that retunes is given as its parts.
    """
    parts = [recording] if isinstance(recording, Recording) else list(recording)
    first = parts[0]
    meta_path, data_path = _pair(path)
    _refuse_to_replace(meta_path, data_path, first)
    captures = [capture for part in parts for capture in _captures(part)]
    annotations = [_annotation(span) | _comment(span) for span in spans]
    with atomic_path(meta_path) as meta:
        data_path.unlink(missing_ok=True)
        linked = _link(data_path, first.plain_file)
        if not linked:
            with atomic_path(data_path) as data:
                _write_samples(data, _all_samples(parts))
        datatype = first.datatype if linked else "cf32_le"
        description = VERDICTS + Path(first.file).name
        _write_meta(meta, datatype, first.sample_rate, description, captures, annotations)
    return meta_path


def _pair(path: str | os.PathLike[str]) -> tuple[Path, Path]:
    base = os.fspath(path).removesuffix(META).removesuffix(DATA).removesuffix(".sigmf")
    return Path(base + META), Path(base + DATA)


def _refuse_to_replace(meta_path: Path, data_path: Path, recording: Recording) -> None:
    """Only earlier verdicts are replaced, and not when they are themselves the input."""
    if not meta_path.exists() and not data_path.exists():
        return
    with suppress(InputError, OSError):
        is_input = _pair(recording.file)[0].resolve() == meta_path.resolve()
        if not is_input and read_meta(str(meta_path)).holds_verdicts:
            return
    raise InputError(f"{meta_path}: would replace a recording. Choose another name for the output.")


def _link(link: Path, target: str | None) -> bool:
    if target is None:
        return False
    try:
        link.symlink_to(os.path.relpath(Path(target).resolve(), link.parent.resolve()))
    except (OSError, ValueError):  # a file system without links, or another drive
        return False
    return True


def _all_samples(parts: list[Recording]) -> Iterable[Iq]:
    """The parts at their places in the file, with zeros for any that were not given."""
    position = 0
    for part in parts:
        for start in range(position, part.first_sample, 1 << 18):
            yield np.zeros(min(1 << 18, part.first_sample - start), np.complex64)
        yield from part.chunks()
        position = part.first_sample + part.samples


def _write_samples(path: Path, chunks: Iterable[Iq]) -> None:
    with path.open("wb") as stream:
        for chunk in chunks:
            stream.write(np.ascontiguousarray(chunk, "<c8").ravel().data)


def _write_meta(
    path: Path,
    datatype: str,
    sample_rate: float | None,
    description: str,
    captures: list[dict[str, Any]],
    annotations: Iterable[dict[str, Any]],
) -> None:
    ordered = sorted(annotations, key=lambda item: item["core:sample_start"])
    head: dict[str, Any] = {
        "core:datatype": datatype,
        "core:version": "1.2.0",
        "core:recorder": RECORDER,
        "core:description": description,
    }
    if sample_rate is not None:
        head["core:sample_rate"] = float(sample_rate)
    if any(COLUMNS_KEY in item for item in ordered):
        head["core:extensions"] = [{"name": RECORDER, "version": "1.0.0", "optional": True}]
    document = {"global": head, "captures": captures, "annotations": ordered}
    path.write_text(json.dumps(document, indent=1) + "\n", encoding="utf-8")


def _capture(start: int, frequency: float | None) -> dict[str, Any]:
    capture: dict[str, Any] = {"core:sample_start": start}
    if frequency is not None:
        capture["core:frequency"] = float(frequency)
    return capture


def _captures(part: Recording) -> Iterable[dict[str, Any]]:
    for start, time in [(0, part.start_time), *part.clock]:
        capture = _capture(part.first_sample + start, part.center_frequency)
        if time is not None and time.tzinfo is not None:
            capture["core:datetime"] = f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"
        yield capture


def _annotation(span: Span) -> dict[str, Any]:
    item: dict[str, Any] = {
        "core:sample_start": int(span.start),
        "core:sample_count": int(span.length),
    }
    if span.emitter is not None:
        item["core:label"] = span.emitter
    if span.columns:
        item[COLUMNS_KEY] = {key: str(value) for key, value in span.columns.items()}
    return item


def _comment(span: Span) -> dict[str, str]:
    """The columns again, where viewers show them."""
    text = ", ".join(f"{key}: {value}" for key, value in span.columns.items())
    return {"core:comment": text} if text else {}
