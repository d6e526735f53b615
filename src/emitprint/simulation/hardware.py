"""A transmitter and a receiver, each as its flaws and the chain that applies them."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import torch
from torch import Generator, Tensor

from emitprint import impairments
from emitprint.simulation.kinds import Kind

_DAILY_DRIFT = 0.025  # the deviation of each flaw from day to day, as a share of its range
_LEVEL_DB, _LEVEL_DEVIATION_DB = -20.0, 1.0  # of a burst, relative to full scale
_TRIGGER_SAMPLES = 2.0  # how late a burst may start in its row


@dataclass(frozen=True)
class Radio:
    """One transmitter's flaws on one day."""

    carrier_ppm: float
    clock_ppm: float
    iq_gain_db: float
    iq_skew_deg: float
    leak_db: float
    leak_phase_deg: float
    backoff_db: float
    smoothness: float
    am_pm_deg: float
    phase_noise_deg: float
    loop_bandwidth_hz: float
    rise_s: float
    fall_s: float

    @classmethod
    def draw(cls, kind: Kind, factory: np.random.Generator, day: np.random.Generator) -> "Radio":
        """The flaws that `factory` gave a radio, drifted by `day`."""
        flaws = {
            name: factory.uniform(low, high) + day.normal(0, _DAILY_DRIFT * (high - low))
            for name, (low, high) in sorted(kind.flaws.items())
        }
        return cls(**{"clock_ppm": flaws["carrier_ppm"], **flaws})

    def transmit(self, kind: Kind, waveform: Tensor) -> Tensor:
        """Key, modulate and amplify. The oscillator's flaws are applied by `Receiver.hear`."""
        rate = kind.waveform_rate_hz
        edges = self.rise_s * rate, self.fall_s * rate
        if waveform.is_complex():
            gate = torch.ones(1, waveform.shape[-1])
            gate[:, -math.ceil(kind.flaws["fall_s"][1] * rate) :] = 0
            x = waveform * impairments.pulse_edges(gate, *edges).to(waveform.dtype)
        else:
            x = impairments.pulse_edges(waveform, *edges).to(torch.complex64)
        x = impairments.iq_imbalance(x, self.iq_gain_db, math.radians(self.iq_skew_deg))
        x = impairments.add_dc(x, self.leak_db, math.radians(self.leak_phase_deg))
        return impairments.amplify(
            x, self.backoff_db, self.smoothness, math.radians(self.am_pm_deg)
        )


@dataclass(frozen=True)
class Receiver:
    """The receiver of one day."""

    sample_rate_hz: float
    crystal_ppm: float
    iq_gain_db: float
    iq_skew_deg: float
    dc_db: float
    dc_phase_deg: float

    @classmethod
    def draw(cls, sample_rate_hz: float, rng: np.random.Generator) -> "Receiver":
        """A software radio with a compensated crystal."""
        return cls(
            sample_rate_hz,
            crystal_ppm=rng.uniform(-2, 2),
            iq_gain_db=rng.uniform(-0.1, 0.1),
            iq_skew_deg=rng.uniform(-0.5, 0.5),
            dc_db=rng.uniform(-50, -30),
            dc_phase_deg=rng.uniform(-180, 180),
        )

    def hear(
        self, kind: Kind, radio: Radio, x: Tensor, taps: Tensor, generator: Generator
    ) -> Tensor:
        """Sample what `radio` sent through a channel.

        Carrier and clock offsets are those of the radio less the receiver's own.
        """
        wander, level = torch.randn(2, len(x), generator=generator)
        offset_ppm = radio.carrier_ppm - self.crystal_ppm + wander * kind.wander_ppm
        x = impairments.shift_frequency(
            x, offset_ppm * (1e-6 * kind.carrier_hz / kind.waveform_rate_hz)
        )
        ratio = Fraction(round(self.sample_rate_hz), round(kind.waveform_rate_hz))
        late = impairments.uniform(0, _TRIGGER_SAMPLES, x, generator)
        x = impairments.downsample(impairments.multipath(x, taps), ratio, late)
        x = impairments.clock_offset(x, radio.clock_ppm - self.crystal_ppm)
        corner = radio.loop_bandwidth_hz / self.sample_rate_hz
        x = impairments.phase_noise(x, math.radians(radio.phase_noise_deg), corner, generator)

        level_db = _LEVEL_DB + _LEVEL_DEVIATION_DB * level
        gain = (10 ** (level_db / 10) / impairments.power(x)).sqrt()
        x = x * torch.polar(gain, impairments.uniform(-math.pi, math.pi, x, generator))[:, None]
        x = impairments.iq_imbalance(x, self.iq_gain_db, math.radians(self.iq_skew_deg))
        return impairments.add_dc(x, self.dc_db, math.radians(self.dc_phase_deg))

    @staticmethod
    def add_noise(x: Tensor, gap: int, snr_db: float, generator: Generator) -> Tensor:
        """Put `gap` samples before each burst, and the same noise floor under both."""
        variance = 10 ** ((_LEVEL_DB - snr_db) / 10)
        return impairments.add_noise(torch.nn.functional.pad(x, (gap, 0)), variance, generator)


def draw_channel(kind: Kind, generator: Generator) -> Tensor:
    """The taps, at the waveform's rate, between one radio and the receiver on one day."""
    spread = kind.delay_spread_s * kind.waveform_rate_hz
    # An echo much less than a sample late is, to first order, a weaker one a whole sample late.
    rician_db = kind.rician_db - 20 * math.log10(min(spread, 1))
    like = torch.ones(1, 1, dtype=torch.complex64)
    return impairments.random_taps(like, 1 + math.ceil(5 * spread), spread, rician_db, generator)
