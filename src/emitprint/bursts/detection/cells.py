"""What each cell of a stream says about the noise, judged on its own.

Cells lie on a fixed grid and each is measured alone, so chunking cannot change a result.
"""

from typing import NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats, Iq

BLOCK = 16
CELL = 4096
BLOCKS = CELL // BLOCK
STRETCH = 64
"""Samples in the short average by which quiet and loud are told apart."""

_GAUSSIAN_KURTOSIS = 1.7
"""Noise has 2 and a steady envelope has 1."""
_DC_WANDER = 1e-3
"""A receiver's DC offset drifts and hums by about this share of its own power."""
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
    """The power of the last stretch; 0 if that is not usable."""
    silent: bool
    """Whether some block holds nothing but zeros."""
    least: float
    """The power that the converter's last bit can make alone, if the quiet part is that faint."""


class Blocks(NamedTuple):
    """One row for each cell. Both are NaN where a sample is not finite."""

    energy: Floats
    mean: Iq

    def power(self, dc: Iq) -> Floats:
        """Each block's power about its cell's DC offset."""
        dc = dc[:, None]
        cross = self.mean.real * dc.real + self.mean.imag * dc.imag
        return np.maximum(self.energy - 2 * cross + _squared(dc), 1e-6 * self.energy)


def measure(samples: Iq) -> tuple[Blocks, list[Cell]]:
    """Measure a whole number of cells."""
    grid = samples.reshape(-1, BLOCKS, BLOCK)
    parts = grid.view(np.float32)
    energy = np.einsum("cbs,cbs->cb", parts, parts) / BLOCK
    blocks = Blocks(energy, np.einsum("cbs->cb", grid) / np.float32(BLOCK))
    live = _usable(energy)
    dc = _rough_dc(blocks, live)
    power = np.where(live, blocks.power(dc), np.inf)
    stretches = _forward_mean(power, STRETCH // BLOCK)
    faintest = np.argpartition(power, 4, axis=1)[:, :4, None]
    faint = np.take_along_axis(grid, faintest, axis=1)
    quiet, calm = _quiet_part(power, stretches, _is_filtered(faint - dc[:, None, None]))

    rough, dc = dc, _mean_where(blocks.mean, quiet)
    low = _mean_where(blocks.power(dc), quiet)
    least = _last_bit_power(grid, faint)
    spread = _mean_where((stretches / _mean_where(stretches, calm)[:, None] - 1) ** 2, calm)
    noisy = (_kurtosis(grid, dc, low, quiet) > _GAUSSIAN_KURTOSIS) | (low < 2 * least)
    stretches = np.maximum(stretches - _squared(rough - dc)[:, None], 0)
    stretches[~np.isfinite(stretches)] = 0
    columns = (
        np.maximum(low, np.maximum(least, _DC_WANDER * _squared(dc))),
        dc,
        np.nan_to_num(spread),
        quiet.mean(axis=1),
        noisy,
        stretches.max(axis=1),
        stretches[:, -STRETCH // BLOCK],
        (energy == 0).any(axis=1),
        least,
    )
    return blocks, list(map(Cell._make, zip(*(each.tolist() for each in columns), strict=True)))


def noise_ceiling(spread: Floats, sigmas: float) -> Floats:
    """The multiple of its mean that a noise power stays under (Wilson and Hilferty's rule)."""
    return (1 - spread / 9 + sigmas * spread**0.5 / 3) ** 3


def _squared(values: Iq) -> Floats:
    return values.real**2 + values.imag**2


def _mean_where(values: np.ndarray, chosen: Flags) -> np.ndarray:
    return np.where(chosen, values, 0).sum(axis=1) / chosen.sum(axis=1, dtype=np.float32)


def _forward_mean(values: np.ndarray, count: int) -> np.ndarray:
    """The mean of `count` (a power of two) blocks from each block on; infinite past the end."""
    total, width = values, 1
    while width < count:
        total, width = total[:, :-width] + total[:, width:], 2 * width
    means = np.full(values.shape, np.inf, values.dtype)
    means[:, : total.shape[1]] = total / count
    return means


def _usable(energy: Floats) -> Flags:
    """Blocks that neither lie in nor touch a stretch of zeros or NaN."""
    whole = (energy > 0) & (energy < np.inf)
    live = whole.copy()
    live[:, 1:] &= whole[:, :-1]
    live[:, :-1] &= whole[:, 1:]
    return live


def _rough_dc(blocks: Blocks, live: Flags) -> Iq:
    """The cell's mean, or that of its faintest part where a carrier near 0 Hz would pull it."""
    energy = np.where(live, blocks.energy, np.inf)
    faint = energy <= 3 * energy.min(axis=1, keepdims=True)
    contrast = _mean_where(energy, faint) < 0.25 * _mean_where(energy, live)
    return _mean_where(blocks.mean, live & (faint | ~contrast[:, None]))


def _is_filtered(faint: Iq) -> Flags:
    """Whether the faintest blocks are narrowband, so that their faintness may be a mere fade."""
    lagged = np.abs((faint[..., 1:] * faint[..., :-1].conj()).sum(axis=(1, 2)))
    return lagged > 0.6 * _squared(faint).sum(axis=(1, 2))


def _quiet_part(power: Floats, stretches: Floats, filtered: Flags) -> tuple[Flags, Flags]:
    """The quiet blocks, and those of them that begin a whole quiet stretch.

    The lowest average at each of three scales, raised by how far noise dips at that scale, is a
    guess at the floor. The lowest guess finds a short gap in dense traffic too.
    """
    guess = np.minimum.reduce(
        [
            power.min(axis=1) * np.where(filtered, 1000, 4),
            stretches.min(axis=1) * np.where(filtered, 20, 1.4),
            _forward_mean(stretches, 32).min(axis=1) * np.where(filtered, 1.3, 1.1),
        ]
    )[:, None]
    calm = stretches < guess * np.where(filtered, 6, 1.8)[:, None]
    return calm | (power < guess), calm


def _kurtosis(grid: Iq, dc: Iq, low: Floats, quiet: Flags) -> Floats:
    """Mean fourth power over squared mean power, from a quarter of the quiet samples."""
    power = np.abs(grid[..., ::4] - dc[:, None, None]) ** 2 / low[:, None, None]
    fourth = _mean_where(np.einsum("cbs,cbs->cb", power, power), quiet)
    return fourth * (BLOCK // 4) / _mean_where(np.einsum("cbs->cb", power), quiet) ** 2


def _last_bit_power(grid: Iq, faint: Iq) -> Floats:
    """Half the square of the converter's step, in cells whose faint samples often repeat."""
    least = np.zeros(len(grid), np.float32)
    coarse = (faint.real[..., 1:] == faint.real[..., :-1]).mean(axis=(1, 2)) > 0.25
    if coarse.any():
        steps = np.abs(np.diff(grid.reshape(-1, CELL)[coarse]).view(np.float32))
        step = np.where(steps > 0, steps, np.inf).min(axis=1)
        least[coarse] = np.where(step < _COARSEST_STEP, step**2 / 2, 0)
    return least
