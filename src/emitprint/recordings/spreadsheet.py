"""Writing CSV whose cells stay text in a spreadsheet, and undoing that on reading."""

import csv
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from emitprint.files import atomic_path

_FORMULA = re.compile(r"'*\s*[=+\-@]|'*[\t\r]")


def write_csv(
    path: str | os.PathLike[str], header: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with (
        atomic_path(path) as temporary,
        temporary.open("w", encoding="utf-8", errors="surrogateescape", newline="") as stream,
    ):
        writer = csv.writer(stream)
        writer.writerow(map(_guarded, header))
        writer.writerows(map(_guarded, row) for row in rows)


def _guarded(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` put before it."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def manifest_name(file: str, manifest: str | os.PathLike[str]) -> str:
    """How a manifest at `manifest` names `file`: relative to itself, with forward slashes."""
    path = Path(file)
    return Path(
        os.path.relpath(path.parent.resolve() / path.name, Path(manifest).resolve().parent)
    ).as_posix()
