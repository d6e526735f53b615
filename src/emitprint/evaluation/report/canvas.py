"""Matplotlib figures in one style, in which users' names stay plain text."""

import base64
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emitprint.files import atomic_path
from emitprint.progress import printable

_LONGEST_NAME = 24
_STYLE: Any = {
    "text.parse_math": False,  # A name may hold dollar signs.
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.fonttype": "none",  # The browser then draws scripts that Matplotlib's font lacks.
    "svg.hashsalt": "emitprint",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a94a3",
    "grid.color": "#e6eaf0",
    "legend.frameon": False,
    "savefig.dpi": 150,
}


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


@dataclass(frozen=True)
class Chart:
    """A figure and its caption."""

    figure: Figure
    caption: str

    def data_uri(self) -> str:
        """The figure as SVG, for the `src` of an image."""
        svg = io.BytesIO()
        with _style():
            self.figure.savefig(svg, format="svg", metadata={"Date": None})
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figure alone, as PNG, PDF or SVG according to the name."""
        with atomic_path(path) as temporary, _style():
            self.figure.savefig(temporary)


@contextmanager
def canvas(caption: str, width: float = 5.6, height: float = 3.6) -> Iterator[tuple[Chart, Axes]]:
    """Yield a new chart and the axes to draw on. At the default width, in inches, two fit a row."""
    with _style():
        figure = Figure((width, height), layout="constrained")
        yield Chart(figure, caption), figure.add_subplot()


def short(name: str) -> str:
    """A name that fits on a chart. Its end is kept, since serial numbers differ there."""
    name = printable(name)
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"
