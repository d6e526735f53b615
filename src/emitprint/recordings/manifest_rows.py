"""The rows of a manifest, as people type them and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from emitprint.errors import InputError
from emitprint.recordings.labels import label_text
from emitprint.recordings.spreadsheet import unguarded

MAX_BYTES = 1 << 29
_HEADER_LINES = 50
_WHOLE_NUMBER = re.compile(r"\+?([0-9]{1,18})(?:[.,]0{1,2})?")
_EXPONENT = re.compile(r"[0-9](?:\.[0-9]{1,20})?[eE]\+?[0-9]{1,2}")
_ROUNDED = re.compile(r"[1-9]\.[0-9]{2}E\+?0?[3-9]|.*E\+?[1-9][0-9]")
"""What a spreadsheet makes of a number in its scientific format, or of a very large one."""
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([,.' \xa0\u202f])[0-9]{3}(?:\1[0-9]{3}){0,4}")


@dataclass(frozen=True, slots=True)
class Row:
    """One row. Without `start` and `length` it stands for the whole file."""

    line: int
    file: str
    emitter: str | None
    start: int | None
    length: int | None
    columns: dict[str, str]


def read_rows(path: str) -> list[Row]:
    """Every row below the header that is not blank."""
    if Path(path).stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: a manifest is limited to {MAX_BYTES >> 20} MiB. Split it.")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: is not UTF-8 text. Save it as CSV UTF-8.") from error
    lines = io.StringIO(text).readlines()
    skipped, delimiter, header = _find_header(path, lines)
    rows = list(_rows(path, lines, skipped, delimiter, header))
    if not rows:
        raise InputError(f"{path}: lists no files. Add a row for each recording.")
    return rows


def _find_header(path: str, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first line with a `file` cell, which also shows the delimiter."""
    for number, line in enumerate(lines[:_HEADER_LINES], 1):
        readings = [(delimiter, _names(line, delimiter)) for delimiter in ",;\t|"]
        if readings := [reading for reading in readings if "file" in reading[1]]:
            delimiter, header = max(readings, key=lambda reading: len(reading[1]))
            for name in filter(None, header):
                if header.count(name) > 1:
                    raise InputError(f"{path}: has two columns named {name!r}. Rename one.")
            return number, delimiter, header
    raise InputError(
        f"{path}: has no `file` column. A manifest starts with a header such as `file,emitter`."
    )


def _names(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
    return [unguarded(cell).strip().lower() for cell in cells]


def _rows(
    path: str, lines: list[str], skipped: int, delimiter: str, header: list[str]
) -> Iterator[Row]:
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            if row := _row(
                path, line, delimiter, header, [unguarded(cell.strip()) for cell in cells]
            ):
                yield row
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: is not valid CSV ({error}).") from error


def _row(path: str, line: int, delimiter: str, header: list[str], cells: list[str]) -> Row | None:
    values = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
    where = f"{path}, line {line}"
    if any(cells[len(header) :]):
        raise InputError(
            f"{where}: has more cells than the header. Put quotes around a cell that holds the "
            "delimiter."
        )
    if not values or all(name == cell.lower() for name, cell in values.items()):
        return None  # blank, or the header again where two manifests were joined
    if "file" not in values:
        raise InputError(f"{where}: names no file. Fill in the `file` cell, or delete the row.")
    if "\n" in values["file"] + values.get("emitter", "") or "\0" in values["file"]:
        raise InputError(f"{where}: a name runs over several lines. Close its quotes.")
    return Row(
        line,
        values.pop("file"),
        label_text(values.pop("emitter", "")),
        _count(where, "start", values.pop("start", None), delimiter),
        _count(where, "length", values.pop("length", None), delimiter),
        values,
    )


def _count(where: str, name: str, cell: str | None, delimiter: str) -> int | None:
    """A number of samples. `1.500` may be seconds and `1.23E+05` rounded, so both are refused."""
    if cell is None:
        return None
    if plain := _WHOLE_NUMBER.fullmatch(cell):
        return int(plain[1])
    if _EXPONENT.fullmatch(cell) and not _ROUNDED.fullmatch(cell):
        number = Decimal(cell)
        if number == int(number):
            return int(number)
    grouped = _GROUPED.fullmatch(cell)
    decimal_marks = "." if delimiter == "," else ".,"
    if grouped and not (grouped[1] in decimal_marks and cell.count(grouped[1]) == 1):
        return int(cell.replace(grouped[1], ""))
    raise InputError(
        f"{where}: {name} is {cell[:40]!r}. Write it as a whole number of samples, in plain digits."
    )
