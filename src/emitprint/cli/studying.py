"""`emitprint study`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emitprint.cli.options import LABELED_HELP, LEARNING, Json, with_options
from emitprint.cli.output import print_record, print_rows, print_text, say

_NAME_HELP = "A shipped study, such as methods, or your own TOML file. A wrong name lists them all."


def _option(flag: str, metavar: str, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text, show_default=False)


@with_options(LEARNING)
def study(
    name: Annotated[str, Argument(metavar="NAME|FILE.toml", help=_NAME_HELP)],
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where results go.")],
    labeled: Annotated[
        Path | None, Argument(metavar="[LABELED]", help=f"{LABELED_HELP} Default: simulated.")
    ] = None,
    tests: Annotated[
        list[Path] | None,
        _option("--test", "PATH", "A labeled test set, instead of a split. May repeat."),
    ] = None,
    unlabeled: Annotated[
        list[Path] | None, _option("--unlabeled", "PATH", "More bursts for the pool. May repeat.")
    ] = None,
    budget: Annotated[
        float, _option("--budget", "FRACTION", "Scale the study's epochs and draws down.")
    ] = 1.0,
    draws: Annotated[int | None, _option("--draws", "N", "How often shots are drawn.")] = None,
    shots: Annotated[
        list[int] | None, _option("--shots", "K", "Labeled bursts per emitter. May repeat.")
    ] = None,
    methods: Annotated[
        list[str] | None,
        _option("--method", "NAME", "Compare this instead of the study's rows. May repeat."),
    ] = None,
    jobs: Annotated[
        int | None, _option("--jobs", "N", "Processes. Default: one for each --device.")
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the time.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Compare methods on the same splits, as the papers' tables do.

    Results are saved cell by cell, so repeating the command resumes it. Use several GPUs with
    --device cuda:0,cuda:1.
    """
    from emitprint.api import studying
    from emitprint.evaluation.study.findings import findings
    from emitprint.evaluation.study.report import PAGE
    from emitprint.evaluation.study.tables import tables

    result = studying.study(
        name,
        labeled,
        output=output,
        tests=tests or (),
        unlabeled=unlabeled or None,
        budget=budget,
        draws=draws,
        shots=shots or (),
        methods=methods or (),
        jobs=jobs,
        dry_run=dry_run,
        **options,
    )
    if dry_run:
        print_record({"estimated_seconds": round(result.estimated_seconds)}, as_json)
        return
    if as_json:
        print_rows((score.record() for score in result.scores), as_json)
    for table in [] if as_json else tables(result):
        print_text(table.caption)
        print_rows((dict(zip(table.header, row, strict=True)) for row in table.rows), as_json)
        print_text()
    for finding in findings(result):
        say(finding)
    say(f"The report is {output / PAGE}.")
