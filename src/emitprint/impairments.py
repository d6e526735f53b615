"""What hardware and the air do to a signal: one copy, for augmenting and for simulating.

Every function takes complex bursts of shape (N, L) on any device and returns new ones. A
parameter is a number, or a tensor with one value per row. Frequencies are in cycles per sample
(hertz over the sample rate). Nothing here makes the host wait for the device.
"""

import math
from fractions import Fraction
from typing import TypeAlias

import torch
from torch import Generator, Tensor

PerRow: TypeAlias = float | Tensor

_RISE_TIME_CONSTANTS = math.log(9)  # from 10% to 90% of an exponential edge
_GUARD_SAMPLES = 16  # zeros that keep the end of a burst from wrapping round to its start
_DRIFT_ORDER = 4
_FILTER_ORDER = 8


def uniform(low: float, high: float, like: Tensor, generator: Generator | None) -> Tensor:
    """One random parameter for each row of `like`."""
    return low + (high - low) * torch.rand(len(like), device=like.device, generator=generator)


def power(x: Tensor) -> Tensor:
    """The mean power of each row."""
    return (x.real.square() + x.imag.square()).mean(-1)


def unit_power(x: Tensor) -> Tensor:
    """Scale each row to a mean power of 1. A silent row stays silent."""
    return x * power(x).clamp_min(1e-30).rsqrt()[:, None]


def rotate_phase(x: Tensor, phase_rad: PerRow) -> Tensor:
    """Turn the carrier's phase."""
    return x * _phasor(_column(phase_rad, x))


def add_noise(x: Tensor, variance: PerRow, generator: Generator | None) -> Tensor:
    """Add white noise whose variance, I and Q together, is `variance`."""
    noise = torch.randn(x.shape, dtype=x.dtype, device=x.device, generator=generator)
    return x + noise * _column(variance, x).sqrt()


def add_noise_at_snr(x: Tensor, snr_db: PerRow, generator: Generator | None) -> Tensor:
    """Add white noise `snr_db` below each row's own mean power."""
    return add_noise(x, power(x) * 10 ** (-_column(snr_db, x)[:, 0] / 10), generator)


def add_dc(x: Tensor, level_db: PerRow, phase_rad: PerRow = 0.0) -> Tensor:
    """Add a constant, `level_db` relative to each row's power.

    Before `shift_frequency` this is a transmitter's carrier leak; after it, a receiver's DC spike.
    """
    return x + _relative_amplitude(x, level_db, phase_rad)


def add_tone(
    x: Tensor, cycles_per_sample: PerRow, level_db: PerRow, phase_rad: PerRow = 0.0
) -> Tensor:
    """Add a spur or a jammer, `level_db` relative to each row's power."""
    return x + _relative_amplitude(x, level_db, phase_rad) * _carrier(x, cycles_per_sample)


def shift_frequency(x: Tensor, cycles_per_sample: PerRow) -> Tensor:
    """Offset the carrier."""
    return x * _carrier(x, cycles_per_sample)


def iq_imbalance(x: Tensor, gain_db: PerRow, skew_rad: PerRow) -> Tensor:
    """Make the Q branch `gain_db` stronger than I, and `skew_rad` more than 90 degrees ahead."""
    gain, skew = 10 ** (_column(gain_db, x) / 20), _column(skew_rad, x)
    branch = gain * _phasor(skew)
    return x * ((1 + branch) / 2) + x.conj() * ((1 - branch) / 2)


def amplify(
    x: Tensor, backoff_db: PerRow, smoothness: PerRow = 2.0, am_pm_rad: PerRow = 0.0
) -> Tensor:
    """Compress by Rapp's curve, which saturates `backoff_db` above a power of 1.

    The phase turns in proportion to the output power, by `am_pm_rad` at saturation.
    """
    knee = _column(smoothness, x)
    drive = (x.real.square() + x.imag.square()) * 10 ** (-_column(backoff_db, x) / 10)
    overdrive = torch.exp(knee * drive.clamp_min(1e-6).log())
    gain = torch.exp(torch.log(1 + overdrive) * (-0.5 / knee))
    turn = _column(am_pm_rad, x) * drive * gain.square()
    return x * torch.complex(gain * turn.cos(), gain * turn.sin())


