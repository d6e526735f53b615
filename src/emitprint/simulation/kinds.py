"""The kinds of radio, and how far apart radios of one model lie. docs/simulator.md says why."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from emitprint.arrays import Ints
from emitprint.simulation import adsb, lora, psk, wifi


@dataclass(frozen=True)
class Size:
    """How much to simulate."""

    radios: int
    bursts: int
    """For each radio and day."""


@dataclass(frozen=True)
class Kind:
    """A waveform, the parts that send it and the place where it is heard."""

    payloads: Callable[[np.random.Generator, int], Ints]
    """The messages of that many senders, as (senders, messages of each, symbols)."""
    modulate: Callable[[Ints], Tensor]
    """Messages to a complex waveform at unit power, or to a real on-off envelope."""
    waveform_rate_hz: float
    sample_rate_hz: float
    lowest_rate_hz: float
    carrier_hz: float
    snr_db: float
    flaws: Mapping[str, tuple[float, float]]
    """The range of each field of `Radio`. Without `clock_ppm`, one crystal drives everything."""
    wander_ppm: float
    """The deviation of the carrier from burst to burst."""
    delay_spread_s: float
    rician_db: float
    paper: Size | None


_MODULATOR = {
    "iq_gain_db": (-0.5, 0.5),
    "iq_skew_deg": (-3.0, 3.0),
    "leak_db": (-45.0, -25.0),
    "leak_phase_deg": (-180.0, 180.0),
    "smoothness": (2.0, 3.0),
    "am_pm_deg": (0.0, 10.0),
    "phase_noise_deg": (0.5, 2.0),
}

KINDS = {
    "wifi": Kind(
        wifi.payloads,
        wifi.modulate,
        waveform_rate_hz=wifi.RATE_HZ,
        sample_rate_hz=20e6,
        lowest_rate_hz=20e6,
        carrier_hz=5180e6,
        snr_db=30.0,
        flaws=_MODULATOR
        | {
            "carrier_ppm": (-20.0, 20.0),
            "backoff_db": (7.0, 11.0),
            "loop_bandwidth_hz": (100e3, 300e3),
            "rise_s": (0.1e-6, 0.5e-6),
            "fall_s": (0.1e-6, 0.5e-6),
        },
        wander_ppm=0.05,
        delay_spread_s=50e-9,
        rician_db=6.0,
        paper=Size(radios=16, bursts=1800),
    ),
    "adsb": Kind(
        adsb.payloads,
        adsb.modulate,
        waveform_rate_hz=adsb.RATE_HZ,
        sample_rate_hz=40e6,
        lowest_rate_hz=2e6,
        carrier_hz=1090e6,
        snr_db=15.0,
        flaws=_MODULATOR
        | {
            "carrier_ppm": (-200.0, 200.0),
            "clock_ppm": (-50.0, 50.0),
            "leak_db": (-70.0, -50.0),
            "backoff_db": (0.0, 3.0),
            "loop_bandwidth_hz": (50e3, 200e3),
            "rise_s": (50e-9, 100e-9),
            "fall_s": (50e-9, 200e-9),
        },
        wander_ppm=0.6,
        delay_spread_s=100e-9,
        rician_db=15.0,
        paper=Size(radios=30, bursts=900),
    ),
    "lora": Kind(
        lora.payloads,
        lora.modulate,
        waveform_rate_hz=lora.RATE_HZ,
        sample_rate_hz=250e3,
        lowest_rate_hz=200e3,
        carrier_hz=868.1e6,
        snr_db=20.0,
        flaws=_MODULATOR
        | {
            "carrier_ppm": (-10.0, 10.0),
            "backoff_db": (0.0, 3.0),
            "loop_bandwidth_hz": (50e3, 100e3),
            "rise_s": (30e-6, 50e-6),
            "fall_s": (30e-6, 50e-6),
        },
        wander_ppm=0.05,
        delay_spread_s=1e-6,
        rician_db=6.0,
        paper=None,
    ),
    "psk": Kind(
        psk.payloads,
        psk.modulate,
        waveform_rate_hz=psk.RATE_HZ,
        sample_rate_hz=50e6,
        lowest_rate_hz=10e6,
        carrier_hz=50e6,
        snr_db=15.0,
        flaws=_MODULATOR
        | {
            "carrier_ppm": (-25.0, 25.0),
            "backoff_db": (3.0, 7.0),
            "loop_bandwidth_hz": (50e3, 200e3),
            "rise_s": (0.1e-6, 0.5e-6),
            "fall_s": (0.1e-6, 0.5e-6),
        },
        wander_ppm=0.05,
        delay_spread_s=50e-9,
        rician_db=10.0,
        paper=Size(radios=8, bursts=10800),
    ),
}
