"""Following the noise floor from cell to cell.

A cell whose quiet part lies above the floor is either inside a long burst or past a step in the
noise. It is held back until the stream shows which: a burst ends by returning to the floor,
whereas a new floor lasts, looks like noise, and has bursts of its own.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from emitprint.bursts.detection.cells import CELL, Cell, noise_ceiling

LONGEST_BURST = 1 << 21

_RAISED = 1.5
_DROPPED = 0.5
_DRIFT = 3.5
"""How far the floor may have risen, unseen, under a long burst."""
_CELLS_AT_EDGE = 8
"""Noise-like cells that make a floor at either end of the stream."""
_CELLS_ALONE = 96
"""Noise-like cells that make a new floor, with no burst on top of them."""
_CELLS_UNDER_BURST = 4
_SHALLOW_DIP = 1 / 30
_INSTANT = 80 / CELL
_CELLS_OF_DIPS = 24
"""Shallow dips must recur for this long to lower the floor. A strong neighbour causes them too."""
_RECENT = 7


class Floor(NamedTuple):
    power: float
    dc: complex = 0j
    spread: float = 0.0

    def level_of(self, cell: Cell) -> float:
        return cell.low + abs(cell.dc - self.dc) ** 2


SILENCE = Floor(0.0)
"""The floor of a stream that holds zeros between its bursts."""
UNKNOWN = Floor(math.nan)
"""The floor of a stream that has had no quiet part."""


def _floor_of(cell: Cell) -> Floor:
    return Floor(cell.low, cell.dc, cell.spread)


def _towers_over(peak: float, floor: Floor) -> bool:
    return peak > floor.power * max(4.0, noise_ceiling(floor.spread, 6))


def _is_dip(cell: Cell, floor: Floor) -> bool:
    """Whether a cell sinks below the floor only briefly and not far, or only for an instant."""
    longest = 0.75 if cell.low > _SHALLOW_DIP * floor.power else _INSTANT
    return cell.low < _DROPPED * floor.power and cell.share < longest


def _quietness(cell: Cell) -> float:
    return cell.low + 0.01 * abs(cell.dc) ** 2


@dataclass
class _Plateau:
    """A run of cells above the floor."""

    recent: deque[Cell] = field(default_factory=lambda: deque(maxlen=_RECENT))
    cells: int = 0
    noisy: int = 0
    """How long it has looked like noise, in cells."""
    peak: float = 0.0

    def add(self, cell: Cell, floor: Floor | None) -> None:
        self.recent.append(cell)
        self.cells += 1
        only_dc_moved = floor is not None and cell.low < 2 * floor.power
        self.noisy = self.noisy + 1 if cell.noisy or only_dc_moved else max(self.noisy - 3, 0)
        self.peak = max(self.peak, cell.peak)

    def base(self) -> Cell:
        """The recent cell that would be the floor: the lowest, unless that is a dip in noise."""
        ranked = sorted(self.recent, key=_quietness)
        usual = ranked[len(ranked) // 2]
        dip = usual.noisy and usual.share > 0.75 and _is_dip(ranked[0], _floor_of(usual))
        return usual if dip and len(ranked) > 2 else ranked[0]


class FloorTracker:
    """Takes cells in order, and gives each one's floor in order, as soon as that is certain."""

    def __init__(self) -> None:
        self._floor: Floor | None = None
        self._cells = self._first_dip = 0
        self._last_dip = -_CELLS_OF_DIPS
        self._had_silence = False
        self._held = 0
        self._plateau: _Plateau | None = None

    def add(self, cell: Cell) -> list[Floor]:
        floor = self._floor
        self._cells += 1
        if floor is None and cell.silent:
            self._had_silence = True
            return self._settle(cell, SILENCE)
        if math.isnan(cell.low) or cell.silent:
            if floor is None:
                self._held += 1
                return self._release(UNKNOWN) if self._held > LONGEST_BURST // CELL else []
            return self._settle(cell, floor)
        if floor is not None and floor.level_of(cell) < _RAISED * floor.power:
            self._follow(cell, floor)
            return self._settle(cell, floor)
        return self._hold(cell)

    def finish(self) -> list[Floor]:
        """The floors of the cells that are still held when the stream ends."""
        plateau = self._plateau
        if plateau is None:
            return self._release(self._floor or SILENCE)
        base = _floor_of(plateau.base())
        contrast = self._floor is None and _towers_over(plateau.peak, base)
        if contrast or plateau.noisy >= _CELLS_AT_EDGE:
            return self._release(base)
        return self._release(self._floor or UNKNOWN)

    def _release(self, floor: Floor) -> list[Floor]:
        held, self._held = self._held, 0
        return [floor] * held

    def _settle(self, cell: Cell, floor: Floor) -> list[Floor]:
        """Release all that is held, but keep a cell that ends high: a step may begin in it."""
        rising = cell.tail > _RAISED * floor.power
        self._plateau = None
        self._held += not rising
        floors = self._release(floor)
        self._held += rising
        return floors

    def _follow(self, cell: Cell, floor: Floor) -> None:
        if floor.level_of(cell) >= _DROPPED * floor.power:
            weight = cell.share / 2
            self._floor = Floor(
                floor.power + weight * (cell.low - floor.power),
                floor.dc + weight * (cell.dc - floor.dc),
                floor.spread + weight / 2 * (cell.spread - floor.spread),
            )
            return
        if self._cells - self._last_dip > _CELLS_OF_DIPS // 2:
            self._first_dip = self._cells
        self._last_dip = self._cells
        if not _is_dip(cell, floor) or self._cells - self._first_dip >= _CELLS_OF_DIPS:
            self._floor = _floor_of(cell)

    def _hold(self, cell: Cell) -> list[Floor]:
        plateau = self._plateau = self._plateau or _Plateau()
        plateau.add(cell, self._floor)
        self._held += 1
        lowest = plateau.base()
        base = _floor_of(lowest)
        endless = plateau.cells > LONGEST_BURST // CELL
        under_burst = _towers_over(plateau.peak, base) and base.level_of(cell) < 2 * base.power
        if self._floor is None:
            enough = _CELLS_ALONE if self._had_silence else _CELLS_AT_EDGE
            may_be_dip = lowest.share < 0.6 and _is_dip(lowest, Floor(lowest.peak / 2))
            is_floor = under_burst or plateau.noisy >= enough
            is_floor = is_floor and (not may_be_dip or plateau.cells >= _CELLS_OF_DIPS)
        elif under_burst:
            drifted = cell.noisy and lowest.share > 0.5 and base.power < _DRIFT * self._floor.power
            is_floor = endless or drifted or plateau.noisy >= _CELLS_UNDER_BURST
        else:
            is_floor = plateau.noisy >= _CELLS_ALONE
        if is_floor:
            self._floor, self._plateau = base, None
            return self._release(base)
        return self._release(self._floor or UNKNOWN) if endless else []
