"""One HTML file that needs nothing else to be read: headline figures, findings and sections."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from emitprint.evaluation.report.canvas import Chart
from emitprint.files import atomic_path
from emitprint.progress import printable


@dataclass(frozen=True)
class Headline:
    """A figure in large type."""

    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Table:
    """Rows of text or numbers. A long table scrolls under its header, which may be empty."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and charts, which sit side by side where they fit."""

    title: str
    items: Sequence[str | Table | Chart]


def percent(share: float | None) -> str:
    """A share from 0 to 1 as a percentage."""
    return "-" if share is None else f"{share:.1%}"


def write_page(
    path: str | os.PathLike[str],
    title: str,
    sections: Sequence[Section],
    *,
    subtitle: str = "",
    headlines: Sequence[Headline] = (),
    findings: Sequence[str] = (),
) -> None:
    """Write the page. All text is escaped; `findings` are cautions that no reader should miss."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda item: isinstance(item, Table)
    page = environment.get_template("page.html").render(
        title=title,
        subtitle=subtitle,
        headlines=headlines,
        findings=findings,
        sections=[section for section in sections if section.items],
        version=version("emitprint"),
    )
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _text(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float | np.number):
        return f"{value:,.0f}" if abs(float(value)) >= 1000 else f"{value:.4g}"
    return printable(str(value))
