"""Recordings and streams to bursts."""

import hashlib
import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.burstset import BurstSet
from emitprint.bursts.windowing import mean_power, shortest_burst
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording


def _burst(samples: Iq, framing: Framing, file: str, start: int) -> Burst:
    power = mean_power(samples) if len(samples) else 0.0
    if not 0 < power < math.inf:
        return Burst(file, start, len(samples), samples[:0], flaw="no signal")
    digest = int.from_bytes(hashlib.sha256(samples.tobytes()).digest()[:8])
    flaw = "too short" if len(samples) < shortest_burst(framing.window or 0) else None
    unit = samples * np.float32(power**-0.5)
    return Burst(file, start, len(samples), unit, digest, 10 * math.log10(power), flaw=flaw)


def stream_bursts(
    chunks: Iterable[Iq],
    framing: Framing,
    *,
    file: str = "-",
    sample_rate: float | None = None,
    center_frequency: float | None = None,
) -> Iterator[Burst]:
    """The bursts of a stream."""
    position = 0
    for chunk in chunks:
        power = np.convolve(np.abs(chunk) ** 2, np.ones(32) / 32, "same")
        on = np.flatnonzero(power > 8 * np.quantile(power, 0.1))
        if len(chunk) <= 16384 or not len(on):
            yield _burst(chunk, framing, file, position)
        else:
            for run in np.split(on, np.flatnonzero(np.diff(on) > 1500) + 1):
                yield _burst(chunk[run[0] : run[-1] + 1], framing, file, position + int(run[0]))
        position += len(chunk)


def iter_bursts(recording: Recording, framing: Framing) -> Iterator[Burst]:
    """The bursts of a recording, in order."""
    for span in recording.spans:
        burst = _burst(recording.read(span.start, span.length), framing, recording.file, span.start)
        emitter = span.emitter or recording.emitter
        yield replace(burst, emitter=emitter, columns={**recording.columns, **span.columns})
    if not recording.spans:
        for burst in stream_bursts(recording.chunks(), framing, file=recording.file):
            yield replace(burst, emitter=recording.emitter, columns=recording.columns)


def collect(recordings: Iterable[Recording], framing: Framing) -> BurstSet:
    """The usable bursts of all recordings."""
    found = list(recordings)
    bursts = (b for each in found for b in iter_bursts(each, framing) if b.flaw is None)
    if found:
        framing = replace(
            framing,
            sample_rate=framing.sample_rate or found[0].sample_rate,
            center_frequency=framing.center_frequency or found[0].center_frequency,
        )
    collected = BurstSet.from_bursts(bursts, framing)
    if not collected:
        raise InputError("No usable burst was found.")
    return collected
