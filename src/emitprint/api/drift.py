"""Noticing, from the verdicts alone, that the input is no longer what the model knows."""

import logging
from collections import Counter, deque
from collections.abc import Iterable, Iterator

from emitprint.gallery.decisions import STRANGER, UNFAMILIAR
from emitprint.model.verdict import Verdict

_FEWEST = 20
_RECENT = 100
_ADVICE = {
    UNFAMILIAR: "the input has drifted from what the model knows, as with a new place, day, "
    "receiver or message. Run `emitprint adapt` on recordings like these.",
    STRANGER: "they are from strangers, or the enrolled radios have drifted. If they should be "
    "known, run `emitprint adapt` on recordings like these.",
}

_log = logging.getLogger(__name__)


def with_drift_warning(verdicts: Iterable[Verdict], *, live: bool) -> Iterator[Verdict]:
    """Warn once when most verdicts are rejections: of all files, or of a stream's latest bursts."""
    reasons: Counter[str | None] = Counter()
    recent: deque[str | None] = deque()
    unsaid = dict(_ADVICE)
    for verdict in verdicts:
        yield verdict
        if verdict.closest is None:
            continue
        reasons[verdict.reason] += 1
        if live:
            recent.append(verdict.reason)
            if len(recent) > _RECENT:
                reasons[recent.popleft()] -= 1
            _warn(reasons, unsaid)
    _warn(reasons, unsaid)


def _warn(reasons: Counter[str | None], unsaid: dict[str, str]) -> None:
    judged = reasons.total()
    rejected = judged - reasons[None]
    if judged >= _FEWEST and rejected > judged / 2:
        commonest = max(filter(None, reasons), key=reasons.__getitem__)
        if advice := unsaid.pop(commonest, None):
            _log.warning("%d of %d verdicts are rejections: %s", rejected, judged, advice)
