"""Deciding what counts as one burst: a marked stretch, a detected transmission or a window."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.detection import Tape, detect
from emitprint.bursts.gaps import Gaps
from emitprint.bursts.shaping import Shaped, blind_snr_db, cleaned, flawed, shape
from emitprint.bursts.tuning import Tuner, tuner_for
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording, Span

SHORT_RECORDING = 1 << 15
"""Up to this many samples without a quiet part are one burst, and more are cut into windows."""
SHORT_SPAN, LONG_SPAN = 1 << 16, 1 << 19
"""A short marked stretch is one burst, and a long one is searched as a recording is. Between the
two it is one burst unless it is mostly quiet."""
DEFAULT_WINDOW = 4096

_CHUNK = 1 << 19
_LEVEL_BLOCK = 64
_NO_MARGIN = 64
"""Fewer samples than this around a burst are not a quiet part."""


class Piece(NamedTuple):
    """Tuned samples without NaN, and where they lie in the input's own samples."""

    start: int
    stop: int
    samples: Iq
    snr_db: float | None


class Watched:
    """Chunks that know how many samples have passed, and whether those were all."""

    def __init__(self, chunks: Iterable[Iq]) -> None:
        self._chunks = chunks
        self.samples = 0
        self.ended = False

    def __iter__(self) -> Iterator[Iq]:
        for chunk in self._chunks:
            self.samples += len(chunk)
            yield chunk
        self.ended = True


class Cutter:
    """Cuts one input under one framing. A piece's samples are valid until the next is asked for."""

    def __init__(
        self, framing: Framing, file: str, rate: float | None, frequency: float | None
    ) -> None:
        self._framing, self._file = framing, file
        self._window = framing.window or DEFAULT_WINDOW
        self._tuner = tuner_for(framing, file, rate, frequency)
        if framing.mask:
            # A filter would smear the content into what the mask keeps, so it comes afterwards.
            self._after_mask = replace(self._tuner, shift=0.0)
            self._tuner = Tuner(rate or self._tuner.rate, self._tuner.shift)
            if (self._tuner.rate or 0) < 2e6:
                raise InputError(
                    f"{file}: ADS-B frames need a known sample rate of 2 MS/s or more. Record at "
                    "such a rate, and give it with --sample-rate."
                )

    def burst(self, piece: Piece, end: int, origin: int = 0, **facts: Any) -> Burst:
        """`end` is the length of the input, and `origin` is where that lies in its file."""
        samples, digest, power_db, flaw = self._shaped(piece.samples)
        place = self._file, origin + piece.start, min(piece.stop, end) - piece.start
        return Burst(*place, samples, digest, power_db, piece.snr_db, flaw=flaw, **facts)

    def from_span(self, recording: Recording, span: Span, gaps: Gaps) -> Iterator[Piece]:
        """The pieces of a marked stretch, or of a whole recording that has none."""
        if not recording.row_length and span.length > (
            LONG_SPAN if recording.spans else SHORT_RECORDING
        ):
            yield from self._from_long(recording, span, gaps)
            return
        samples = recording.read(span.start, span.length)
        gaps.add(samples)
        if recording.spans:
            worth_search = not recording.row_length and span.length > SHORT_SPAN
            most = span.length / 2
        else:
            worth_search = not self._is_level(samples)
            most = span.length - max(span.length / 20, _NO_MARGIN)
        if worth_search:
            found = [p._replace(samples=p.samples.copy()) for p in self.search([samples])]
            covered = sum(piece.stop - piece.start for piece in found)
            if found and (covered <= most or (len(found) > 1 and not recording.spans)):
                yield from found
                return
        usable = cleaned(samples)
        tuned = self._tuner.tune(usable) if len(usable) else usable
        yield Piece(0, span.length, tuned, blind_snr_db(usable))

    def search(self, chunks: Iterable[Iq]) -> Iterator[Piece]:
        """The transmissions among the noise, and the windows of one that never pauses."""
        tuned = Watched(self._tuner.stream(chunks))
        if self._framing.mask:
            from emitprint.bursts.adsb import frame_spans

            for start, samples in frame_spans(tuned, self._tuner.rate or 0):
                yield self._piece(start, samples, None)
            return
        for extent, samples in detect(tuned, self._tuner.rate, self._window):
            fills = tuned.ended and len(samples) > tuned.samples - _NO_MARGIN
            if (extent.continuous or fills) and tuned.samples > SHORT_RECORDING:
                yield from self._cut(extent.start, samples)
            else:
                yield self._piece(extent.start, samples, extent.snr_db)

    def windows(self, chunks: Iterable[Iq]) -> Iterator[Piece]:
        """Everything, in windows that do not overlap."""
        tape, done = Tape(np.complex64), 0
        for chunk in self._tuner.stream(chunks):
            tape.append(chunk)
            stop = tape.end - tape.end % self._window
            yield from self._cut(done, tape.view(done, stop))
            tape.forget(done := stop)
        yield from self._cut(done, tape.view(done, tape.end))

    def _from_long(self, recording: Recording, span: Span, gaps: Gaps) -> Iterator[Piece]:
        """Only the end can show that there is no quiet part, so then the input is read again."""

        def chunks() -> Iterator[Iq]:
            for at in range(0, span.length, _CHUNK):
                yield recording.read(span.start + at, min(_CHUNK, span.length - at))

        found = False
        for piece in self.search(gaps.watch(chunks())):
            found = True
            yield piece
        if not found and not self._framing.mask:
            yield from self.windows(chunks())

    def _cut(self, start: int, samples: Iq) -> Iterator[Piece]:
        """Windows, without the scraps that an end or a gap leaves."""
        for at in range(0, len(samples), self._window):
            piece = self._piece(start + at, samples[at : at + self._window], None)
            if len(piece.samples) >= self._window / 2 or (piece.samples.size and not start + at):
                yield piece

    def _piece(self, start: int, samples: Iq, snr_db: float | None) -> Piece:
        usable, place = cleaned(samples), self._tuner.source_index
        if snr_db is None and not self._tuner.filters:
            snr_db = blind_snr_db(usable)
        return Piece(place(start), place(start + len(samples)), usable, snr_db)

    def _shaped(self, samples: Iq) -> Shaped:
        if self._framing.mask and len(samples):
            from emitprint.bursts.adsb import hide_content

            masked = hide_content(samples, self._tuner.rate or 0)
            if masked is None:
                return flawed("no intact ADS-B frame")
            samples = self._after_mask.tune(masked)
        return shape(samples, self._framing)

    def _is_level(self, samples: Iq) -> bool:
        """Whether a short recording plainly has no quiet part, which spares it the search."""
        if self._framing.bandwidth_hz or self._framing.mask:
            return False
        blocks = samples[: len(samples) // _LEVEL_BLOCK * _LEVEL_BLOCK].reshape(-1, _LEVEL_BLOCK)
        if len(blocks) < 4:
            return True
        with np.errstate(all="ignore"):
            parts = (blocks - samples.mean()).view(np.float32)
            about_dc, whole = np.vecdot(parts, parts), np.vecdot(blocks, blocks).real
            return bool(4 * about_dc.min() > about_dc.max() and 4 * whole.min() > whole.max())
