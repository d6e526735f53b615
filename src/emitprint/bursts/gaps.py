"""Stretches of zeros or NaN, where a recorder lost its samples."""

from collections.abc import Iterable, Iterator

import numpy as np

from emitprint.arrays import Flags, Ints, Iq

SHORTEST_SILENCE = 64
"""Fewer zeros in a row are what faint 8-bit noise gives."""
_PIECE = SHORTEST_SILENCE // 2


class Gaps:
    """Counts the gaps in samples that pass in order."""

    def __init__(self) -> None:
        self.count = self.lost = self.samples = 0
        self._open = 0
        self._counted = 0

    def watch(self, chunks: Iterable[Iq]) -> Iterator[Iq]:
        for chunk in chunks:
            self.add(chunk)
            yield chunk

    def add(self, chunk: Iq) -> None:
        """A gap may go on from the chunk before."""
        if not len(chunk):
            return
        self.samples += len(chunk)
        if chunk[0] != 0 and chunk[-1] != 0 and _is_clean(chunk):
            self._open = self._counted = 0
            return
        broken = ~np.isfinite(chunk)
        starts, stops = _runs(broken | (chunk == 0))
        lengths = stops - starts
        is_gap = np.logical_or.reduceat(broken, starts) if len(starts) else broken[:0]
        if len(starts) and starts[0] == 0:
            lengths[0] += self._open
            is_gap[0] |= self._counted > 0
            self.count -= self._counted > 0
            self.lost -= self._counted
        is_gap |= lengths >= SHORTEST_SILENCE
        self.count += int(is_gap.sum())
        self.lost += int(lengths[is_gap].sum())
        self._open = int(lengths[-1]) if len(stops) and stops[-1] == len(chunk) else 0
        self._counted = self._open if self._open and is_gap[-1] else 0

    def notes(self) -> list[str]:
        """What to tell the user, if anything."""
        where = "one stretch" if self.count == 1 else f"{self.count:,} stretches"
        note = f"{self.lost:,} of {self.samples:,} samples are zeros or NaN, in {where}."
        return [f"{note} The rest is used."] if self.count else []


def usable_part(samples: Iq) -> Iq:
    """The longest stretch without NaN, less any zeros that pad it.

    Zeros further in are left, because a noiseless on-off signal has them.
    """
    finite = np.isfinite(samples)
    if not finite.all():
        starts, stops = _runs(finite)
        if not len(starts):
            return samples[:0]
        longest = (stops - starts).argmax()
        samples = samples[starts[longest] : stops[longest]]
    signal = np.flatnonzero(samples)
    if not len(signal):
        return samples[:0]
    start = signal[0] if signal[0] >= SHORTEST_SILENCE else 0
    return samples[start : signal[-1] + 1 if len(samples) - signal[-1] > SHORTEST_SILENCE else None]


def _runs(flags: Flags) -> tuple[Ints, Ints]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[::2], edges[1::2]


def _is_clean(chunk: Iq) -> bool:
    """A quick test that passes only if no sample is NaN and no run of zeros is long."""
    whole = len(chunk) // _PIECE * _PIECE
    parts = np.ascontiguousarray(chunk[:whole]).view(np.float32).reshape(-1, 2 * _PIECE)
    energy = np.einsum("ps,ps->p", parts, parts)
    return bool(
        whole and energy.min() > 0 and energy.max() < np.inf and np.isfinite(chunk[whole:]).all()
    )
