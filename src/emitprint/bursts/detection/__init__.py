"""Finding transmissions in a stream, with no settings, the same however it is chunked.

Samples become measured cells, cells get a noise floor, runs above it are pulses, and pulses are
joined into transmissions. Each stage holds back only what it cannot yet decide.
"""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts.detection.cells import BLOCKS, CELL, Blocks, Cell, measure
from emitprint.bursts.detection.floor import LONGEST_BURST, Floor, FloorTracker
from emitprint.bursts.detection.joining import Extent, Joiner
from emitprint.bursts.detection.pulses import Pulse, PulseFinder
from emitprint.bursts.detection.tape import Tape

__all__ = ["LONGEST_BURST", "Extent", "Tape", "detect"]

_BATCH = 1 << 19
_SWELL_DB = 4.5


class _Scanner:
    """Samples to pulses."""

    def __init__(self) -> None:
        self.samples = Tape(np.complex64)
        self.finder = PulseFinder(self.samples)
        self._tracker = FloorTracker()
        self._energy, self._mean = Tape(np.float32), Tape(np.complex64)
        self._waiting: list[Cell] = []
        self._measured = 0

    def add(self, chunk: Iq) -> list[Pulse]:
        self.samples.append(chunk)
        stop = self.samples.end // CELL * CELL
        if stop == self._measured:
            return []
        with np.errstate(all="ignore"):
            return self._find(self._measure(self.samples.view(self._measured, stop)))

    def finish(self) -> list[Pulse]:
        rest = self.samples.view(self._measured, self.samples.end)
        padded = np.full(CELL, np.nan, np.complex64)
        padded[: len(rest)] = rest
        with np.errstate(all="ignore"):
            floors = self._measure(padded) if len(rest) else []
            return self._find(floors + self._tracker.finish()) + self.finder.finish()

    def _measure(self, samples: Iq) -> list[Floor]:
        blocks, cells = measure(samples, opening=not self._measured)
        self._measured += len(samples)
        self._energy.append(blocks.energy.ravel())
        self._mean.append(blocks.mean.ravel())
        self._waiting += cells
        return [floor for cell in cells for floor in self._tracker.add(cell)]

    def _find(self, floors: list[Floor]) -> list[Pulse]:
        if not floors:
            return []
        start = self._energy.end - len(self._waiting) * BLOCKS
        stop = start + len(floors) * BLOCKS
        cells, self._waiting = self._waiting[: len(floors)], self._waiting[len(floors) :]
        tapes = (self._energy, self._mean)
        blocks = Blocks(*(tape.view(start, stop).reshape(-1, BLOCKS) for tape in tapes))
        for tape in tapes:
            tape.forget(stop)
        return self.finder.add(blocks, cells, floors)


def detect(
    chunks: Iterable[Iq], sample_rate: float | None, window: int
) -> Iterator[tuple[Extent, Iq]]:
    """Each transmission with its samples, which stay valid only until the next is asked for.

    A signal that never ends comes in pieces that are whole numbers of `window`.
    """
    scanner, joiner = _Scanner(), Joiner(sample_rate, window)

    def transmissions(pulses: list[Pulse], horizon: float) -> Iterator[tuple[Extent, Iq]]:
        for extent in joiner.add(pulses, horizon):
            samples = scanner.samples.view(extent.start, extent.stop)
            if not _is_swell(extent, samples):
                yield extent, samples

    for chunk in chunks:
        for start in range(0, len(chunk), _BATCH):
            pulses = scanner.add(chunk[start : start + _BATCH])
            yield from transmissions(pulses, scanner.finder.horizon)
            scanner.samples.forget(joiner.oldest(scanner.finder.horizon) - CELL)
    yield from transmissions(scanner.finish(), math.inf)


def _is_swell(extent: Extent, samples: Iq) -> bool:
    """Whether this is only the noise rising for a while, as it does in every real receiver."""
    if extent.snr_db is None or extent.snr_db >= _SWELL_DB or extent.continuous:
        return False
    with np.errstate(all="ignore"):
        power = np.abs(samples - samples.mean()).astype(np.float64) ** 2
        return not power.var() < (0.85 - 4 / len(power) ** 0.5) * power.mean() ** 2
