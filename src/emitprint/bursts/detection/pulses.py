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
_AROUND = 2 * _REACH + 1
_PIECE = 1 << 12
"""Blocks in each piece of a run that is too long to wait for."""
_PROBES = np.arange(64) * 0.6180339887 % 1
"""Where a pulse is sampled: evenly, but in step with no symbol rate."""
_EDGE = np.arange(-BLOCK, 3 * BLOCK)
_CELL_FLOOR = np.dtype(
    [("dc", np.complex64), *((name, np.float32) for name in ("power", "noise", "strong", "weak"))]
)
"""A floor, its power kept above zero, and the levels that one block and an average must pass."""


class Kind(IntEnum):
    PACKET = 0
    """Modulated, and so a whole transmission."""
    KEYED = 1
    """Narrowband with a changing envelope, as a carrier switched within a block has."""
    CARRIER = 2
    """Unmodulated, and so perhaps one pulse of many."""


class Pulse(NamedTuple):
    start: int
    stop: int
    level: float
    """Power over the floor, as a ratio."""
    power: float
    noise: float
    """The floor's own power: 0 in digital silence, NaN where there has been no quiet part."""
    kind: int
    turn: float
    """How far the carrier's phase turns in two samples."""


class PulseFinder:
    """Takes measured cells and their floors, and gives each pulse once it has ended."""

    def __init__(self, samples: Tape) -> None:
        self._samples = samples
        self._floors = Tape(_CELL_FLOOR)
        self._levels, self._powers = Tape(np.float32), Tape(np.float32)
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
        power = blocks.power(table["dc"]) * (blocks.energy > 0)
        table["strong"] = np.maximum(5, noise_ceiling(np.minimum(spread * STRETCH / BLOCK, 1), 7))
        table["weak"] = np.maximum(1.8, noise_ceiling(spread * STRETCH / BLOCK / _AROUND, 7))
        self._floors.append(table)
        self._levels.append((power / table["power"][:, None]).ravel())
        self._powers.append(power.ravel())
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
        for tape in (self._levels, self._powers):
            tape.forget(self.horizon // BLOCK - _REACH)
        self._floors.forget(self.horizon // CELL)
        return pulses

    def _on(self, stop: int) -> Flags:
        """A block is on if it is strong itself, or if it lies in a stretch of weak signal."""
        count, first = stop - self._decided, max(self._decided - _REACH, 0)
        levels = np.zeros(count + 2 * _REACH, np.float32)
        known = self._levels.view(first, stop + _REACH)
        levels[first - self._decided + _REACH :][: len(known)] = known
        floors = self._floors.view(self._decided // BLOCKS, self._floors.end)
        skip = self._decided % BLOCKS
        strong, weak = (floors[name].repeat(BLOCKS)[skip:][:count] for name in ("strong", "weak"))
        total, peak = np.zeros((2, count), np.float32)
        cap = 2 * weak - 0.7
        for shift in range(_AROUND):
            total += np.minimum(levels[shift : shift + count], cap)
            np.maximum(peak, levels[shift : shift + count], out=peak)
        # Beside a far stronger block the average would only blur the edge and fill true gaps.
        own = levels[_REACH:-_REACH]
        return (own > strong) | ((total > _AROUND * weak) & (4.5 * own > peak))

    def _describe(self, first: Ints, end: Ints) -> list[Pulse]:
        floor = self._floors.take(first // BLOCKS)
        known = np.append(self._powers.view(first[0], end[-1]), 0)
        total = np.add.reduceat(known, np.stack([first, end], axis=1).ravel() - first[0])[::2]
        level = np.maximum(total / (end - first) / floor["power"], 2)
        start = first * BLOCK + self._edge(first * BLOCK, _EDGE, floor, level)
        stop = end * BLOCK - self._edge(end * BLOCK - 1, -_EDGE, floor, level)
        start = np.clip(start, 0, end * BLOCK - 1)
        stop = np.maximum(np.minimum(stop, self._samples.end), start + 1)
        level = 1 + (level - 1) * (end - first) * BLOCK / np.maximum(stop - start, BLOCK)
        kind, turn = self._classify(start, stop - start, floor["dc"], level)
        columns = (start, stop, level, level * floor["power"], floor["noise"], kind, turn)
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
        lag = np.maximum(np.clip(length // 4, 2, 47), length // 40)
        lags = np.minimum([0 * lag, 0 * lag + 2, lag, lag * 5 // 8], length - 1)
        room = length - 1 - lags.max(axis=0)
        places = start[:, None] + (_PROBES * room[:, None]).astype(np.int64)
        probes = self._samples.take(places + lags[..., None]) - dc[:, None]
        here, there = probes[0], probes[1:]
        power = np.einsum("lpk,lpk->lp", *[probes.view(np.float32)] * 2)
        products = there * here.conj()
        size = np.abs(products).sum(axis=2)
        # Both are near 1 for a plain carrier, once the share of noise is allowed for.
        clean = 1 - 1 / level
        phase = np.abs(products.sum(axis=2)) / size / clean
        envelope = 2 * size / (power[0] + power[1:]) / clean**0.5
        steady = envelope.mean(axis=0) > 0.92
        kind = np.select(
            [
                (steady & (phase[1:].min(axis=0) > 0.7)) | (length < 2 * BLOCK),
                ~steady & (phase[0] > 0.7) & (envelope[0] > envelope[1:].mean(axis=0) + 0.1),
            ],
            [Kind.CARRIER, Kind.KEYED],
        )
        return kind, np.angle(products[0].sum(axis=1))


def carrier_distance(one: Pulse, other: Pulse) -> float:
    """How far apart two pulses' frequencies are, in radians per two samples."""
    return abs(math.remainder(one.turn - other.turn, math.tau))
