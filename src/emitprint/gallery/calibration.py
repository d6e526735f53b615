"""Where to draw the line, from held-out bursts of the enrolled emitters alone."""

import math
from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Flags, Floats, Ints
from emitprint.gallery.examples import members_of

_MARGIN = math.log(3)
"""Without enough bursts, the line lies at three times the distance of the worst one."""
_STRAYS, _LEAST_OWN, _LEAST_ABOVE = 0.02, 0.1, 50
_MOST_REACH = 2.5
"""Bursts that vary still more are probably not all one emitter's."""


@dataclass(frozen=True)
class Calibration:
    """A burst is accepted from a score of zero, and a file from `file_threshold`."""

    false_reject: float
    bursts: int = 0
    """How many held-out bursts placed the zero."""
    typical: float = 0.0
    """Their median score."""
    files: int = 0
    file_threshold: float = -_MARGIN
    file_bursts: float = 1.0
    """The bursts in a typical one of those files."""

    @classmethod
    def of(cls, false_reject: float, bursts: int, scores: Floats, files: Ints) -> "Calibration":
        """From held-out scores, and each one's file: -1 where that holds several emitters."""
        typical, scores, files = float(np.median(scores)), scores[files >= 0], files[files >= 0]
        if not len(scores):
            return cls(false_reject, bursts, typical)
        by_file = [scores[members] for members in members_of(files)]
        medians = np.array([np.median(own) for own in by_file])
        line = lowest_accepted(medians, len(medians), false_reject)
        if len(medians) < needed(false_reject):
            line = min(line, 0.0)
        usual = float(np.median([len(own) for own in by_file]))
        return cls(false_reject, bursts, typical, len(medians), line, usual)

    def reach_to_enroll(self, scores: Floats) -> float:
        """What a new emitter's scores need added for the rate to hold, given its held-out ones."""
        reach = reach_for(scores, self.typical)
        if len(scores) < needed(self.false_reject):
            return reach
        line = lowest_accepted(scores, len(scores), self.false_reject)
        return min(max(reach, -line), _MOST_REACH)

    def shortfall(self, per: str) -> str | None:
        """What to tell the user where the rate is not vouched for, per "burst" or "file"."""
        count, enough = self.files if per == "file" else self.bursts, needed(self.false_reject)
        if count >= enough:
            return None
        kind = "single-emitter recordings" if per == "file" else "bursts"
        return (
            f"Rejection per {per} is not calibrated: a false-reject rate of "
            f"{100 * self.false_reject:g}% needs {enough} held-out {kind}, and training had "
            f"{count}. A lenient threshold is used, so strangers may pass. Train on more {kind}."
        )

    def threshold_for_file(self, bursts: int) -> float:
        """A file with far fewer bursts than usual varies more, as single bursts do."""
        few = bursts < self.file_bursts / 2
        return min(self.file_threshold, 0.0) if few else self.file_threshold


def above_strangers(scores: Floats, closest: Ints) -> Flags:
    """Which unlabeled bursts to calibrate on: all but a crowd that lies below a clear gap."""
    for line in np.quantile(scores, np.linspace(0.75, 0.05, 71), method="lower"):
        above = scores >= line
        gap = np.ptp(np.quantile(scores[above], [0.25, 0.75])) / 2
        clear = np.sum(~above & (scores > line - gap)) <= _STRAYS * above.sum()
        everyone = (np.bincount(closest, above) >= _LEAST_OWN * np.bincount(closest)).all()
        if clear and everyone and above.sum() >= _LEAST_ABOVE:
            return scores >= line - gap
    return np.ones(len(scores), bool)


def reach_for(scores: Floats, typical: float) -> float:
    """What lifts one emitter's held-out scores to the typical one, as far as they are many."""
    trust = len(scores) / (len(scores) + 2)
    return float(np.clip(trust * (typical - np.median(scores)), 0, _MOST_REACH))


def needed(false_reject: float) -> int:
    """The fewest held-out scores that can vouch for this rate."""
    return math.ceil(1 / false_reject - 1 - 1e-9)


def lowest_accepted(scores: Floats, independent: int, false_reject: float) -> float:
    """The score that a fresh one falls below at this rate: a conformal quantile."""
    if independent < needed(false_reject):
        return float(scores.min()) - _MARGIN
    return float(np.quantile(scores, false_reject, method="weibull"))
