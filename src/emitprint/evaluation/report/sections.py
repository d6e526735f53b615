"""The report on one model: what `evaluate --report` and `demo` write."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from emitprint.arrays import Floats
from emitprint.evaluation import sweeps
from emitprint.evaluation.assessment import Evaluation, from_single_recordings
from emitprint.evaluation.metrics import Metrics, verdict_scores
from emitprint.evaluation.report import charts
from emitprint.evaluation.report.canvas import Chart
from emitprint.evaluation.report.page import Headline, Section, Table, percent, write_page
from emitprint.model import Model

_NAMES_LISTED = 12
_NO_CURVES = "There is no curve to draw: this model was not trained over several epochs."


def write_evaluation(
    path: str | os.PathLike[str],
    model: Model,
    evaluation: Evaluation,
    title: str,
    subtitle: str,
    findings: Sequence[str] = (),
) -> None:
    """Write the whole report. `findings` come before the cautions that it works out itself."""
    write_page(
        path,
        title,
        [*model_sections(model, evaluation), _how_it_was_made(model, evaluation)],
        subtitle=subtitle,
        headlines=_headlines(evaluation),
        findings=[*findings, *_findings(model, evaluation)],
    )


def model_sections(model: Model, evaluation: Evaluation) -> list[Section]:
    """Confusion and map, strangers, noise and shots, training curves, and each emitter."""
    sample = evaluation.bursts.select(charts.map_sample(len(evaluation.bursts)))
    # In the units that the gallery measures in: raw features differ wildly in scale and in use.
    metric = model.gallery.exact[0]
    fingerprints = metric.project(model.embed(sample)) * np.sqrt(metric.weights)
    enrolled = set(model.emitters)
    names = [name if name in enrolled else None for name in sample.emitters]
    fingerprint_map = charts.scatter_map(
        fingerprints,
        names,
        f"The fingerprints of {len(sample):,} bursts by true emitter, flattened by t-SNE. "
        "Distances between groups mean little.",
    )
    return [
        Section("Who is taken for whom", [*_confusion(evaluation), fingerprint_map]),
        Section("Scores and strangers", _score_charts(model, evaluation)),
        Section("Noise and labels", [*_snr(model, evaluation), *_shots(fingerprints, names)]),
        Section("Each emitter", _emitter_table(evaluation.metrics)),
        Section("Training", charts.training_curves(model.history) or [_NO_CURVES]),
    ]


def _headlines(evaluation: Evaluation) -> list[Headline]:
    m, units = evaluation.metrics, f"{evaluation.per}s"
    headlines = []
    if m.known:
        headlines += [
            Headline("Accuracy", percent(m.accuracy), f"{m.known:,} {units}"),
            Headline("Macro F1", percent(m.macro_f1), f"{len(m.recall):,} emitters"),
            Headline("Known accepted", percent(m.accept_rate), "at the threshold"),
        ]
    if m.strangers:
        headlines.append(
            Headline("Strangers rejected", percent(m.reject_rate), f"{m.strangers:,} {units}")
        )
    if m.auroc is not None:
        headlines.append(Headline("AUROC", f"{m.auroc:.3f}", f"equal error rate {percent(m.eer)}"))
    return headlines


def _findings(model: Model, evaluation: Evaluation) -> list[str]:
    m = evaluation.metrics
    cautions = {
        "Each emitter comes from a single recording. If the model was trained on the same set-up, "
        "it may have learnt the channel instead of the radio. Test it on another day or in "
        "another place before relying on these figures.": (
            len(m.recall) > 1 and from_single_recordings(evaluation.bursts)
        ),
        f"{evaluation.left_out:,} bursts are left out, because the model was trained on them.": (
            evaluation.left_out
        ),
        "None of these emitters is enrolled, so there is no accuracy to measure.": not m.known,
        "Only one emitter is enrolled, so it is always the closest and accuracy says nothing. "
        "Judge this model by whom it accepts and rejects.": len(m.emitters) == 1,
    }
    texts = [text for text, applies in cautions.items() if applies]
    return [*texts, *filter(None, [model.calibration_warning(evaluation.per)])]


def _confusion(evaluation: Evaluation) -> list[Chart]:
    m = evaluation.metrics
    if not m.known:
        return []
    shown = np.flatnonzero(m.confusion.any(0) | m.confusion.any(1))
    return [
        charts.confusion_matrix(
            m.confusion[np.ix_(shown, shown)],
            [m.emitters[index] for index in shown],
            f"The {evaluation.per}s of enrolled emitters, whether accepted or not.",
        )
    ]


def _score_charts(model: Model, evaluation: Evaluation) -> list[str | Chart]:
    m, enrolled = evaluation.metrics, set(model.emitters)
    scores = verdict_scores(evaluation.verdicts)
    known = np.array([name in enrolled for name in evaluation.truth])
    threshold = model.threshold if evaluation.per == "burst" else model.file_threshold
    histogram = charts.score_histogram(
        scores[known],
        scores[~known],
        threshold,
        "A higher score is more surely the closest emitter. Far outliers join the end bars.",
    )
    if not m.strangers:
        return ["The test holds no strangers, so it cannot show how many are kept out.", histogram]
    if m.reject_rate is None or m.accept_rate is None:
        return [histogram]
    operating = (1 - m.reject_rate, m.accept_rate)
    caption = "What each possible threshold would accept."
    return [histogram, charts.roc_plot(scores[known], scores[~known], operating, caption)]


def _snr(model: Model, evaluation: Evaluation) -> list[Chart]:
    enrolled = set(model.emitters)
    known = evaluation.bursts.select([name in enrolled for name in evaluation.bursts.emitters])
    if not known:
        return []
    results = sweeps.by_snr(model, known)
    series = {
        "accuracy": charts.Series(list(results), [m.accuracy or 0 for m in results.values()]),
        "accepted": charts.Series(list(results), [m.accept_rate or 0 for m in results.values()]),
    }
    caption = (
        f"The same model on {min(len(known), sweeps.SWEEP_BURSTS)} bursts of enrolled emitters, "
        "with white noise added to what they already hold."
    )
    return [charts.line_plot(series, "SNR of the added noise (dB)", "Share of bursts", caption)]


def _shots(fingerprints: Floats, names: list[str | None]) -> list[Chart]:
    known = np.array([name is not None for name in names])
    results = sweeps.by_shots(fingerprints[known], [name for name in names if name is not None])
    if not results:
        return []
    draws = np.array(list(results.values()))
    series = {"accuracy": charts.Series(list(results), draws.mean(1), draws.std(1))}
    caption = (
        "Each emitter is known only by the mean fingerprint of so many test bursts, and the other "
        f"test bursts are named. Mean and deviation of {sweeps.DRAWS} draws; nothing is retrained."
    )
    label = "Labeled bursts for each emitter (shots)"
    return [charts.line_plot(series, label, "Accuracy", caption, log_x=True, size=(5, 3.4))]


def _emitter_table(metrics: Metrics) -> list[Table]:
    rows = [
        [row["emitter"], percent(row["recall"]), row["right"], row["wrong"], row["taken_for"]]
        for row in sorted(metrics.by_emitter(), key=lambda row: row["recall"])
    ]
    header = ["Emitter", "Recall", "Right", "Wrong", "Most often taken for"]
    return [Table(header, rows, "Lowest recall first.")] if rows else []


def _how_it_was_made(model: Model, evaluation: Evaluation) -> Section:
    strangers = sorted(map(str, set(evaluation.truth) - set(model.emitters)))
    test = {
        "verdicts": f"one for each {evaluation.per}",
        "bursts": len(evaluation.bursts),
        "files": len({verdict.file for verdict in evaluation.verdicts}),
        "bursts left out": evaluation.left_out,
        "strangers": strangers or None,
    }
    tables = [_facts("The model", model.describe()), _facts("The test", test)]
    return Section("How it was made", tables)


def _facts(title: str, facts: dict[str, Any]) -> Table:
    rows = [
        [key.replace("_", " "), _listed(value) if isinstance(value, list | tuple | dict) else value]
        for key, value in facts.items()
        if value is not None
    ]
    return Table([title, ""], rows)


def _listed(values: Any) -> str:
    items = [f"{k}: {v}" for k, v in values.items()] if isinstance(values, dict) else list(values)
    more = f" and {len(items) - _NAMES_LISTED:,} more" if len(items) > _NAMES_LISTED else ""
    return ", ".join(map(str, items[:_NAMES_LISTED])) + more
