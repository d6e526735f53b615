"""A study's tables, for the page and as Markdown and LaTeX."""

import re
from collections.abc import Sequence

from emitprint.evaluation.report.page import Table
from emitprint.evaluation.study.controls import CONTROLS
from emitprint.evaluation.study.protocol import Condition
from emitprint.evaluation.study.results import Score, StudyResult, published_name
from emitprint.evaluation.study.spec import METRICS
from emitprint.progress import printable

Column = tuple[Condition, int, str]

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


def tables(result: StudyResult) -> list[Table]:
    """Columns are whichever varies first of shots, tests and metrics; the rest make tables."""
    study, conditions = result.protocol.study, result.protocol.conditions
    first, made = study.shots[0], []
    if len(study.shots) > 1:
        for metric in study.metrics:
            for condition in conditions:
                by_shots = {f"{n} shots": (condition, n, metric) for n in study.shots}
                made.append(_table(result, f"{METRICS[metric]} on {condition}", by_shots))
    elif len(conditions) > 1:
        for metric in study.metrics:
            by_test = {str(condition): (condition, first, metric) for condition in conditions}
            made.append(_table(result, f"{METRICS[metric]} at {first} shots", by_test))
    else:
        by_metric = {METRICS[metric]: (conditions[0], first, metric) for metric in study.metrics}
        made.append(_table(result, f"Results on {conditions[0]} at {first} shots", by_metric))
    if result.costs:
        header = ["Method", "Parameters (K)", "Multiply-adds (M)", "Seconds an epoch"]
        rows = [
            [
                name,
                f"{c.parameters / 1e3:.2f}",
                f"{c.multiply_adds / 1e6:.2f}",
                f"{c.epoch_seconds:.3g}",
            ]
            for name, c in result.costs.items()
        ]
        caption = (
            f"Each encoder's cost. The time is that of fine-tuning at {study.shots[-1]} shots."
        )
        made.append(Table(header, rows, caption))
    return made


def _table(result: StudyResult, subject: str, columns: dict[str, Column]) -> Table:
    protocol, rows = result.protocol, []
    for row in protocol.study.rows:
        label = f"{row.name} (control)" if row in CONTROLS else row.name
        if row.window_share < 1:
            label += f" ({protocol.window(row):,} samples)"
        missing = "failed" if row.name in result.failures else "-"
        own, published = (
            [result.find(name, *column) for column in columns.values()]
            for name in (row.name, published_name(row.name))
        )
        rows.append([label, *(figure(score) if score else missing for score in own)])
        if any(published):
            rows.append([published_name(row.name), *(figure(s) if s else "-" for s in published)])
    draws = protocol.study.draws
    spread = f"mean ± deviation of {draws} draws" if draws > 1 else "one draw"
    simulated = ", simulated data" if protocol.source is None else ""
    return Table(["Method", *columns], rows, f"{subject}, in percent ({spread}{simulated}).")


def figure(score: Score) -> str:
    """A mean and its deviation in percent. A published one keeps its own digits."""
    digits = 2 if score.kind == "published" else 1
    parts = (score.mean, score.deviation)
    return " ± ".join(f"{100 * part:.{digits}f}" for part in parts if part is not None)


def markdown(
    title: str, made: Sequence[Table], findings: Sequence[str], method: Sequence[Table]
) -> str:
    """The tables, the findings, and the tables that say how they were made."""
    blocks = [f"# {_as_text(title)}", *map(_markdown_table, made)]
    blocks += ["\n".join(f"- {_as_text(finding)}" for finding in findings), "## How it was made"]
    return "\n\n".join([*blocks, *map(_markdown_table, method)]) + "\n"


def _markdown_table(table: Table) -> str:
    header, *rows = (" | ".join(map(_as_text, row)) for row in (table.header, *table.rows))
    rule = " | ".join(["---", *["---:"] * (len(table.header) - 1)])
    lines = (f"| {row} |" for row in (header, rule, *rows))
    return "\n".join([_as_text(table.caption), "", *lines]).lstrip()


def _as_text(value: object) -> str:
    text = "-" if value is None else printable(str(value))
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", text)


def latex(made: Sequence[Table]) -> str:
    """`table` environments that need no package, to `\\input` or to paste."""

    def text(value: str) -> str:
        return printable(value).translate(str.maketrans(_LATEX))

    lines = []
    for table in made:
        header, *rows = (" & ".join(map(text, row)) + r" \\" for row in (table.header, *table.rows))
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{text(table.caption)}}}"]
        lines += [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\hline", header]
        lines += [r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}", ""]
    return "\n".join(lines)
