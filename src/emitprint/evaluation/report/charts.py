"""The charts of the reports, each from plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike, NDArray

from emitprint.arrays import Floats, Ints
from emitprint.evaluation.metrics import roc_curve
from emitprint.evaluation.report.canvas import Chart, canvas, short

MAP_POINTS = 1500
"""t-SNE gets at most this many points, which keeps it to seconds."""

_COLOURS = [c for i, c in enumerate(matplotlib.color_sequences["tab10"]) if i != 7]  # no grey
_MARKERS = "os^DvP"
_GREY = "#7f8894"
_FEW_POINTS = 12
_FEW_NAMES = 18
_AXIS_NAMES = 75
_LETTER_SHARE = (0.007, 0.018)
"""The width and height of a letter, as shares of a large map."""


@dataclass(frozen=True)
class Series:
    """One line. `x` may hold names instead of numbers; `error` is drawn above and below `y`."""

    x: Sequence[Any]
    y: ArrayLike
    error: ArrayLike | None = None


def line_plot(
    series: Mapping[str, Series],
    x_label: str,
    y_label: str,
    caption: str,
    *,
    shares: bool = True,
    log_x: bool = False,
    size: tuple[float, float] = (5.6, 3.4),
) -> Chart:
    """Named lines. With `shares`, `y` runs from 0 to 1 and is shown in percent."""
    with canvas(caption, *size) as (chart, axes):
        lines, ticks = [], {}
        for index, line in enumerate(series.values()):
            x = [short(value) if isinstance(value, str) else value for value in line.x]
            colour, marker = _look(index)
            marker = marker if len(x) <= _FEW_POINTS else ""
            lines.append(axes.errorbar(x, line.y, line.error, c=colour, marker=marker, ms=4))
            ticks.update(dict.fromkeys(x))
        if any(isinstance(tick, str) for tick in ticks):
            axes.set_xticks(list(ticks), list(ticks), rotation=30, ha="right")
        elif log_x or len(ticks) <= _FEW_POINTS:
            axes.set_xscale("log" if log_x else "linear")
            axes.set_xticks(list(ticks), [f"{tick:g}" for tick in ticks])
            axes.minorticks_off()
        if shares:
            axes.set_ylim(-0.02, 1.02)
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid()
        if len(series) > 1:
            _legend(axes, lines, list(series))
    return chart


def training_curves(history: Mapping[str, Sequence[float]]) -> list[Chart]:
    """A small chart for each quantity that training recorded."""
    return [
        line_plot(
            {name: Series(range(1, len(values) + 1), values)},
            "Epoch",
            "",
            name.replace("_", " ").capitalize(),
            shares=False,
            size=(3.6, 2.3),
        )
        for name, values in history.items()
        if len(values) > 1
    ]


def confusion_matrix(counts: Ints, names: Sequence[str], caption: str) -> Chart:
    """Shade each cell by its share of the row. With many names, only some label the axes."""
    step = -(-len(names) // _AXIS_NAMES)
    shown = range(0, len(names), step)
    labels = [short(names[index]) for index in shown]
    longest = max(map(len, labels))
    margin, crowded = 0.5 + 0.07 * longest, longest * len(labels) > 32
    side = min(2.3 + 0.15 * len(names), 4.0 if len(names) <= _FEW_NAMES else 9.0)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    if step > 1:
        caption += f" One name in {step} is shown."
    with canvas(caption, side + margin, side + (margin if crowded else 0.6)) as (chart, axes):
        # The square root keeps a rare mistake visible beside a full diagonal.
        norm = matplotlib.colors.PowerNorm(0.5, 0, 1)
        image = axes.imshow(shares, cmap="Blues", norm=norm, interpolation="none")
        size = 9 if len(names) <= _FEW_NAMES else 7
        axes.set_xticks(shown, labels, rotation=90 if crowded else 0, size=size)
        axes.set_yticks(shown, labels, size=size)
        axes.set(xlabel="Closest emitter", ylabel="True emitter")
        axes.spines[:].set_visible(True)
        if len(names) > _FEW_NAMES:
            chart.figure.colorbar(image, shrink=0.4, format=PercentFormatter(1, decimals=0))
            return chart
        for row, column in zip(*np.nonzero(counts), strict=True):
            axes.text(
                column,
                row,
                str(counts[row, column]),
                ha="center",
                va="center",
                size=9 if len(names) <= 8 else 6.5,
                color="white" if shares[row, column] > 0.35 else "black",
            )
    return chart


def map_sample(count: int, seed: int = 0) -> Ints:
    """Which of `count` points a map shows, for callers who would rather embed only those."""
    return np.sort(np.random.default_rng(seed).permutation(count)[:MAP_POINTS])


def scatter_map(
    features: Floats,
    labels: Sequence[str | None],
    caption: str,
    *,
    unnamed: str = "stranger",
    seed: int = 0,
) -> Chart:
    """A t-SNE map of fingerprints. Points labeled None are grey crosses, called `unnamed`."""
    chosen = map_sample(len(labels), seed)
    points = _flatten(np.asarray(features)[chosen], seed)
    owners = np.array([labels[index] for index in chosen], object)
    names = sorted({name for name in owners if name is not None})
    few = len(names) <= _FEW_NAMES
    with canvas(caption, *((5.4, 4.2) if few else (11, 8))) as (chart, axes):
        legend = []
        for index, name in enumerate(names):
            colour, marker = _look(index)
            x, y = points[owners == name].T
            dots = axes.scatter(x, y, s=12, color=colour, marker=marker, lw=0, alpha=0.8)
            legend += [(dots, name)] if few else []
        if not few:
            _name_groups(axes, points, owners, names)
        x, y = points[[name is None for name in owners]].T
        if len(x):
            legend.append((axes.scatter(x, y, s=14, color=_GREY, marker="x", lw=0.8), unnamed))
        if legend:
            _legend(axes, *zip(*legend, strict=True))
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    return chart


def score_histogram(
    known: Floats, strangers: Floats, threshold: float | None, caption: str
) -> Chart:
    """Each group's scores, as shares of the group. Far outliers join the end bars."""
    groups = {"enrolled emitters": (known, _COLOURS[0]), "strangers": (strangers, _COLOURS[1])}
    line = [threshold] if threshold is not None and np.isfinite(threshold) else []
    finite = [scores[np.isfinite(scores)] for scores in (known, strangers)]
    reach = [end for scores in finite if len(scores) for end in np.percentile(scores, [2, 99.5])]
    edges = np.histogram_bin_edges([*reach, *line], 50)
    with canvas(caption) as (chart, axes):
        for name, (scores, colour) in groups.items():
            if len(scores):
                heights = np.histogram(np.clip(scores, edges[0], edges[-1]), edges)[0] / len(scores)
                axes.stairs(heights, edges, fill=True, alpha=0.65, color=colour, label=name)
        for value in line:
            axes.axvline(value, color="black", ls="--", lw=1, label="threshold")
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlabel="Score", ylabel="Share of the group")
        chart.figure.legend(loc="outside upper center", ncols=3)
    return chart


