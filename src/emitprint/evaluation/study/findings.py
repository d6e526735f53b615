"""What a study's figures do and do not show, in plain words."""

from collections.abc import Iterator, Sequence

from emitprint.evaluation.study.controls import CONTROLS, OFFSET, POWER, RANDOM, SPECTRUM
from emitprint.evaluation.study.protocol import Condition
from emitprint.evaluation.study.results import Score, StudyResult

MARGIN = 0.02
"""A control explains any accuracy that is not this much above its own."""
NEAR_CHANCE = 0.05

_MEANINGS = (
    (POWER, "Received power alone", "which can explain the score of"),
    (OFFSET, "Carrier offset alone", "which can explain the score of"),
    (RANDOM, "An untrained encoder", "so training shows no gain in"),
    (SPECTRUM, "A plain spectrum", "which is about as good as or better than"),
)


def findings(result: StudyResult) -> list[str]:
    """Cautions about the data and the run, then what the controls say about each test."""
    protocol, study = result.protocol, result.protocol.study
    found = []
    if protocol.source is None:
        found.append(
            f"The data is simulated ({study.data.simulate}). These figures describe the simulator, "
            "and reproduce no paper's table. Give LABELED to run the study on real radios."
        )
    elif study.published and any(score.kind == "published" for score in result.scores):
        found.append(
            f"Rows marked (published) are quoted from {study.published.source}, and were not "
            "measured here."
        )
    if result.budget < 1:
        found.append(
            f"This run had a budget of {result.budget:g}. With fewer epochs and draws than the "
            "study asks for, methods that learn slowly lose the most."
        )
    found += protocol.cautions
    found += [f"{name}: {failure}" for name, failure in result.failures.items()]
    for condition in protocol.conditions:
        if condition.snr_db in (None, *study.snr_db[-1:]):
            for shots in sorted({study.shots[0], study.shots[-1]}):
                said = " ".join(_against_controls(result, condition, shots))
                found += [f"On {condition}, at {shots} shots: {said}"] if said else []
    return found


def _against_controls(result: StudyResult, condition: Condition, shots: int) -> Iterator[str]:
    rows = result.protocol.study.rows
    scores = {row.name: result.find(row.name, condition, shots, "accuracy") for row in rows}
    methods = [score for row in rows if row not in CONTROLS and (score := scores[row.name])]
    chance = 1 / len(result.protocol.enrolled(0))
    guessing = [score for score in methods if score.mean <= chance + NEAR_CHANCE]
    learnt = [score for score in methods if score not in guessing]
    unexplained = learnt
    for control, subject, meaning in _MEANINGS:
        own = scores[control.name]
        if own and (explained := [s for s in learnt if s.mean < own.mean + MARGIN]):
            yield f"{subject} scores {own.mean:.1%}, {meaning} {_names(explained, methods)}."
            unexplained = [score for score in unexplained if score not in explained]
    if guessing:
        yield f"Close to chance ({chance:.1%}), or below: {_names(guessing, methods)}."
    if unexplained:
        yield f"Above all four controls: {_names(unexplained, methods)}."


def _names(some: Sequence[Score], everyone: Sequence[Score]) -> str:
    others = [score for score in everyone if score not in some]
    if len(some) > 3 and len(others) < min(len(some), 3):
        return "every method" + (f" but {_listed(others)}" if others else "")
    return _listed(some)


def _listed(scores: Sequence[Score]) -> str:
    *first, last = [f"“{score.row}”" if " " in score.row else score.row for score in scores]
    return f"{', '.join(first)} and {last}" if first else last
