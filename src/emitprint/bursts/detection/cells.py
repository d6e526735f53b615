"""What each cell of a stream says about the noise, judged on its own.

Cells lie on a fixed grid and each is measured alone, so chunking cannot change a result.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats, Iq

BLOCK = 16
CELL = 4096
BLOCKS = CELL // BLOCK
STRETCH = 64
"""Samples in the short average by which quiet and loud are told apart."""

_GAUSSIAN_KURTOSIS = 1.7
"""Noise has 2 and a steady envelope has 1."""
_CORRELATIONS = [0.5, 0.93]
_FADES = np.array([[4, 1.4, 1.1, 1.8], [40, 3, 1.2, 3], [1000, 20, 1.3, 6]], np.float32)
"""For white, filtered and very narrow noise: how far its lowest average over 16, 64 and 512
samples lies below its mean, and how far its highest over 64 lies above."""
_DC_WANDER = 1e-3
"""A receiver's DC offset drifts and hums by about this share of its own power."""
_UNSIGNED_ZERO = 2 * (0.5 / 128) ** 2
"""The power of silence in unsigned 8 bits, which have no code for zero."""
_COARSEST_STEP = 0.01
"""Steps larger than an 8-bit converter's are signal, not quantisation."""


class Cell(NamedTuple):
    """Powers are about `dc`, and leave out blocks of zeros or NaN."""

    low: float
    """The mean power of the quiet part; NaN if no block is usable."""
    dc: complex
    spread: float
    """The relative variance of a quiet stretch's power, which is larger in filtered noise."""
    share: float
    """How much of the cell is quiet."""
    noisy: bool
    """Whether the quiet part has the envelope of noise."""
    peak: float
    tail: float
    """The power of the last stretch; at most 0 if that is not usable."""
    silent: bool
    """Whether some block holds nothing but zeros."""
    least: float
    """The power that the converter's last bit can make alone, if the quiet part is that faint."""


class Blocks(NamedTuple):
    """One row for each cell. The energy is 0 in silence and where a sample is not finite."""

    energy: Floats
    mean: Iq

    def power(self, dc: Iq) -> Floats:
        """Each block's power about its cell's DC offset."""
        dc = dc[:, None]
        cross = (self.mean * (2 * dc.conj())).real
        return np.maximum(self.energy - cross + _squared(dc), 1e-6 * self.energy)