def roc_plot(
    known: Floats, strangers: Floats, operating: tuple[float, float] | None, caption: str
) -> Chart:
    """The ROC curve, with a dot at `operating`: the strangers and the known that are accepted."""
    with canvas(caption, 4.2) as (chart, axes):
        axes.plot([0, 1], [0, 1], color=_GREY, ls=":", lw=1, label="chance")
        axes.plot(*roc_curve(known, strangers), color=_COLOURS[0])
        if operating:
            axes.plot(*operating, "o", color="black", label="at the threshold")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.set(xlabel="Strangers accepted", ylabel="Enrolled emitters accepted")
        axes.grid()
        axes.legend(loc="lower right")
    return chart


def _look(index: int) -> tuple[Any, str]:
    """A colour and a marker, which together tell 54 groups apart."""
    turn, colour = divmod(index, len(_COLOURS))
    return _COLOURS[colour], _MARKERS[turn % len(_MARKERS)]


def _legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = axes.legend(handles, ["."] * len(names), loc="upper left", bbox_to_anchor=(1, 1))
    # Set afterwards, because Matplotlib drops an entry whose name starts with an underscore.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=short(name), size=9 if len(names) <= _FEW_POINTS else 7.5)


def _name_groups(axes: Axes, points: Floats, owners: NDArray[Any], names: list[str]) -> None:
    """Write each name by its group, unless it would cover another name."""
    letter, line = np.ptp(points, axis=0) * _LETTER_SHARE
    written: list[tuple[float, float, float]] = []
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    for name in names:
        x, y = np.median(points[owners == name], axis=0)
        reach = letter * (len(short(name)) + 1) / 2
        if all(abs(x - u) > reach + other or abs(y - v) > line for u, v, other in written):
            written.append((x, y, reach))
            axes.text(x, y + line / 2, short(name), ha="center", size=6.5, bbox=backing)


def _flatten(features: Floats, seed: int) -> Floats:
    """Two coordinates for each row."""
    from sklearn.manifold import TSNE

    features = np.pad(np.nan_to_num(features), [(0, 0), (0, max(0, 2 - features.shape[1]))])
    if len(np.unique(features, axis=0)) < 5:  # Too few for t-SNE to find neighbours.
        return features[:, :2]
    perplexity = min(30, (len(features) - 1) / 3)
    return TSNE(perplexity=perplexity, max_iter=500, random_state=seed).fit_transform(features)
