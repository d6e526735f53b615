"""SigMF metadata, as the specification has it and as real writers bend it."""

import json
import math
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from emitprint.errors import InputError
from emitprint.recordings.binary import Extent
from emitprint.recordings.labels import label_text

MAX_BYTES = 1 << 29
RECORDER = "emitprint"
VERDICTS = "Verdicts of emitprint on "
COLUMNS_KEY = "emitprint:columns"


@dataclass(frozen=True, slots=True)
class Capture:
    """The receiver's state from a sample on."""

    start: int
    header_bytes: int = 0
    frequency: float | None = None
    time: datetime | None = None


@dataclass(frozen=True, slots=True)
class Annotation:
    """A marked stretch. Without a count it runs to the end of its capture."""

    start: int
    count: int | None
    label: str | None
    commented: bool
    columns: dict[str, str]


@dataclass(frozen=True)
class Meta:
    """The fields that we use, with every index counted from the data's first sample."""

    datatype: str | None
    sample_rate: float | None
    channels: int
    trailing_bytes: int
    dataset: str | None
    recorder: str | None
    holds_verdicts: bool
    captures: list[Capture]
    annotations: list[Annotation]
    wrapped: bool
    """Whether it came inside `_metadata`, as in the ORACLE and Oregon State sets."""
    transmitter: str | None
    """POWDER's name for the sender."""
    notes: tuple[str, ...]


def read_meta(source: Extent, file: str) -> Meta:
    """Read and check a metadata file."""
    return _parse(read_json(source, file), file)


def read_json(source: Extent, file: str) -> Any:
    """Parse a file of JSON. A key with two values is a contradiction."""
    if source.size > MAX_BYTES:
        raise InputError(f"{file}: metadata is limited to {MAX_BYTES >> 20} MiB. Split it.")
    with source.open() as stream:
        content = stream.read(source.size)
    try:
        return json.loads(content, object_pairs_hook=_unique)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: is cut or is not valid JSON ({error}). Repair it.") from error


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result = dict(pairs)
    if len(result) < len(pairs):
        for key, value in pairs:
            if result[key] != value:
                raise ValueError(f"{key} is given twice")
    return result


def _parse(document: Any, file: str) -> Meta:
    wrapped = isinstance(document, dict) and "_metadata" in document
    body = document["_metadata"] if wrapped else document
    if not isinstance(body, dict) or not isinstance(body.get("global"), dict):
        raise InputError(f'{file}: is not SigMF metadata, which needs a "global" object.')
    head = _Fields(body["global"], file)
    captures, annotations = (_objects(body, key, file) for key in ("captures", "annotations"))
    offset = head.count("core:offset") or 0
    # The specification counts from the offset, but many writers count from the file's start.
    if any(0 <= (item.count("core:sample_start") or 0) < offset for item in annotations):
        annotation_offset = 0
    else:
        annotation_offset = offset
    starts = [item.count("core:sample_start") or 0 for item in captures]
    shift = offset if min(starts, default=0) >= offset else 0
    if shift and not annotation_offset:
        raise InputError(
            f"{file}: an annotation starts before core:offset ({offset}), the first sample that "
            "the data holds. Correct its core:sample_start."
        )
    notes: set[str] = set()
    parsed = [
        Capture(
            start - shift,
            item.count("core:header_bytes") or 0,
            item.number("core:frequency", "core:center_frequency", "frequency"),
            item.time(notes),
        )
        for start, item in zip(starts, captures, strict=True)
    ]
    rate = head.number("core:sample_rate")
    if rate is not None and rate <= 0:
        raise head.invalid("core:sample_rate", "a number above zero")
    channels = head.count("core:num_channels")
    transmitters = {item.transmitter() for item in annotations}
    return Meta(
        datatype=head.text("core:datatype"),
        sample_rate=rate,
        channels=1 if channels is None else channels,
        trailing_bytes=head.count("core:trailing_bytes") or 0,
        dataset=head.text("core:dataset"),
        recorder=head.text("core:recorder"),
        holds_verdicts=str(head.values.get("core:description")).startswith(VERDICTS),
        captures=sorted(parsed, key=lambda capture: capture.start) or [Capture(0)],
        annotations=[_annotation(item, annotation_offset) for item in annotations],
        wrapped=wrapped,
        transmitter=transmitters.pop() if len(transmitters) == 1 else None,
        notes=tuple(notes),
    )


class _Fields:
    """One JSON object, whose numbers may be written as strings."""

    def __init__(self, values: dict[str, Any], file: str) -> None:
        self.values, self.file = values, file

    def invalid(self, key: str, wanted: str) -> InputError:
        shown = json.dumps(self.values[key])[:40]
        return InputError(f"{self.file}: {key} is {shown}, but must be {wanted}. Correct it.")

    def number(self, *keys: str) -> float | None:
        for key in keys:
            if (value := self.values.get(key)) is not None:
                try:
                    if not isinstance(value, bool) and math.isfinite(number := float(value)):
                        return number
                except (TypeError, ValueError, OverflowError):
                    pass
                raise self.invalid(key, "a number")
        return None

    def count(self, key: str) -> int | None:
        value = self.values.get(key)
        if value is None or (type(value) is int and value >= 0):
            return value
        number = self.number(key) or 0.0
        if number < 0 or not number.is_integer():
            raise self.invalid(key, "a whole number, 0 or more")
        return int(number)

    def text(self, key: str) -> str | None:
        value = self.values.get(key)
        if isinstance(value, dict | list):
            raise self.invalid(key, "text")
        return None if value is None else label_text(value)

    def time(self, notes: set[str]) -> datetime | None:
        if (text := self.text("core:datetime")) is None:
            return None
        try:
            time = datetime.fromisoformat(text)
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            notes.add("core:datetime is not an ISO 8601 time, and is ignored")
            return None

    def transmitter(self) -> str | None:
        sender = self.values.get("transmitter")
        return _Fields(sender, self.file).text("core:location") if type(sender) is dict else None


def _objects(body: dict[str, Any], key: str, file: str) -> list[_Fields]:
    items = body.get(key) or []
    items = [items] if isinstance(items, dict) else items
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise InputError(f'{file}: "{key}" must be a list of objects. Correct it.')
    return [_Fields(item, file) for item in items]


def _annotation(item: _Fields, offset: int) -> Annotation:
    columns = item.values.get(COLUMNS_KEY, {})
    if not isinstance(columns, dict):
        raise item.invalid(COLUMNS_KEY, "an object")
    return Annotation(
        (item.count("core:sample_start") or 0) - offset,
        item.count("core:sample_count"),
        item.text("core:label") or item.transmitter(),
        "core:comment" in item.values,
        {key: str(value) for key, value in columns.items()},
    )
