"""What SDR programs say about a recording in its name."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

RAW_DATATYPES = {
    ".cfile": "cf32",
    ".complex": "cf32",
    ".complex16s": "ci8",
    ".complex16u": "cu8",
    ".complex32s": "ci16",
    ".complex32u": "cu16",
    ".data": "cu8",
    **{
        f".{name}": name
        for name in "cu8 cs8 ci8 sc8 cu16 cs16 ci16 sc16 cs32 ci32 cf32 fc32 cf64 fc64".split()  # noqa: SIM905
    },
}
UNTYPED = frozenset({".iq", ".bin", ".raw", ".dat"})

_RTL_433 = frozenset({".cu8", ".cs8", ".cs16", ".cf32", ".data"})
_GQRX = re.compile(r"gqrx_(\d{8}_\d{6})_(\d+)_(\d+)_fc")
_QUANTITY = re.compile(
    r"(?<![a-z0-9.])(\d+(?:[.,]\d+)?)([kmg]?(?:hz|sps)|[km])(?![a-z0-9])", re.IGNORECASE
)
_TYPE = re.compile(r"(?<![a-z0-9])(c[usi](?:8|16)|cf32|cf64)(_[lb]e)?(?![a-z0-9])", re.IGNORECASE)
_UTC_TIME = re.compile(r"(?<!\d)(\d{8}_\d{6})Z")
_TUNED_WAV = re.compile(r"sdrsharp|hdsdr|sdruno|hackrf|baseband|_(iq|rf)$", re.IGNORECASE)
_PREFIXES = {"k": 1e3, "m": 1e6, "g": 1e9}


@dataclass(frozen=True, slots=True)
class NameFacts:
    """What a name gives; None where it is silent."""

    datatype: str | None = None
    sample_rate: float | None = None
    center_frequency: float | None = None
    start_time: datetime | None = None
    notes: tuple[str, ...] = ()


def split_name(path: str) -> tuple[str, str]:
    """A file's name without its folder and last suffix, and that suffix in lower case.

    This runs for every file, and pathlib would take as long as opening the file does.
    """
    name = path[max(path.rfind("/"), path.rfind("\\")) + 1 :]
    dot = name.rfind(".")
    return (name, "") if dot <= 0 else (name[:dot], name[dot:].lower())


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `run2` before `run10`, the same way on every system."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def name_facts(path: str) -> NameFacts:
    """Read the conventions of gqrx, rtl_433, URH, SDR#, HDSDR, SDR++ and hackrf_transfer.

    A lone number of hertz is as often the rate as the frequency, so it counts only beside a rate
    or in the name that a WAV recorder gives.
    """
    stem, suffix = split_name(path)
    if gqrx := _GQRX.search(stem):
        return NameFacts("cf32", float(gqrx[3]) or None, float(gqrx[2]), _utc(gqrx[1]))
    datatype = RAW_DATATYPES.get(suffix)
    if datatype is None and (written := _TYPE.search(stem)):
        datatype = written[0]
    found: dict[str, set[float]] = {"k": set(), "M": set(), "sps": set(), "hz": set()}
    for number, unit in _QUANTITY.findall(stem):
        kind = unit.lower().lstrip("kmg") or {"K": "k"}.get(unit, unit)
        value = round(float(number.replace(",", ".")) * _PREFIXES.get(unit[0].lower(), 1), 3)
        if kind in found and value:
            found[kind].add(value)
    if suffix not in _RTL_433 and not (found["M"] and (found["k"] or found["sps"])):
        found["k"] = found["M"] = set()
    rates, frequencies = found["sps"] or found["k"], found["M"]
    if rates or (suffix == ".wav" and _TUNED_WAV.search(stem)):
        frequencies = frequencies or found["hz"]
    notes = []
    if len(rates) > 1:
        notes.append("the name gives several sample rates; pass --sample-rate")
    if len(frequencies) > 1:
        notes.append("the name gives several frequencies; pass --center-frequency")
    time = _UTC_TIME.search(stem) if "Z" in stem else None
    return NameFacts(
        datatype,
        min(rates) if len(rates) == 1 else None,
        min(frequencies) if len(frequencies) == 1 else None,
        _utc(time[1]) if time else None,
        tuple(notes),
    )


def _utc(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y%m%d_%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return None
