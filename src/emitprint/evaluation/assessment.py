"""Testing a model on labeled bursts."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from emitprint.bursts import BurstSet
from emitprint.evaluation.metrics import Metrics, measure_verdicts
from emitprint.model import Model
from emitprint.model.verdict import Verdict
from emitprint.progress import track

_BATCH = 256


@dataclass(frozen=True)
class Evaluation:
    """What a model said about a test set, and how much of it was right."""

    metrics: Metrics
    verdicts: list[Verdict]
    truth: list[str | None]
    """The true emitter for each verdict."""
    bursts: BurstSet
    per: str = "burst"
    left_out: int = 0
    """Bursts that were not tested, because the model was trained on them."""

    def summary(self) -> dict[str, Any]:
        """The line that `evaluate --json` prints."""
        m = self.metrics
        line: dict[str, Any] = {
            "accuracy": m.accuracy,
            "macro_f1": m.macro_f1,
            "macro_recall": m.macro_recall,
            "bursts": len(self.bursts),
            **({"files": len(self.verdicts)} if self.per == "file" else {}),
            "left_out": self.left_out,
            "accept_rate": m.accept_rate,
        }
        if m.strangers:
            line |= {
                "strangers": m.strangers,
                "reject_rate": m.reject_rate,
                "auroc": m.auroc,
                "eer": m.eer,
            }
        return line | {
            "emitters": m.emitters,
            "recall": m.recall,
            "confusion": m.confusion.tolist(),
        }


def assess(model: Model, bursts: BurstSet, per: str = "burst", left_out: int = 0) -> Evaluation:
    """Judge every burst, or every file, and compare with the labels."""
    verdicts: list[Verdict] = []
    if per == "file":
        groups = recording_groups(bursts)
        truth = [emitter for _, emitter in groups]
        for (file, _), indices in track(groups.items(), "Evaluating"):
            last = bursts[indices[-1]]
            verdicts.append(
                model.judge_file(bursts.select(indices), file, last.start + last.length)
            )
    else:
        truth = bursts.emitters
        for start in track(range(0, len(bursts), _BATCH), "Evaluating"):
            verdicts += model.judge(bursts[start : start + _BATCH])
    metrics = measure_verdicts(truth, verdicts, model.emitters)
    return Evaluation(metrics, verdicts, truth, bursts, per, left_out)


def recording_groups(bursts: BurstSet) -> dict[tuple[str, str | None], list[int]]:
    """The positions of the bursts of each file and emitter, since a file may hold several."""
    groups = defaultdict(list)
    for index, burst in enumerate(bursts):
        groups[burst.file, burst.emitter].append(index)
    return groups


def from_single_recordings(bursts: BurstSet) -> bool:
    """Whether each emitter was heard in just one recording, whose channel may be what is scored."""
    return len(recording_groups(bursts)) == len(set(bursts.emitters))
