"""Recordings and live streams to bursts."""

import logging
from collections.abc import Iterable, Iterator

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.cutter import Cutter, Watched
from emitprint.bursts.detection import LONGEST_BURST, Tape
from emitprint.bursts.gaps import Gaps
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording, Span

_log = logging.getLogger(__name__)


class NoSignalError(InputError):
    """A recording holds no samples to use. Among others, it can be passed over."""


def iter_bursts(
    recording: Recording, framing: Framing, gaps: Gaps | None = None
) -> Iterator[Burst]:
    """The bursts of a recording in order, with `flaw` set on those that cannot be used.

    Its notes and gaps are logged, unless the caller passes `gaps` to report them itself.
    """
    file, report = recording.file, gaps is None
    for note in recording.notes if report else ():
        _log.warning("%s: %s", file, note)
    gaps = gaps or Gaps()
    cutter = Cutter(framing, file, recording.sample_rate, recording.center_frequency)
    has_signal = False
    for span in recording.spans or [Span(0, recording.samples)]:
        emitter = recording.emitter if span.emitter is None else span.emitter
        columns = {**recording.columns, **span.columns} if span.columns else recording.columns
        for piece in cutter.from_span(recording, span, gaps):
            has_signal = has_signal or len(piece.samples) > 0
            if not has_signal and not recording.spans:
                continue
            time = recording.time_at(span.start + piece.start)
            yield cutter.burst(
                piece,
                span.length,
                recording.first_sample + span.start,
                time=time.isoformat() if time else None,
                emitter=emitter,
                columns=columns,
            )
    only_lacks_frames = framing.mask and gaps.lost < gaps.samples
    if not has_signal and not only_lacks_frames:
        raise NoSignalError(
            f"{file}: holds nothing but zeros or NaN. Check the recorder, and --datatype."
        )
    for note in gaps.notes() if report else ():
        _log.warning("%s: %s", file, note)


def stream_bursts(
    chunks: Iterable[Iq],
    framing: Framing,
    *,
    file: str = "-",
    sample_rate: float | None = None,
    center_frequency: float | None = None,
) -> Iterator[Burst]:
    """The bursts of a live stream, each as soon as it has ended, in constant memory.

    A stream that ends before any is found is treated as the same samples in a file would be.
    """
    cutter = Cutter(framing, file, sample_rate, center_frequency)
    gaps, opening = Gaps(), Tape(np.complex64)

    def remembered() -> Iterator[Iq]:
        for chunk in gaps.watch(chunks):
            if gaps.samples <= LONGEST_BURST:
                opening.append(chunk)
            yield chunk

    found, stream = False, Watched(remembered())
    for piece in cutter.windows(stream) if framing.continuous else cutter.search(stream):
        if not found and stream.ended and gaps.samples <= LONGEST_BURST:
            break
        found = True
        yield cutter.burst(piece, gaps.samples)
    if not found and gaps.samples <= LONGEST_BURST:
        if not gaps.samples:
            raise NoSignalError(f"{file}: no samples arrived. Check the program that sends them.")
        samples = opening.view(0, opening.end)

        def read(start: int, count: int) -> Iq:
            return samples[start : start + count]

        whole = Recording(file, "cf32", len(samples), read, sample_rate, center_frequency)
        yield from iter_bursts(whole, framing)
        return
    for note in gaps.notes():
        _log.warning("%s: %s", file, note)
