"""A study's cells gathered into means and deviations."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from emitprint.evaluation.study.cells import Cell
from emitprint.evaluation.study.controls import CONTROLS
from emitprint.evaluation.study.costs import Cost
from emitprint.evaluation.study.protocol import Condition, Protocol
from emitprint.evaluation.study.spec import METRICS
from emitprint.evaluation.study.splits import groups


@dataclass(frozen=True)
class Score:
    """One figure of a table, from 0 to 1."""

    row: str
    kind: str
    """`method`, `control`, or `published` for a paper's own figure."""
    condition: Condition
    shots: int
    metric: str
    mean: float
    deviation: float | None
    """The sample deviation over the draws, of which it takes two."""
    values: tuple[float, ...] = ()
    """The figure of each draw that finished."""

    def record(self) -> dict[str, Any]:
        """A line of the CSV file, and of `--json`."""
        return {
            "row": self.row,
            "kind": self.kind,
            "test": self.condition.test,
            "snr_db": self.condition.snr_db,
            "shots": self.shots,
            "metric": self.metric,
            "mean": self.mean,
            "deviation": self.deviation,
            "draws": len(self.values) or None,
        }


@dataclass(frozen=True)
class StudyResult:
    """What `study` returns. A dry run has the estimate and no scores."""

    protocol: Protocol
    estimated_seconds: float
    scores: list[Score] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    """For a row that did not finish in every draw, how often and why."""
    costs: dict[str, Cost] = field(default_factory=dict)
    budget: float = 1.0

    def find(self, row: str, condition: Condition, shots: int, metric: str) -> Score | None:
        """One figure, if there is one."""
        return self._index.get((row, condition, shots, metric))

    @cached_property
    def _index(self) -> dict[tuple[str, Condition, int, str], Score]:
        return {(s.row, s.condition, s.shots, s.metric): s for s in self.scores}


def published_name(row: str) -> str:
    """What a row is called where it holds a paper's figures."""
    return f"{row} (published)"


def gather(protocol: Protocol, cells: Sequence[Cell]) -> tuple[list[Score], dict[str, str]]:
    """The scores of finished cells, and the rows that failed."""
    saved = [cell.read() or {} for cell in cells]
    scores, failures = [], {}
    for (name, shots), draws in groups((cell.row.name, cell.shots) for cell in cells).items():
        kind = "control" if cells[draws[0]].row in CONTROLS else "method"
        finished = [saved[draw]["scores"] for draw in draws if "scores" in saved[draw]]
        for place, condition in enumerate(protocol.conditions):
            for metric in METRICS:
                values = tuple(v for each in finished if (v := each[place][metric]) is not None)
                if values:
                    deviation = statistics.stdev(values) if len(values) > 1 else None
                    summary = statistics.fmean(values), deviation, values
                    scores.append(Score(name, kind, condition, shots, metric, *summary))
    for name, own in groups(cell.row.name for cell in cells).items():
        if errors := [saved[index]["error"] for index in own if "error" in saved[index]]:
            failures[name] = f"{len(errors)} of its {len(own)} cells failed. {errors[0]}"
    return scores + _published(protocol), failures


def _published(protocol: Protocol) -> list[Score]:
    """The paper's figures. They never stand beside simulated ones, which reproduce nothing."""
    study, first = protocol.study, protocol.conditions[0]
    if study.published is None or protocol.source is None:
        return []
    return [
        Score(published_name(row.name), "published", first, shots, "accuracy", mean / 100, sd / 100)
        for row in study.rows
        for shots, (mean, sd) in zip(
            study.published.shots, study.published.accuracy.get(row.name, []), strict=False
        )
        if shots in study.shots
    ]
