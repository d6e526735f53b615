"""From evidence to a name or a refusal, for a burst and for a whole recording."""

import math
from array import array
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.gallery.gallery import NOISY, Gallery
from emitprint.gallery.screen import NOISE

STRANGER, UNFAMILIAR, LOW_SNR = "stranger", "unfamiliar signal", "too little SNR"
SURE_ODDS = math.log(20)
"""A noisy burst is named only at these odds against the runner-up."""

_UNFAMILIAR_EXCESS = 1.8
_LOUDEST_VOTE = 8.0
FAINTEST_SCORE = -6.0


class Decisions(NamedTuple):
    """A row for each burst."""

    evidence: Floats
    closest: Ints
    runner_up: Ints
    """The same as `closest` where only one emitter is enrolled."""
    scores: Floats
    reasons: list[str]
    """Why the burst is rejected, if its score is below the threshold."""


def decide(gallery: Gallery, x: Floats, logits: Floats | None = None) -> Decisions:
    """Judge fingerprints. A trained head's `logits` choose `closest` instead of the gallery."""
    found = gallery.compare(x)
    evidence, rows = found.evidence if logits is None else logits.astype(float), np.arange(len(x))
    closest = evidence.argmax(1)
    evidence = evidence - evidence[rows, closest][:, None]
    others = evidence.copy()
    others[rows, closest] = -np.inf
    runner_up = others.argmax(1)
    scores = found.scores[rows, closest]
    doubt = np.where(found.levels >= NOISY, -others[rows, runner_up] - SURE_ODDS, np.inf)
    reasons = np.where(found.excess > _UNFAMILIAR_EXCESS, UNFAMILIAR, STRANGER).astype(object)
    reasons[(doubt < 0) | (found.levels > NOISY)] = LOW_SNR
    scores = np.minimum(scores, doubt)
    if gallery.screen:
        faults = gallery.screen.diagnose(x)
        reasons = np.array([fault or reason for fault, reason in zip(faults, reasons, strict=True)])
        scores = np.where(reasons == NOISE, np.minimum(scores, FAINTEST_SCORE), scores)
    return Decisions(evidence, closest, runner_up, scores, reasons.tolist())


class Tally:
    """The bursts of one recording, as votes. Stray bursts that match nobody count for little."""

    def __init__(self, emitters: int) -> None:
        self.votes = np.zeros(emitters)
        self._closest, self._scores = array("i"), array("f")
        self._reasons: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self._scores)

    def add(self, decisions: Decisions) -> None:
        weights = np.exp(decisions.scores.clip(FAINTEST_SCORE, 0) / 2)
        self.votes += weights @ decisions.evidence.clip(-_LOUDEST_VOTE)
        self._closest.extend(decisions.closest.tolist())
        self._scores.extend(decisions.scores.tolist())
        for reason in decisions.reasons:
            self._reasons[reason] = self._reasons.get(reason, 0) + 1

    def ranking(self) -> list[int]:
        """The emitters by their votes, led by one that some burst was closest to.

        Where two accepted senders are within half a burst's vote, the first to be heard leads.
        """
        order = np.argsort(-self.votes, kind="stable").tolist()
        closest, named = np.array(self._closest), set(self._closest)
        first = next(emitter for emitter in order if emitter in named)
        level = self.votes[closest] > self.votes[first] - _LOUDEST_VOTE / 2
        rivals = closest[level & (np.array(self._scores) >= 0)].tolist()
        first = rivals[0] if first in rivals else first
        return [first, *(emitter for emitter in order if emitter != first)]

    def scores_of(self, emitter: int) -> Floats:
        """The scores of the bursts that were closest to it."""
        return np.array(self._scores, float)[np.array(self._closest) == emitter]

    def commonest_reason(self) -> str:
        return max(self._reasons, key=self._reasons.__getitem__)
