"""What the ORACLE, Oregon State and POWDER sets say outside of proper SigMF."""

import re
from dataclasses import replace
from pathlib import Path

from emitprint.errors import InputError
from emitprint.recordings.datatypes import Datatype, parse_datatype
from emitprint.recordings.filenames import split_name
from emitprint.recordings.recording import Recording
from emitprint.recordings.sigmf_meta import Meta

_ORACLE = re.compile(r"WiFi_air_X310_(?P<emitter>[^_]+)_(?P<distance>\d+ft)_run(?P<run>\d+)")
_POWDER = re.compile(r"(?P<protocol>[^_]+)_Day_(?P<day>\d+)_.+_s(?P<run>\d+)")
_OREGON_FOLDER = re.compile(
    r"Day[ _]?(?P<day>\d+)|(?P<emitter>Device[ _]?\d+)|RX[ _]?(?P<receiver>\d+)"
    r"|(?P<distance>\d+m)|Location[ _]?(?P<location>\d+)|Config[ _]?(?P<config>\d+)",
    re.IGNORECASE,
)


def true_datatype(file: str, declared: Datatype, meta: Meta, size: int) -> Datatype:
    """ORACLE declares cf32 but holds complex128, as its size over its sample count shows."""
    if not meta.wrapped or declared.name != "cf32_le" or len(meta.annotations) != 1:
        return declared
    count = meta.annotations[0].count
    if count and size == 16 * count:
        return parse_datatype("cf64_le", file)
    if count and size != 8 * count and _ORACLE.fullmatch(split_name(file)[0]):
        raise InputError(
            f"{file}: {size:,} bytes are not the {count:,} samples that this ORACLE recording "
            "declares, so it is cut. Download it again, or pass --datatype cf64_le."
        )
    return declared


def with_labels(recording: Recording, meta: Meta) -> Recording:
    """Add the emitter and the columns that a research set keeps in its names and folders."""
    stem = split_name(recording.file)[0]
    facts: dict[str, str] = {}
    if oracle := _ORACLE.fullmatch(stem):
        facts = oracle.groupdict()
    elif meta.transmitter is not None:
        powder = _POWDER.fullmatch(stem)
        facts = {"emitter": meta.transmitter, **(powder.groupdict() if powder else {})}
    elif meta.wrapped:
        for folder in Path(recording.file).absolute().parts[-4:-1]:
            if match := _OREGON_FOLDER.fullmatch(folder):
                facts |= {key: value for key, value in match.groupdict().items() if value}
    if not facts:
        return recording
    return replace(recording, emitter=facts.pop("emitter", recording.emitter), columns=facts)
