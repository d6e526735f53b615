"""Results on stdout, as a table or JSON Lines; messages on stderr."""

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any

import typer

from emitprint import progress
from emitprint.errors import InputError

BAD_INPUT = 2
"""The exit status for unusable input, also when only part of a batch was."""

_ROWS_FOR_WIDTHS = 200

Row = Mapping[str, Any]


def print_rows(
    rows: Iterable[Row], as_json: bool, columns: Sequence[str] | None = None, *, live: bool = False
) -> None:
    """Print rows as they come, in constant memory. A table shows only `columns`; JSON shows all.

    `live` flushes each row and never waits for the next one.
    """
    lines = map(_json_line, rows) if as_json else _table(rows, columns, live)
    for line in lines:
        print_text(line, flush=live)


def print_record(record: Row, as_json: bool) -> None:
    """Print one result: a JSON line, or a line for each key that has a value."""
    if as_json:
        print_text(_json_line(record))
        return
    record = {key: value for key, value in record.items() if value is not None}
    width = max(map(len, record), default=0)
    for key, value in record.items():
        print_text(f"{_cell(key).replace('_', ' '):<{width}}  {_cell(value)}")


def say(message: str) -> None:
    """Tell the user something on stderr, out of the way of the results."""
    progress.clear()
    print(*map(progress.printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


@contextmanager
def batch() -> Iterator[Callable[[InputError], None]]:
    """Yield an `on_error` that reports a bad file and goes on. The exit status then says so."""
    failures = 0

    def on_error(error: InputError) -> None:
        nonlocal failures
        failures += 1
        say(f"error: {error}")

    yield on_error
    if failures:
        raise typer.Exit(BAD_INPUT)


def print_text(line: str = "", flush: bool = False) -> None:
    """Print a line of our own words."""
    if progress.is_first_process():
        progress.clear()
        print(line, flush=flush)


def _json_line(row: Row) -> str:
    return json.dumps(_plain(row), allow_nan=False)


def _plain(value: Any) -> Any:
    """`value` in JSON's own types. JSON has no NaN or infinity, so they become null."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def _table(rows: Iterable[Row], columns: Sequence[str] | None, live: bool) -> Iterator[str]:
    rows = iter(rows)
    first = list(islice(rows, 1 if live else _ROWS_FOR_WIDTHS))
    if not first:
        return
    keys = columns or list(first[0])
    widths = [max(len(key), *(len(_cell(row.get(key))) for row in first)) for key in keys]
    numeric = [any(isinstance(_plain(row.get(k)), int | float) for row in first) for k in keys]
    for row in chain([dict(zip(keys, keys, strict=True))], first, rows):
        cells = [_cell(row.get(key)) for key in keys]
        widths = [max(width, len(cell)) for width, cell in zip(widths, cells, strict=True)]
        yield "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(cells, widths, numeric, strict=True)
        ).rstrip()


def _cell(value: Any) -> str:
    value = _plain(value)
    if value is None or value == []:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, list):
        return ", ".join(map(_cell, value))
    if isinstance(value, dict):
        return ", ".join(f"{_cell(key)}: {_cell(item)}" for key, item in value.items()) or "-"
    return progress.printable(str(value))
