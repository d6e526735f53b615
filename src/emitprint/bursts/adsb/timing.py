"""The layout of a Mode S frame, in chips of half a microsecond and in samples."""

import math
from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Iq
from emitprint.errors import InputError

CHIP_RATE_HZ = 2e6
PULSE_CHIPS = (0, 2, 7, 9)
PREAMBLE_CHIPS = 16
FRAME_BITS = 112
FRAME_CHIPS = PREAMBLE_CHIPS + 2 * FRAME_BITS
MARGIN_CHIPS = 6

_HIGHEST_RATE_HZ = 1e9


@dataclass(frozen=True)
class Timing:
    """Frames are searched for in cells: means of as many samples as fit in half a chip."""

    sample_rate: float

    def __post_init__(self) -> None:
        if not CHIP_RATE_HZ <= self.sample_rate <= _HIGHEST_RATE_HZ:
            raise InputError(
                f"ADS-B needs 2 MS/s to 1 GS/s, and the sample rate is {self.sample_rate:,.10g} "
                "a second. Check --sample-rate, or record faster."
            )

    @property
    def cell(self) -> int:
        """Samples in a cell."""
        return max(1, int(self.sample_rate / (2 * CHIP_RATE_HZ)))

    @property
    def chip(self) -> float:
        """Cells in a chip: from 1 to under 4."""
        return self.sample_rate / (CHIP_RATE_HZ * self.cell)

    @property
    def margin(self) -> int:
        """Cells that are kept before a frame, and after it."""
        return math.ceil(MARGIN_CHIPS * self.chip)

    @property
    def span(self) -> int:
        """Cells in a frame with both its margins."""
        return math.ceil(FRAME_CHIPS * self.chip) + 2 * self.margin

    def cells(self, samples: Iq) -> Iq:
        """The sum of each whole cell. Summing before the envelope is taken lowers the noise."""
        stop = len(samples) // self.cell * self.cell
        total = samples[: stop : self.cell].astype(np.complex64)
        for offset in range(1, self.cell):
            total += samples[offset : stop : self.cell]
        return total
