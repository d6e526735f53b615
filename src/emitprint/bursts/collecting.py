"""Gathering the usable bursts of many recordings, and learning their framing on the way."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.burstset import BurstSet
from emitprint.bursts.cutter import DEFAULT_WINDOW, LONG_SPAN
from emitprint.bursts.cutting import NoSignalError, iter_bursts
from emitprint.bursts.gaps import Gaps
from emitprint.bursts.shaping import NO_SIGNAL, too_short
from emitprint.bursts.tuning import completed
from emitprint.bursts.windowing import shortest_burst
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording

_log = logging.getLogger(__name__)


def collect(recordings: Iterable[Recording], framing: Framing) -> BurstSet:
    """The usable bursts. The others are reported, and it is an `InputError` if none is left.

    What the framing leaves open comes from the data: the rate and frequency from the first
    recording that knows them, the window from the bursts' lengths, and the mask from their marks.
    """
    collector = _Collector(framing)
    stored = BurstSet.from_bursts(collector.bursts(recordings), framing)
    stored.framing = replace(collector.framing, window=stored.framing.window)
    if collector.learning and collector.windows > len(stored) / 2:
        stored.framing = replace(stored.framing, continuous=True)
    shortest = shortest_burst(stored.framing.window)
    for burst in stored.select(stored.lengths < shortest):
        collector.flaws.add(burst.file, too_short(len(burst.samples), shortest))
    bursts = stored.select(stored.lengths >= shortest)
    if not bursts:
        causes = "; ".join(collector.flaws.lines()) or f"{collector.first_file}: no burst found"
        raise InputError(
            f"{causes}. No usable burst is left. `emitprint inspect` shows what a file holds."
        )
    _refuse_contradictions(bursts)
    for line in collector.notes.lines():
        _log.warning("%s", line)
    for line in collector.flaws.lines():
        _log.warning("%s: left out.", line)
    return bursts


def _refuse_contradictions(bursts: BurstSet) -> None:
    order = np.argsort(bursts.digests, kind="stable")
    order = order[np.array([emitter is not None for emitter in bursts.emitters])[order]]
    for at in np.flatnonzero(np.diff(bursts.digests[order]) == 0):
        if bursts.emitters[order[at]] != bursts.emitters[order[at + 1]]:
            one, other = bursts.select(order[at : at + 2])
            raise InputError(
                f"{other.file}: the burst at sample {other.start} is labeled {other.emitter!r}, "
                f"but the same samples in {one.file} are labeled {one.emitter!r}. Remove one."
            )


class _Tally:
    """Remarks that may repeat over thousands of files: the first of each kind, and a count."""

    def __init__(self) -> None:
        self._kinds: dict[str, tuple[str, int]] = {}

    def add(self, file: str, remark: str) -> None:
        kind = re.sub(r"\d[\d,.]*", "", remark)
        first, count = self._kinds.get(kind, (f"{file}: {remark}", 0))
        self._kinds[kind] = first, count + 1

    def lines(self) -> list[str]:
        return [
            first + (f" (and {count - 1:,} more like it)" if count > 1 else "")
            for first, count in self._kinds.values()
        ]


class _Collector:
    def __init__(self, framing: Framing) -> None:
        self.framing = framing
        self.learning = framing.window is None or framing.sample_rate is None
        self.windows = 0
        self.first_file = ""
        self.flaws, self.notes = _Tally(), _Tally()

    def bursts(self, recordings: Iterable[Recording]) -> Iterator[Burst]:
        for recording in recordings:
            self._learn_from(recording)
            try:
                yield from self._usable(recording)
            except NoSignalError:
                if not recording.spans:
                    self.flaws.add(recording.file, NO_SIGNAL)

    def _usable(self, recording: Recording) -> Iterator[Burst]:
        gaps, stop, window = Gaps(), None, self.framing.window or DEFAULT_WINDOW
        for burst in iter_bursts(recording, self.framing, gaps):
            if burst.flaw:
                self.flaws.add(burst.file, burst.flaw)
                continue
            unmarked = not recording.spans or recording.spans[0].length > LONG_SPAN
            self.windows += unmarked and burst.start == stop and len(burst.samples) == window
            stop = burst.start + burst.length
            yield burst
        for note in (*recording.notes, *gaps.notes()):
            self.notes.add(recording.file, note)

    def _learn_from(self, recording: Recording) -> None:
        self.framing = completed(self.framing, recording.sample_rate, recording.center_frequency)
        mask = (recording.spans[0] if recording.spans else recording).columns.get("mask")
        if mask == "adsb" and not self.framing.mask:
            if self.first_file or not self.learning:
                raise InputError(
                    f"{recording.file}: holds ADS-B frames whose content must be hidden, but "
                    f"{self.first_file or 'the model, encoder or labeled input'} comes without "
                    "that mask. Pass all recordings through `emitprint label-adsb` first."
                )
            self.framing = replace(self.framing, mask=mask)
        self.first_file = self.first_file or recording.file