def phase_noise(
    x: Tensor, rms_rad: PerRow, corner_cycles_per_sample: PerRow, generator: Generator | None
) -> Tensor:
    """Jitter the phase as a locked oscillator does: flat up to the corner, then 20 dB a decade."""
    size = _fft_size(x.shape[-1])
    frequency = torch.fft.rfftfreq(size, device=x.device)
    density = 1 / (1 + (frequency / _column(corner_cycles_per_sample, x)).square())
    gain = _column(rms_rad, x) * (density / density.mean(-1, keepdim=True)).sqrt()
    white = torch.randn(
        (len(x), len(frequency)), dtype=x.dtype, device=x.device, generator=generator
    )
    phase = torch.fft.irfft(white * gain, size, norm="ortho")
    return x * _phasor(phase[:, : x.shape[-1]])


def multipath(x: Tensor, taps: Tensor) -> Tensor:
    """Filter each row by its own taps, of shape (N, K) or (1, K), one sample apart."""
    length = x.shape[-1]
    size = _fft_size(length + taps.shape[-1])
    return torch.fft.ifft(torch.fft.fft(x, size) * torch.fft.fft(taps, size))[:, :length]


def random_taps(
    like: Tensor, count: int, spread_samples: PerRow, rician_db: PerRow, generator: Generator | None
) -> Tensor:
    """A channel of unit gain for each row of `like`: a direct path, and echoes after it.

    The echoes fade by a factor of e every `spread_samples`, and together they are on average
    `rician_db` weaker than the direct path.
    """
    lags = torch.arange(count - 1, device=like.device)
    profile = torch.softmax(-lags / _column(spread_samples, like), -1)
    echoes = torch.randn(
        (len(like), count - 1), dtype=like.dtype, device=like.device, generator=generator
    )
    echoes = echoes * (profile * 10 ** (-_column(rician_db, like) / 10)).sqrt()
    return unit_power(torch.cat([torch.ones_like(like[:, :1]), echoes], -1)) / math.sqrt(count)


def delay(x: Tensor, delay_samples: PerRow) -> Tensor:
    """Delay by a fraction of a sample, or by up to 16 samples either way."""
    spectrum, _ = _delayed_spectrum(x, _column(delay_samples, x))
    return torch.fft.ifft(spectrum)[:, : x.shape[-1]]


def clock_offset(x: Tensor, offset_ppm: PerRow, delay_samples: PerRow = 0.0) -> Tensor:
    """Play the burst `offset_ppm` too fast: sample n becomes x(n + n * ppm / 1e6 - delay)."""
    length = x.shape[-1]
    rate = _column(offset_ppm, x) * 1e-6
    spectrum, frequency = _delayed_spectrum(x, _column(delay_samples, x) - rate * length / 2)
    # What is left is a drift about the middle: whole samples by indexing, the rest by Taylor.
    time = torch.arange(length, device=x.device)
    drift = (rate * (time - length / 2)).expand(len(x), -1)
    whole = drift.round()
    index, fraction = (time + whole.long()) % len(frequency), drift - whole
    result = torch.zeros_like(x)
    for order in range(_DRIFT_ORDER, -1, -1):
        weight = (2 * math.pi * frequency) ** order * (1j**order / math.factorial(order))
        result = result * fraction + torch.fft.ifft(spectrum * weight).gather(-1, index)
    return result


