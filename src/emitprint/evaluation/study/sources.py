"""The bursts that a study asks for, from the user's recordings or from the simulator."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from emitprint.bursts import BurstSet, Framing, collect
from emitprint.errors import InputError
from emitprint.evaluation.study.spec import Data, Study
from emitprint.progress import track
from emitprint.recordings import ReadOptions, Recording, Span, open_recordings
from emitprint.simulation import Fleet
from emitprint.simulation.kinds import KINDS, Size

_FEWEST_BURSTS = 50
_CHUNK_BURSTS = 100
_DAYS = 2


def wanted(recordings: Iterable[Recording], data: Data, source: str) -> list[Recording]:
    """The recordings, or the stretches of them, whose columns are as `where` says."""
    where = {key.lower(): str(value) for key, value in data.where.items()}.items()
    kept = []
    for recording in recordings:
        spans = [s for s in recording.spans if where <= {**recording.columns, **s.columns}.items()]
        if spans or (not recording.spans and where <= recording.columns.items()):
            kept.append(replace(recording, spans=spans))
    if not kept:
        asked = " and ".join(f"{key} {value}" for key, value in where)
        raise InputError(
            f"{source}: has no recording with {asked}, which this study asks for. Give the data "
            "set that the study is made for, or change `where` in a copy of its file."
        )
    return kept


def cut(recordings: Iterable[Recording], data: Data) -> Iterator[Recording]:
    """With `cut`, each recording as windows end to end, in place of bursts that are detected."""
    for recording in recordings:
        if data.cut is None or recording.row_length:
            yield recording
            continue
        spans = [
            replace(span, start=start, length=data.cut)
            for span in recording.spans or [Span(0, recording.samples)]
            for start in range(span.start, span.start + span.length - data.cut + 1, data.cut)
        ]
        if not spans:
            raise InputError(
                f"{recording.file}: has no stretch of {data.cut} samples, which this study cuts "
                "its bursts from. Give longer recordings, or lower `cut` in a copy of its file."
            )
        yield replace(recording, spans=spans[: sum(data.bursts) if data.bursts else None])


def simulated(study: Study, framing: Framing, budget: float, seed: int) -> BurstSet:
    """A fleet of the size of the paper's set, with `budget` of its bursts if the shots allow."""
    data = study.data
    size = _size_of(data.simulate)
    test_share = data.bursts[1] / sum(data.bursts) if data.bursts else data.test_share
    needed = math.ceil((max(study.shots) + 1) / (1 - test_share))
    count = max(round(size.bursts * budget), needed, _FEWEST_BURSTS)
    fleet = Fleet(data.simulate, size.radios, seed)
    if data.simulated_window and framing.part is None:
        framing = replace(framing, part=(0, data.simulated_window))
    options = ReadOptions(sample_rate=fleet.sample_rate, center_frequency=fleet.center_frequency)
    days = range(_DAYS if data.across else 1)
    chunks = [(day, start) for day in days for start in range(0, count, _CHUNK_BURSTS)]
    parts = []
    for day, start in track(chunks, "Simulating"):
        x, radios = fleet.bursts(min(_CHUNK_BURSTS, count - start), day=day, seed=start)
        (recording,) = open_recordings((x, [fleet.names[radio] for radio in radios]), options)
        columns = {data.across.lower(): str(day + 1)} if data.across else {}
        named = replace(recording, file=f"simulated day {day + 1}", columns=columns)
        parts.append(collect([named], framing))
    return sum(parts[1:], parts[0])


def _size_of(kind: str) -> Size:
    return KINDS[kind].paper or Size(radios=6, bursts=600)
