"""The unbroken runs of signal above the floor: where they lie, and what kind each is."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats, Ints, Iq
from emitprint.bursts.detection.cells import (
    BLOCK,
    BLOCKS,
    CELL,
    STRETCH,
    Blocks,
    Cell,
    noise_ceiling,
)
from emitprint.bursts.detection.floor import Floor
from emitprint.bursts.detection.tape import Tape

_REACH = 4
"""Blocks on either side in the average that finds weak signal."""
_PIECE = 1 << 12
"""Blocks in each piece of a run that is too long to wait for."""
_PROBES = np.arange(48) * 0.6180339887 % 1
"""Where a pulse is sampled: evenly, but in step with no symbol rate."""
_EDGE = np.arange(-BLOCK, 3 * BLOCK)
_CELL_FLOOR = np.dtype([("power", np.float32), ("dc", np.complex64), ("noise", np.float32)])


class Kind(IntEnum):
    PACKET = 0
    """Modulated, and so a whole transmission."""
    KEYED = 1
    """A carrier that is switched faster than blocks resolve."""
    CARRIER = 2
    """Unmodulated, and so perhaps one pulse of many."""


class Pulse(NamedTuple):
    start: int
    stop: int
    level: float
    """Power over the floor, as a ratio."""
    noise: float
    """The floor's own power: 0 in digital silence, NaN where there has been no quiet part."""
    kind: int
    turn: float
    """The carrier's frequency in radians per sample."""