def downsample(x: Tensor, ratio: Fraction, delay_samples: PerRow = 0.0) -> Tensor:
    """Sample at `ratio` times the rate, `delay_samples` of the new samples late.

    As in a receiver, the filter is 3 dB down at the edge of the new band, and its skirt aliases.
    """
    length = x.shape[-1]
    blocks = _fft_size(math.ceil((length + _GUARD_SAMPLES / ratio) / ratio.denominator))
    size, new_size = blocks * ratio.denominator, blocks * ratio.numerator
    kept = min(size, 2 * new_size)  # beyond twice the new band the filter passes nothing
    bins = torch.arange(kept, device=x.device) - kept // 2
    response = (1 + (2 * bins / new_size) ** (2 * _FILTER_ORDER)).rsqrt() * float(ratio)
    spectrum = torch.fft.fft(x, size)
    spectrum = torch.cat([spectrum[:, size - kept // 2 :], spectrum[:, : kept - kept // 2]], -1)
    slope = -_column(delay_samples, x) / new_size
    spectrum = shift_frequency(spectrum * response.to(x.dtype), slope)
    folded = spectrum[:, :new_size]
    folded[:, : kept - new_size] += spectrum[:, new_size:]
    sampled = torch.fft.ifft(folded.roll(-(kept // 2), -1))[:, : math.ceil(length * ratio)]
    return rotate_phase(sampled, -2 * math.pi * slope * (kept // 2))


def pulse_edges(gate: Tensor, rise_samples: PerRow, fall_samples: PerRow) -> Tensor:
    """Give a real on-off envelope exponential edges, with these times from 10% to 90%."""
    length = gate.shape[-1]
    size = _fft_size(2 * length)
    steps = torch.diff(gate, prepend=torch.zeros_like(gate[:, :1]))
    elapsed = torch.arange(1, length + 1, device=gate.device) * _RISE_TIME_CONSTANTS

    def still_to_go(edges: Tensor, time_samples: PerRow) -> Tensor:
        decay = torch.exp((-elapsed / _column(time_samples, gate)).clamp_min(-30))
        return torch.fft.rfft(edges, size) * torch.fft.rfft(decay, size)

    lag = still_to_go(steps.clamp_min(0), rise_samples)
    lag = lag + still_to_go(steps.clamp_max(0), fall_samples)
    return (gate - torch.fft.irfft(lag, size)[:, :length]).clamp_min(0)


def _column(value: PerRow, like: Tensor) -> Tensor:
    dtype = like.real.dtype
    if isinstance(value, Tensor):
        return value.to(like.device, dtype).reshape(-1, 1)
    return torch.full((1, 1), value, dtype=dtype, device=like.device)


def _phasor(phase_rad: Tensor) -> Tensor:
    return torch.complex(phase_rad.cos(), phase_rad.sin())  # several times faster than polar


def _relative_amplitude(x: Tensor, level_db: PerRow, phase_rad: PerRow) -> Tensor:
    level = power(x)[:, None] * 10 ** (_column(level_db, x) / 10)
    return level.sqrt() * _phasor(_column(phase_rad, x))


def _carrier(like: Tensor, cycles_per_sample: PerRow) -> Tensor:
    """A unit tone, as a coarse ramp times a fine one, which needs few sines."""
    length, block = like.shape[-1], 64
    cycles = _column(cycles_per_sample, like)
    fine = cycles * torch.arange(block, device=like.device)
    coarse = (cycles * block).frac() * torch.arange(-(-length // block), device=like.device)
    ramps = _phasor(2 * math.pi * coarse.frac())[:, :, None] * _phasor(2 * math.pi * fine)[:, None]
    return ramps.flatten(1)[:, :length]


def _delayed_spectrum(x: Tensor, delay_samples: Tensor) -> tuple[Tensor, Tensor]:
    size = _fft_size(x.shape[-1] + 2 * _GUARD_SAMPLES)
    frequency = torch.fft.fftfreq(size, dtype=x.real.dtype, device=x.device)
    return torch.fft.fft(x, size) * _phasor(-2 * math.pi * frequency * delay_samples), frequency


def _fft_size(length: int) -> int:
    """The next size of the form 4, 5, 6 or 8 times a power of two."""
    unit = 1 << max(length.bit_length() - 3, 0)
    return next(unit * factor for factor in (4, 5, 6, 8) if unit * factor >= length)
