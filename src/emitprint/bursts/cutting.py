"""Recordings and live streams to bursts."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.detection import LONGEST_BURST, Tape, detect
from emitprint.bursts.gaps import Gaps
from emitprint.bursts.shaping import blind_snr_db, cleaned, shape
from emitprint.bursts.tuning import Tuner, tuner_for
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording, Span

SHORT_RECORDING = 1 << 15
"""Up to this many samples without a quiet part are one burst, and more are cut into windows."""
LONG_SPAN = 1 << 19
"""A marked stretch longer than this is searched for bursts, as a recording is."""
DEFAULT_WINDOW = 4096

_CHUNK = 1 << 18
_LEVEL_BLOCK = 64

_log = logging.getLogger(__name__)


class NoSignalError(InputError):
    """A recording holds no samples to use. Among others, it can be passed over."""


class _Piece(NamedTuple):
    """Tuned samples, and where they lie in the input's own samples."""

    start: int
    stop: int
    samples: Iq
    snr_db: float | None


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
    cutter = _Cutter.of(framing, file, recording.sample_rate, recording.center_frequency)
    has_signal = False
    for span in recording.spans or [Span(0, recording.samples)]:
        emitter = recording.emitter if span.emitter is None else span.emitter
        columns = {**recording.columns, **span.columns} if span.columns else recording.columns
        for piece in cutter.from_span(recording, span, gaps):
            has_signal = has_signal or len(piece.samples) > 0
            if not has_signal and not recording.spans:
                continue
            start = span.start + piece.start
            time = recording.time_at(start)
            yield cutter.burst(
                piece._replace(stop=min(piece.stop, span.length)),
                recording.first_sample + span.start,
                time=time.isoformat() if time else None,
                emitter=emitter,
                columns=columns,
            )
    if not has_signal and not (framing.mask and gaps.lost < gaps.samples > SHORT_RECORDING):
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

    A stream that ends early without any is treated as the same samples in a file would be.
    """
    cutter = _Cutter.of(framing, file, sample_rate, center_frequency)
    gaps, opening = Gaps(), Tape(np.complex64)

    def remembered() -> Iterator[Iq]:
        for chunk in gaps.watch(chunks):
            if gaps.samples <= LONGEST_BURST:
                opening.append(chunk)
            yield chunk

    found = False
    for piece in (cutter.windows if framing.continuous else cutter.search)(remembered()):
        found = True
        yield cutter.burst(piece._replace(stop=min(piece.stop, gaps.samples)))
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


@dataclass(frozen=True)
class _Cutter:
    framing: Framing
    file: str
    tuner: Tuner

    @classmethod
    def of(
        cls, framing: Framing, file: str, rate: float | None, frequency: float | None
    ) -> "_Cutter":
        tuner = tuner_for(framing, file, rate, frequency)
        if framing.mask and min(rate or tuner.rate or 0, tuner.rate or 0) < 2e6:
            raise InputError(
                f"{file}: ADS-B frames need a known sample rate of 2 MS/s or more. Record at such "
                "a rate, and give it with --sample-rate."
            )
        return cls(framing, file, tuner)

    @property
    def window(self) -> int:
        return self.framing.window or DEFAULT_WINDOW

    def burst(self, piece: _Piece, origin: int = 0, **facts: Any) -> Burst:
        samples, digest, power_db, flaw = shape(piece.samples, self.framing, self.tuner.rate)
        place = self.file, origin + piece.start, piece.stop - piece.start
        return Burst(*place, samples, digest, power_db, piece.snr_db, flaw=flaw, **facts)

    def from_span(self, recording: Recording, span: Span, gaps: Gaps) -> Iterator[_Piece]:
        """A marked stretch is one burst. Elsewhere they are sought, with a fallback if none is."""
        marked = recording.row_length or (recording.spans and span.length <= LONG_SPAN)
        if marked or span.length <= SHORT_RECORDING:
            samples = recording.read(span.start, span.length)
            if not marked and (self.framing.mask or not self._is_level(samples)):
                found = [p._replace(samples=p.samples.copy()) for p in self.search([samples])]
                if found and (self.framing.mask or not _fill(found, span.length)):
                    gaps.add(samples)
                    yield from found
                    return
            usable = cleaned(samples)
            gaps.add(samples)
            tuned = self.tuner.tune(usable) if len(usable) else usable
            yield _Piece(0, span.length, tuned, blind_snr_db(usable))
            return

        def chunks() -> Iterator[Iq]:
            for at in range(0, span.length, _CHUNK):
                yield recording.read(span.start + at, min(_CHUNK, span.length - at))

        silent = True
        for piece in self.search(gaps.watch(chunks())):
            silent = False
            yield piece
        if silent and not self.framing.mask:
            yield from self.windows(chunks())

    def search(self, chunks: Iterable[Iq]) -> Iterator[_Piece]:
        """The transmissions among the noise. Samples are valid until the next is asked for."""
        if self.framing.mask:
            yield from self._frames(chunks)
            return
        seen = 0

        def counted() -> Iterator[Iq]:
            nonlocal seen
            for chunk in self.tuner.stream(chunks):
                seen += len(chunk)
                yield chunk

        for extent, samples in detect(counted(), self.tuner.rate, self.window):
            if not extent.continuous or seen <= SHORT_RECORDING:
                yield self._piece(extent.start, samples, extent.snr_db)
            else:
                yield from self._cut(extent.start, samples)

    def windows(self, chunks: Iterable[Iq]) -> Iterator[_Piece]:
        """Everything, in windows that do not overlap."""
        tape, done = Tape(np.complex64), 0
        for chunk in self.tuner.stream(chunks):
            tape.append(chunk)
            stop = tape.end - tape.end % self.window
            yield from self._cut(done, tape.view(done, stop))
            tape.forget(done := stop)
        yield from self._cut(done, tape.view(done, tape.end))

    def _cut(self, start: int, samples: Iq) -> Iterator[_Piece]:
        """Windows, without the scraps that an end or a gap leaves."""
        for at in range(0, len(samples), self.window):
            piece = self._piece(start + at, samples[at : at + self.window], None)
            if len(piece.samples) >= self.window / 2 or (piece.samples.size and not start + at):
                yield piece

    def _frames(self, chunks: Iterable[Iq]) -> Iterator[_Piece]:
        from emitprint.bursts.adsb import frame_spans

        for start, samples in frame_spans(self.tuner.stream(chunks), self.tuner.rate or 0):
            yield self._piece(start, samples, None)

    def _piece(self, start: int, samples: Iq, snr_db: float | None) -> _Piece:
        usable, place = cleaned(samples), self.tuner.source_index
        if snr_db is None and not self.tuner.filters:
            snr_db = blind_snr_db(usable)
        return _Piece(place(start), place(start + len(samples)), usable, snr_db)

    def _is_level(self, samples: Iq) -> bool:
        """Whether a short recording plainly has no quiet part, which spares it the search."""
        if self.framing.bandwidth_hz:
            return False
        blocks = samples[: len(samples) // _LEVEL_BLOCK * _LEVEL_BLOCK].reshape(-1, _LEVEL_BLOCK)
        if len(blocks) < 4:
            return True
        with np.errstate(all="ignore"):
            parts = (blocks - samples.mean()).view(np.float32)
            energy = np.vecdot(parts, parts)
            whole = np.vecdot(blocks, blocks).real
            return bool(4 * energy.min() > energy.max() and 4 * whole.min() > whole.max())


def _fill(pieces: list[_Piece], length: int) -> bool:
    """Whether the pieces leave too little of a short recording to call it a quiet part."""
    return len(pieces) == 1 and pieces[0].stop - pieces[0].start > length - max(length / 20, 64)