class PulseFinder:
    """Takes measured cells and their floors, and gives each pulse once it has ended."""

    def __init__(self, samples: Tape) -> None:
        self._samples = samples
        self._floors = Tape(_CELL_FLOOR)
        self._levels = Tape(np.float32)
        self._limits = Tape(np.dtype((np.void, 8)))
        self._decided = 0
        self._open: int | None = None

    @property
    def horizon(self) -> int:
        """No pulse that is still to come starts before this sample."""
        return ((self._decided if self._open is None else self._open) - 1) * BLOCK

    def add(self, blocks: Blocks, cells: list[Cell], floors: list[Floor]) -> list[Pulse]:
        noise, dc, spread = (np.array(column) for column in zip(*floors, strict=True))
        least = np.array([max(cell.least, 1e-9 * cell.peak, 1e-30) for cell in cells])
        table = np.empty(len(cells), _CELL_FLOOR)
        table["power"], table["dc"], table["noise"] = np.fmax(noise, least), dc, noise
        levels = blocks.power(table["dc"]) / table["power"][:, None]
        levels[~((blocks.energy > 0) & (levels < np.inf))] = 0
        strong = np.maximum(5, noise_ceiling(np.minimum(spread * STRETCH / BLOCK, 1), 7))
        weak = np.maximum(1.8, noise_ceiling(spread * STRETCH / BLOCK / (2 * _REACH + 1), 7))
        limits = np.stack([strong, weak], axis=1).astype(np.float32)
        self._floors.append(table)
        self._levels.append(levels.ravel())
        self._limits.append(limits.view((np.void, 8)).ravel())
        return self._advance(self._levels.end - _REACH, last=False)

    def finish(self) -> list[Pulse]:
        return self._advance(self._levels.end, last=True) if self._levels.end else []

    def _advance(self, stop: int, *, last: bool) -> list[Pulse]:
        on = np.concatenate([[self._open is not None], self._on(stop), np.zeros(int(last), bool)])
        edges = (np.flatnonzero(on[1:] != on[:-1]) + self._decided).tolist()
        edges = edges if self._open is None else [self._open, *edges]
        unfinished = len(edges) % 2
        runs = []
        for start, end in zip(edges[::2], [*edges[1::2], stop], strict=False):
            while end - start > 2 * _PIECE:
                runs.append((start, start + _PIECE))
                start += _PIECE
            runs.append((start, end))
        self._open = runs.pop()[0] if unfinished else None
        self._decided = stop
        pulses = self._describe(*np.array(runs).T) if runs else []
        self._levels.forget(self.horizon // BLOCK - _REACH)
        for tape in (self._floors, self._limits):
            tape.forget(self.horizon // CELL)
        return pulses

    def _on(self, stop: int) -> Flags:
        """A block is on if it is strong itself, or if it lies in a stretch of weak signal."""
        count, first = stop - self._decided, max(self._decided - _REACH, 0)
        levels = np.zeros(count + 2 * _REACH, np.float32)
        known = self._levels.view(first, stop + _REACH)
        levels[first - self._decided + _REACH :][: len(known)] = known
        limits = self._limits.view(self._decided // BLOCKS, self._limits.end)
        strong, weak = (
            limits.view(np.float32)
            .reshape(-1, 2)
            .T.repeat(BLOCKS, axis=1)[:, self._decided % BLOCKS :][:, :count]
        )
        total, peak = np.zeros((2, count), np.float32)
        cap = 2 * weak - 0.7
        for shift in range(2 * _REACH + 1):
            total += np.minimum(levels[shift : shift + count], cap)
            np.maximum(peak, levels[shift : shift + count], out=peak)
        # Beside a far stronger block the average would only blur the edge and fill true gaps.
        own = levels[_REACH:-_REACH]
        return (own > strong) | ((total > (2 * _REACH + 1) * weak) & (4.5 * own > peak))

    def _describe(self, first: Ints, end: Ints) -> list[Pulse]:
        floor = self._floors.take(first // BLOCKS)
        known = np.append(self._levels.view(first[0], end[-1]), 0)
        total = np.add.reduceat(known, np.stack([first, end], axis=1).ravel() - first[0])[::2]
        level = np.maximum(total / (end - first), 2)
        start = first * BLOCK + self._edge(first * BLOCK, _EDGE, floor, level)
        stop = end * BLOCK - self._edge(end * BLOCK - 1, -_EDGE, floor, level)
        start = np.clip(start, 0, end * BLOCK - 1)
        stop = np.maximum(np.minimum(stop, self._samples.end), start + 1)
        level = 1 + (level - 1) * (end - first) * BLOCK / np.maximum(stop - start, BLOCK)
        kind, turn = self._classify(start, stop - start, floor["dc"], level)
        columns = (start, stop, level, floor["noise"], kind, turn)
        return list(map(Pulse._make, zip(*(each.tolist() for each in columns), strict=True)))

    def _edge(self, rough: Ints, inward: Ints, floor: np.ndarray, level: Floats) -> Ints:
        """How far inside its rough place an edge most likely lies."""
        raw = self._samples.take(rough[:, None] + inward)
        power = np.abs(raw - floor["dc"][:, None]) ** 2 / floor["power"][:, None]
        gain = np.where((raw != 0) & (power < np.inf), power, 0)
        gain -= (np.log(level) * level / (level - 1))[:, None]
        before = np.cumsum(gain[:, :-1], axis=1, dtype=np.float64)
        return np.where(before.min(axis=1) < 0, before.argmin(axis=1) + 1, 0) - BLOCK

    def _classify(self, start: Ints, length: Ints, dc: Iq, level: Floats) -> tuple[Ints, Floats]:
        """Tell carriers from packets by how well a sample predicts a later one."""
        lag = np.clip(length // 4, 2, 47)
        room = np.maximum(length - lag - 1, 0)
        places = start[:, None] + (_PROBES * room[:, None]).astype(np.int64)

        def later(by: Ints | int) -> Iq:
            at = np.minimum(places + np.reshape(by, (-1, 1)), (start + length - 1)[:, None])
            return np.nan_to_num(self._samples.take(at) - dc[:, None], posinf=0, neginf=0)

        here = later(0)
        clean = 1 - 1 / level
        pairs = [later(by) for by in (1, 2, lag, lag * 5 // 8)]
        products = [there * here.conj() for there in pairs]
        size = [np.abs(product).sum(axis=1) for product in products]
        power = [(np.abs(here) ** 2 + np.abs(there) ** 2).sum(axis=1) / 2 for there in pairs]
        coherent = np.logical_and.reduce(
            [np.abs(products[k].sum(axis=1)) > 0.7 * clean * size[k] for k in (2, 3)]
        )
        slow, steady = (size[k] > 0.88 * clean**0.5 * power[k] for k in (1, 2))
        kind = np.select([coherent & steady & slow, coherent & slow], [Kind.CARRIER, Kind.KEYED])
        kind[length < 2 * BLOCK] = Kind.CARRIER
        return kind, np.angle(products[0].sum(axis=1))


def carrier_distance(one: Pulse, other: Pulse) -> float:
    """How far apart two pulses' frequencies are, in radians per sample."""
    return abs(math.remainder(one.turn - other.turn, math.tau))
