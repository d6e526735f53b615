"""The ADS-B frames of a stream of any length."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.adsb.decoder import decode
from emitprint.bursts.adsb.timing import Timing

_CELLS_AT_ONCE = 1 << 16  # stays in the processor's cache


@dataclass(frozen=True, slots=True)
class Frame:
    """An extended squitter whose parity is right, with three microseconds either side."""

    start: int
    samples: Iq
    address: str
    """The address that the frame claims, as six hex digits."""


def find_frames(chunks: Iterable[Iq], sample_rate: float) -> Iterator[Frame]:
    """Each frame as soon as it has arrived, in constant memory, whatever the chunks' sizes."""
    return _frames(chunks, Timing(sample_rate))


def _frames(chunks: Iterable[Iq], timing: Timing) -> Iterator[Frame]:
    cell, span = timing.cell, timing.span * timing.cell
    # Silence before and after lets a frame lie at the very edge of the input.
    silence = np.zeros((timing.margin + 2) * cell, np.complex64)
    held, position = silence, -len(silence)
    step = _CELLS_AT_ONCE * cell
    pieces = (chunk[at : at + step] for chunk in chunks for at in range(0, len(chunk), step))
    for piece in itertools.chain(pieces, [silence]):
        end = position + len(held) + (0 if piece is silence else len(piece))
        held = np.concatenate([held, piece], dtype=np.complex64)
        if not np.isfinite(held.view(np.float32)).all():
            held[~np.isfinite(held)] = 0
        starts, addresses = decode(np.abs(timing.cells(held)), timing)
        for first, address in zip((starts * cell).tolist(), addresses.tolist(), strict=True):
            start, stop = max(position + first, 0), min(position + first + span, end)
            yield Frame(start, held[start - position : stop - position].copy(), f"{address:06X}")
        done = max(len(held) // cell - timing.span + 1, 0) * cell
        held, position = held[done:], position + done


def frame_spans(chunks: Iterable[Iq], sample_rate: float) -> Iterator[tuple[int, Iq]]:
    """Where each frame starts and its samples, without what it says."""
    return ((frame.start, frame.samples) for frame in find_frames(chunks, sample_rate))
