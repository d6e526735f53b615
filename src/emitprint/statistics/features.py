"""The default fingerprint: a few hundred statistics, all blind to carrier phase and to gain."""

from functools import cache

import numpy as np
from scipy import fft

from emitprint.arrays import Floats, Ints, Iq
from emitprint.statistics.spectrum import log_spectrum

_LAGS = (1, 2, 3, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)
_POWERS = (1, 2, 4)
_ENVELOPE_BANDS = 32
_SHORTEST = 2 * _ENVELOPE_BANDS
_TINY = 1e-9


def lags_for(length: int) -> tuple[int, ...]:
    """The lags that half of a burst this long can still measure well."""
    return tuple(lag for lag in _LAGS if lag <= max(length // 4, 4))


def describe(x: Iq, lags: tuple[int, ...]) -> Floats:
    """A row of statistics for each row of `x`, in the order of `feature_names`."""
    return np.concatenate(list(_groups(x, lags).values()), axis=1, dtype=np.float32)


@cache
def feature_names(lags: tuple[int, ...]) -> tuple[str, ...]:
    """Each statistic as `group.index`."""
    groups = _groups(np.ones((1, _SHORTEST), np.complex64), lags)
    return tuple(f"{name}.{i}" for name, rows in groups.items() for i in range(rows.shape[1]))


def complex_columns(lags: tuple[int, ...]) -> Ints:
    """Where each complex statistic's real part stands. Its imaginary part comes next."""
    names = feature_names(lags)
    return np.flatnonzero([name.startswith(("correlation", "line")) for name in names])[::2]


def _groups(x: Iq, lags: tuple[int, ...]) -> dict[str, Floats]:
    if x.shape[1] < _SHORTEST:
        x = np.pad(x, [(0, 0), (0, _SHORTEST - x.shape[1])])
    raw = _unit_power(x)
    mean = raw.mean(1, keepdims=True)
    x = _unit_power(raw - mean)  # a receiver's DC spike then disturbs little else
    envelope = np.abs(x)
    power = envelope * envelope
    square = x * x
    fourth = square * square
    fourth *= 1 / (power + 1e-3)  # so that a few strong samples do not outvote the rest

    size = fft.next_fast_len(x.shape[1], real=True)
    groups = {"mean": np.abs(np.hstack([mean, square.mean(1, keepdims=True)]))}
    for order, z, whole in zip(_POWERS, (x, square, fourth), (raw, square, fourth), strict=True):
        correlation = _autocorrelation(z, lags)
        groups[f"magnitude{order}"] = np.abs(correlation)
        groups[f"correlation{order}"] = correlation.view(np.float32)
        groups[f"line{order}"], groups[f"strength{order}"] = _line(fft.fft(whole, size))
    groups["spectrum"] = log_spectrum(x)
    ripple = np.abs(fft.rfft(envelope - envelope.mean(1, keepdims=True), size))
    groups["envelope"] = _log_bands(ripple, _ENVELOPE_BANDS)
    groups["moments"] = _moments(envelope, power)
    groups["products"] = _products(x, power)
    return groups


def _unit_power(x: Iq) -> Iq:
    return x * (1 / np.sqrt(np.vecdot(x, x).real / x.shape[1] + 1e-30))[:, None]


def _autocorrelation(z: Iq, lags: tuple[int, ...]) -> Iq:
    """Its angle is the carrier offset, times the lag and the power, wherever the signal repeats."""
    length = z.shape[1]
    sums = np.stack([np.vecdot(z[:, :-lag], z[:, lag:]) for lag in lags], axis=1)
    overlap = (np.maximum(length - np.array(lags), length / 4) / length).astype(np.float32)
    return sums / (overlap * np.vecdot(z, z).real[:, None] + _TINY)


def _line(spectrum: Iq) -> tuple[Floats, Floats]:
    """The strongest line: its frequency as a point on the unit circle, and its log share of power.

    Jacobsen's estimator places it between bins.
    """
    size, magnitude = spectrum.shape[1], np.abs(spectrum)
    top = magnitude.argmax(1)
    below, at, above = np.take_along_axis(spectrum, (top[:, None] + [-1, 0, 1]) % size, 1).T
    between = ((below - above) / (2 * at - below - above + _TINY)).real.clip(-1, 1)
    turn = np.exp((top + between) * (2j * np.pi / size))
    share = np.abs(at) ** 2 / (np.vecdot(magnitude, magnitude) + _TINY)
    return turn[:, None].view(float), np.log(share + _TINY)[:, None]


def _log_bands(magnitude: Floats, bands: int) -> Floats:
    edges = np.arange(bands + 1) * magnitude.shape[1] // bands
    power = np.add.reduceat(magnitude * magnitude, edges[:-1], axis=1) / np.diff(edges)
    return np.log(power / (power.mean(1, keepdims=True) + _TINY) + 1e-7)


def _moments(envelope: Floats, power: Floats) -> Floats:
    """Moments of the envelope, which an amplifier's curve bends."""
    cube = envelope * power
    sums = [envelope.sum(1), cube.sum(1), np.vecdot(power, power), np.vecdot(cube, cube)]
    logs = [np.log(total / power.shape[1] + _TINY) for total in sums]
    return np.stack([*logs, np.log(power + 1e-3).mean(1)], axis=1)


def _products(x: Iq, power: Floats) -> Floats:
    """Fourth-order moments over three neighbouring samples: edges, memory and sample timing."""
    count = x.shape[1] - 2
    back = x.conj()
    one, two = x[:, 1:] * back[:, :-1], x[:, 2:] * back[:, :-2]
    sources = [(power, 3), (one.real, 2), (one.imag, 2), (two.real, 1), (two.imag, 1)]
    terms = np.stack([z[:, d : d + count] for z, shifts in sources for d in range(shifts)], axis=1)
    rows, columns = _pairs(terms.shape[1])
    return np.vecdot(terms[:, :, None], terms[:, None])[:, rows, columns] / count


_pairs = cache(np.triu_indices)
