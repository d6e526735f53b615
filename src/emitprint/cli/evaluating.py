"""`emitprint evaluate`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import READING, Json, Labeled, ModelFile, Per, with_options
from emitprint.cli.output import print_record, print_rows, print_text


@with_options(READING)
def evaluate(
    model: ModelFile,
    labeled: Labeled,
    per: Per = "burst",
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Also write a report with charts.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Measure a model on labeled recordings.

    Emitters that it does not know count as strangers. Bursts that it was trained on are left out.
    """
    from emitprint.api import evaluating

    evaluation = evaluating.evaluate(model, labeled, per=per, report=report, **options)
    if as_json:
        print_record(evaluation.summary(), as_json)
        return
    print_figures(evaluation.summary())
    if rows := evaluation.metrics.by_emitter():
        print_text()
        print_rows(({**row, "recall": f"{row['recall']:.1%}"} for row in rows), as_json)


def print_figures(summary: dict[str, Any]) -> None:
    """The single figures of an evaluation, with shares in percent."""
    figures = {
        key: f"{value:.1%}" if isinstance(value, float) and key != "auroc" else value
        for key, value in summary.items()
        if not isinstance(value, list | dict)
    }
    print_record(figures, as_json=False)
