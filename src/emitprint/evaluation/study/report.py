"""Writing what a study found: tables in three formats, plots and the page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from emitprint.evaluation.assessment import assess
from emitprint.evaluation.report.page import Headline, Section, Table, percent, write_page
from emitprint.evaluation.report.sections import model_sections
from emitprint.evaluation.study.cells import Cell
from emitprint.evaluation.study.controls import CONTROLS
from emitprint.evaluation.study.findings import findings
from emitprint.evaluation.study.plan import is_neural, options_of, pretrains
from emitprint.evaluation.study.plots import plots
from emitprint.evaluation.study.protocol import Protocol
from emitprint.evaluation.study.results import StudyResult
from emitprint.evaluation.study.spec import METRICS, Row
from emitprint.evaluation.study.tables import latex, markdown, tables
from emitprint.files import atomic_path
from emitprint.model import Model
from emitprint.networks import NETWORKS
from emitprint.recordings import write_csv
from emitprint.training.setup import Setup

OUTPUTS = CSV, MARKDOWN, LATEX, PAGE = "results.csv", "results.md", "results.tex", "report.html"

_CONTROLS_EXPLAINED = (
    "Four controls learn from the same shots. Spectrum is a 64-bin log spectrum with shrinkage "
    "LDA, and the random encoder an untrained CSERNet with the same classifier. Received power "
    "and carrier offset each name a burst from that one number. Every row has the same splits and "
    "draws, and one pre-training serves all its cells, so deviations leave out the luck of "
    "pre-training."
)


def write_results(result: StudyResult, cells: Sequence[Cell], folder: Path, name: str) -> None:
    """Write `OUTPUTS`, and each chart under plots/ with the study's `name`."""
    study, made, found = result.protocol.study, tables(result), findings(result)
    records = [score.record() for score in result.scores]
    write_csv(folder / CSV, list(records[0]), [list(record.values()) for record in records])
    method = [_data(result), _rows(study.rows)]
    texts = {MARKDOWN: markdown(study.title, made, found, method), LATEX: latex(made)}
    for file, text in texts.items():
        with atomic_path(folder / file) as temporary:
            temporary.write_text(text, encoding="utf-8")
    charts = plots(result)
    for number, chart in enumerate(charts, 1):
        chart.save(folder / "plots" / f"{name}-{number}.png")
        chart.save(folder / "plots" / f"{name}-{number}.pdf")
    sections = [
        Section("Results", made),
        Section("Plots", charts),
        *_one_model(result.protocol, cells[0]),
        Section("How it was made", [_CONTROLS_EXPLAINED, *method]),
    ]
    write_page(
        folder / PAGE,
        study.title,
        sections,
        subtitle=study.question,
        headlines=_headlines(result),
        findings=found,
    )


def _headlines(result: StudyResult) -> list[Headline]:
    study, condition = result.protocol.study, result.protocol.conditions[0]
    shots, metric, headlines = study.shots[0], study.metrics[0], []
    for kind in ("method", "control"):
        scores = [result.find(row.name, condition, shots, metric) for row in study.rows]
        if own := [score for score in scores if score and score.kind == kind]:
            best = (min if metric == "eer" else max)(own, key=lambda score: score.mean)
            note = f"{METRICS[metric]} on {condition}, {shots} shots"
            headlines.append(Headline(f"Best {kind}: {best.row}", percent(best.mean), note))
    emitters = len(result.protocol.enrolled(0))
    real = "simulated" if result.protocol.source is None else "recorded"
    return [*headlines, Headline("Enrolled emitters", f"{emitters:,}", real)]


def _one_model(protocol: Protocol, cell: Cell) -> list[Section]:
    """The first cell's model on the first test, as `evaluate --report` would show it."""
    if not (cell.model and cell.model.exists()):
        return []
    model = Model.load(cell.model)
    first, *others = model_sections(model, assess(model, protocol.test_sets(cell.row)[0]))
    which = (
        f"This section and the next ones show one model: {cell.row.name} at {cell.shots} shots, in "
        f"the first draw, on {protocol.conditions[0]}."
    )
    return [
        replace(section, title=f"{cell.row.name}: {section.title.lower()}")
        for section in (replace(first, items=[which, *first.items]), *others)
    ]


def _data(result: StudyResult) -> Table:
    protocol, study = result.protocol, result.protocol.study
    facts = {
        "source": protocol.source or f"simulated {study.data.simulate}",
        "bursts to train on": len(protocol.train),
        "further unlabeled bursts": len(protocol.unlabeled),
        **{f"test bursts: {name}": len(test) for name, test in protocol.tests.items()},
        "emitters only in the pool": len(protocol.unseen),
        "strangers in each draw": len(protocol.emitters) - len(protocol.enrolled(0)),
        "window": protocol.train.framing.window,
        "draws": study.draws,
        "seed": str(protocol.seed),
        "budget": result.budget,
    }
    return Table(["The data", ""], [[key, value] for key, value in facts.items() if value])


def _rows(rows: Sequence[Row]) -> Table:
    lines = [
        [
            row.name,
            NETWORKS.label(Setup.of(options_of(row)).network) if is_neural(row) else None,
            row.epochs if pretrains(row) else None,
            row.finetune_epochs,
            ", ".join(f"{key} = {value}" for key, value in row.settings.items()) or None,
        ]
        for row in rows
        if row not in CONTROLS
    ]
    return Table(["Method", "Encoder", "Pre-training epochs", "Fine-tuning epochs", "Set"], lines)