def measure(samples: Iq, *, opening: bool) -> tuple[Blocks, list[Cell]]:
    """Measure a whole number of cells. `opening` says that they are the stream's first."""
    grid = samples.reshape(-1, BLOCKS, BLOCK)
    blocks, silent = _blocks(grid)
    live = _away_from_gaps(blocks.energy > 0)
    live[0, : opening * STRETCH // BLOCK] = False  # Filters are still filling, and sound quiet.
    rough = _rough_dc(blocks, live)
    power = blocks.power(rough)
    power[~live] = np.inf
    stretches = _forward_mean(power, STRETCH // BLOCK)
    faint = grid[np.arange(len(grid))[:, None], np.argpartition(power, 4, axis=1)[:, :4]]
    quiet, calm = _quiet_part(power, stretches, _correlation(faint - rough[:, None, None]))

    in_quiet, in_calm = _mean_over(quiet), _mean_over(calm)
    dc = in_quiet(blocks.mean)
    low = in_quiet(blocks.power(dc))
    least = _last_bit_power(grid, faint, silent)
    noisy = (_kurtosis(grid, dc, low, quiet) > _GAUSSIAN_KURTOSIS) | (low < 2 * least)
    stretches[np.isinf(stretches)] = 0
    spread = in_calm((stretches * calm / in_calm(stretches)[:, None] - 1) ** 2)
    peak, tail = stretches.max(axis=1), stretches[:, -STRETCH // BLOCK]
    columns = (
        np.maximum(low, np.maximum(least, _DC_WANDER * _squared(dc))),
        dc,
        np.where(np.isfinite(spread), spread, 0),
        quiet.mean(axis=1),
        noisy,
        peak - _squared(rough - dc),
        tail - _squared(rough - dc),
        silent,
        least,
    )
    return blocks, list(map(Cell._make, zip(*(each.tolist() for each in columns), strict=True)))


def noise_ceiling(spread: Any, sigmas: float) -> Any:
    """The multiple of its mean that a noise power stays under (Wilson and Hilferty's rule)."""
    return (1 - spread / 9 + sigmas * spread**0.5 / 3) ** 3


def _squared(values: Iq) -> Floats:
    return values.real**2 + values.imag**2


def _mean_over(chosen: Flags) -> Callable[[np.ndarray], np.ndarray]:
    """A function that averages each row of finite values over the chosen blocks."""
    weights = chosen.astype(np.float32)
    count = np.einsum("cb->c", weights)
    return lambda values: np.einsum("cb->c", values * weights) / count


def _blocks(grid: Iq) -> tuple[Blocks, Flags]:
    """The blocks, and which cells have a block of silence."""
    parts = grid.view(np.float32)
    energy = np.einsum("cbs,cbs->cb", parts, parts) / BLOCK
    mean = np.einsum("cbs->cb", grid) * np.float32(1 / BLOCK)
    if (faint := energy == _UNSIGNED_ZERO).any():
        energy[faint & (_squared(mean) == _UNSIGNED_ZERO)] = 0
    silent = (energy == 0).any(axis=1)
    if not (finite := np.isfinite(energy)).all():
        energy[~finite] = mean[~finite] = 0
    return Blocks(energy, mean), silent


def _forward_mean(values: np.ndarray, count: int) -> np.ndarray:
    """The mean of `count` (a power of two) blocks from each block on; infinite past the end."""
    total, width = values, 1
    while width < count:
        total, width = total[:, :-width] + total[:, width:], 2 * width
    means = np.full(values.shape, np.inf, values.dtype)
    means[:, : total.shape[1]] = total / count
    return means


def _away_from_gaps(whole: Flags) -> Flags:
    """Blocks that neither lie in nor touch a stretch of zeros or NaN."""
    live = whole.copy()
    live[:, 1:] &= whole[:, :-1]
    live[:, :-1] &= whole[:, 1:]
    return live


def _rough_dc(blocks: Blocks, live: Flags) -> Iq:
    """The cell's mean, or that of its faintest part where a carrier near 0 Hz would pull it."""
    energy = np.where(live, blocks.energy, np.inf)
    faint = energy <= 3 * energy.min(axis=1, keepdims=True)
    contrast = _mean_over(faint)(blocks.energy) < 0.25 * _mean_over(live)(blocks.energy)
    return _mean_over(live & (faint | ~contrast[:, None]))(blocks.mean)


def _correlation(faint: Iq) -> Floats:
    """How narrowband the faintest blocks are, and so how far their faintness may be a mere fade."""
    lagged = np.abs((faint[..., 1:] * faint[..., :-1].conj()).sum(axis=(1, 2)))
    return lagged / (_squared(faint[..., 1:]) + _squared(faint[..., :-1])).sum(axis=(1, 2)) * 2


def _quiet_part(power: Floats, stretches: Floats, correlation: Floats) -> tuple[Flags, Flags]:
    """The quiet blocks, and those of them that begin a whole quiet stretch.

    The lowest average at each of three scales, raised by how far noise fades at that scale, is a
    guess at the floor. The lowest guess finds a short gap in dense traffic too.
    """
    fades = _FADES[np.searchsorted(_CORRELATIONS, correlation)]
    scales = power, stretches, _forward_mean(stretches, 32)
    guess = (np.stack([each.min(axis=1) for each in scales], axis=1) * fades[:, :3]).min(axis=1)
    calm = stretches < (guess * fades[:, 3])[:, None]
    return calm | (power < guess[:, None]), calm


def _kurtosis(grid: Iq, dc: Iq, low: Floats, quiet: Flags) -> Floats:
    """Mean fourth power over squared mean power, from a quarter of the quiet samples."""
    power = np.abs(grid.reshape(len(grid), -1)[:, ::4] - dc[:, None]) ** 2 / low[:, None]
    power[~quiet.repeat(BLOCK // 4, axis=1)] = 0
    count = np.count_nonzero(quiet, axis=1) * (BLOCK // 4)
    return np.einsum("cs,cs->c", power, power) * count / np.einsum("cs->c", power) ** 2


def _last_bit_power(grid: Iq, faint: Iq, silent: Flags) -> Floats:
    """Half the square of the converter's step, in cells whose faint samples often repeat."""
    coarse = silent | ((faint.real[..., 1:] == faint.real[..., :-1]).mean(axis=(1, 2)) > 0.25)
    step = _smallest_step(faint)
    unsure = coarse & (silent | (step >= _COARSEST_STEP))
    if unsure.any():
        step[unsure] = _smallest_step(grid[unsure].reshape(-1, 1, CELL))
    return np.where(coarse & (step < _COARSEST_STEP), step**2 / 2, 0)


def _smallest_step(grid: Iq) -> Floats:
    steps = np.abs(np.diff(grid).view(np.float32))
    return np.where(steps > 0, steps, np.inf).min(axis=(1, 2))
