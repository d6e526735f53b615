"""How often verdicts are right, and how well scores keep strangers out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emitprint.arrays import Floats, Ints
from emitprint.model.verdict import Verdict


@dataclass(frozen=True)
class Metrics:
    """The figures of one test, each from 0 to 1, or None where the data cannot give it."""

    accuracy: float | None
    """Of `closest`, over what enrolled emitters sent."""
    macro_f1: float | None
    macro_recall: float | None
    """Both are means over the enrolled emitters that occur in the test."""
    recall: dict[str, float]
    emitters: list[str]
    confusion: Ints
    """Counts by true emitter (row) and `closest` (column), both in the order of `emitters`."""
    known: int
    strangers: int
    accept_rate: float | None = None
    """The share of the known that passed the threshold."""
    reject_rate: float | None = None
    """The share of the strangers that did not."""
    auroc: float | None = None
    eer: float | None = None

    def by_emitter(self) -> list[dict[str, Any]]:
        """A row for each enrolled emitter in the test, with whom it is most often taken for."""
        rows = []
        for index, name in enumerate(self.emitters):
            if name in self.recall:
                wrong = self.confusion[index] * (np.arange(len(self.emitters)) != index)
                rows.append(
                    {
                        "emitter": name,
                        "recall": self.recall[name],
                        "right": int(self.confusion[index, index]),
                        "wrong": int(wrong.sum()),
                        "taken_for": self.emitters[wrong.argmax()] if wrong.any() else None,
                    }
                )
        return rows


def measure(
    truth: Sequence[str | None],
    closest: Sequence[str | None],
    emitters: Sequence[str],
    scores: ArrayLike | None = None,
    accepted: ArrayLike | None = None,
) -> Metrics:
    """Compare `closest` with `truth`, where a true name outside `emitters` is a stranger.

    A `closest` of None, which means that nothing could be judged, counts as wrong.
    """
    count = len(emitters)
    position: dict[str | None, int] = {name: index for index, name in enumerate(emitters)}
    true, named = (
        np.array([position.get(name, count) for name in names], np.int64)
        for names in (truth, closest)
    )
    known = true < count
    cells = np.bincount(true[known] * (count + 1) + named[known], minlength=count * (count + 1))
    cells = cells.reshape(count, count + 1)
    right, sent, claimed = cells.diagonal(), cells.sum(1), cells.sum(0)[:count]
    present = np.flatnonzero(sent)
    recall = right[present] / sent[present]
    passed = None if accepted is None else np.asarray(accepted, bool)
    ranked = None if scores is None or known.all() or not known.any() else np.asarray(scores)
    return Metrics(
        accuracy=_mean(true[known] == named[known]),
        macro_f1=_mean(2 * right[present] / (sent + claimed)[present]),
        macro_recall=_mean(recall),
        recall={emitters[int(i)]: float(share) for i, share in zip(present, recall, strict=True)},
        emitters=list(emitters),
        confusion=cells[:, :count],
        known=int(known.sum()),
        strangers=int((~known).sum()),
        accept_rate=None if passed is None else _mean(passed[known]),
        reject_rate=None if passed is None else _mean(~passed[~known]),
        auroc=None if ranked is None else auroc(ranked[known], ranked[~known]),
        eer=None if ranked is None else eer(ranked[known], ranked[~known]),
    )


def measure_verdicts(
    truth: Sequence[str | None], verdicts: Sequence[Verdict], emitters: Sequence[str]
) -> Metrics:
    """`measure` for what a model said."""
    closest = [verdict.closest for verdict in verdicts]
    accepted = [verdict.emitter is not None for verdict in verdicts]
    return measure(truth, closest, emitters, verdict_scores(verdicts), accepted)


def verdict_scores(verdicts: Sequence[Verdict]) -> Floats:
    """The scores as an array, in which a missing one ranks below all others."""
    return np.array([-np.inf if v.score is None else v.score for v in verdicts], np.float64)


def roc_curve(known: ArrayLike, strangers: ArrayLike) -> tuple[Floats, Floats]:
    """The shares of strangers and of the known that are accepted, as the threshold falls."""
    thresholds = np.unique(np.concatenate([known, strangers]))[::-1]

    def accepted(scores: ArrayLike) -> Floats:
        ordered = np.sort(scores)
        return np.r_[0.0, 1 - np.searchsorted(ordered, thresholds) / len(ordered)]

    return accepted(strangers), accepted(known)


def auroc(known: ArrayLike, strangers: ArrayLike) -> float:
    """The chance that a known emitter's score beats a stranger's. A tie counts as half."""
    false_accepts, true_accepts = roc_curve(known, strangers)
    return float(np.trapezoid(true_accepts, false_accepts))


def eer(known: ArrayLike, strangers: ArrayLike) -> float:
    """The error rate where as many strangers are accepted as known emitters are rejected."""
    false_accepts, true_accepts = roc_curve(known, strangers)
    return float(np.interp(1.0, false_accepts + true_accepts, false_accepts))


def _mean(values: ArrayLike) -> float | None:
    array = np.asarray(values)
    return float(array.mean()) if array.size else None
