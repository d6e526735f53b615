"""A study's charts."""

import numpy as np
from matplotlib.ticker import PercentFormatter

from emitprint.evaluation.report.canvas import Chart, canvas
from emitprint.evaluation.report.charts import Series, line_plot
from emitprint.evaluation.study.controls import CONTROLS
from emitprint.evaluation.study.protocol import Condition
from emitprint.evaluation.study.results import StudyResult
from emitprint.evaluation.study.spec import METRICS
from emitprint.progress import printable

_LONGEST_NAME = 40
_MOST_TESTS = 6
"""Only the first tests are drawn. The tables hold them all."""


def plots(result: StudyResult) -> list[Chart]:
    """The rows side by side, and accuracy against shots and against SNR where those vary."""
    study, charts = result.protocol.study, []
    for test in list(result.protocol.tests)[:_MOST_TESTS]:
        charts.append(_bars(result, Condition(test)))
        for snr in (None, *study.snr_db[-1:]) if len(study.shots) > 1 else ():
            by_shots = {shots: (Condition(test, snr), shots) for shots in study.shots}
            label = "Labeled bursts for each emitter (shots)"
            wide = study.shots[-1] >= 10 * study.shots[0]
            charts.append(_lines(result, by_shots, label, f"on {Condition(test, snr)}", wide))
        if len(study.snr_db) > 1:
            by_snr = {snr: (Condition(test, snr), study.shots[-1]) for snr in study.snr_db}
            subject = f"on {test} at {study.shots[-1]} shots"
            charts.append(_lines(result, by_snr, "SNR of the test bursts (dB)", subject, False))
    return charts


def _bars(result: StudyResult, condition: Condition) -> Chart:
    study = result.protocol.study
    shots, metric = study.shots[0], study.metrics[0]
    caption = f"{METRICS[metric]} on {condition} at {shots} shots. Controls are grey."
    with canvas(caption, 5.4, 0.9 + 0.22 * len(study.rows)) as (chart, axes):
        for place, row in enumerate(study.rows):
            if score := result.find(row.name, condition, shots, metric):
                colour = "#b4bbc6" if row in CONTROLS else "#4c8fc4"
                axes.barh(place, score.mean, 0.7, xerr=score.deviation, color=colour)
        if metric == "accuracy":
            axes.axvline(1 / len(result.protocol.enrolled(0)), color="black", ls=":", lw=1)
        names = [printable(row.name)[:_LONGEST_NAME] for row in study.rows]
        axes.set_yticks(range(len(names)), names)
        label = "Accuracy (dotted: chance)" if metric == "accuracy" else METRICS[metric]
        axes.set(xlim=(0, 1), ylim=(len(names) - 0.4, -0.6), xlabel=label, axisbelow=True)
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        axes.grid(axis="x")
    return chart


def _lines(
    result: StudyResult,
    points: dict[int, tuple[Condition, int]] | dict[float, tuple[Condition, int]],
    x_label: str,
    subject: str,
    log_x: bool,
) -> Chart:
    series = {}
    for row in result.protocol.study.rows:
        scores = [result.find(row.name, *point, "accuracy") for point in points.values()]
        means = [score.mean if score else np.nan for score in scores]
        deviations = [(score and score.deviation) or 0.0 for score in scores]
        series[row.name] = Series(list(points), means, deviations)
    caption = f"Accuracy {subject}, with its deviation over the draws."
    return line_plot(series, x_label, "Accuracy", caption, log_x=log_x, size=(5.8, 3.8))
