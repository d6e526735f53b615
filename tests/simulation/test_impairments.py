"""Each impairment, measured back from the samples or compared with an independent reference."""

from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from emitprint import impairments

TIME = np.arange(4096)
T = torch.tensor


def rng():
    return torch.Generator().manual_seed(0)


def tones(*cycles, time=TIME):
    return T(np.exp(2j * np.pi * np.reshape(cycles, (-1, 1)) * time), dtype=torch.complex64)


def line(x, cycles):
    x = np.asarray(x)
    return (x * np.exp(-2j * np.pi * cycles * np.arange(x.shape[-1]))).mean(-1)


def db(amplitude):
    return 20 * np.log10(np.abs(amplitude))


def test_rotation_turns_each_row_by_its_own_angle():
    turned = impairments.rotate_phase(tones(0.25, 0.25), T([0.5, -2.0]))
    assert np.angle(line(turned, 0.25)) == pytest.approx([0.5, -2.0], abs=1e-5)


def test_unit_power_leaves_silence_silent():
    scaled = impairments.unit_power(tones(0.1, 0.1) * T([[7.0], [0.0]]))
    assert impairments.power(scaled).tolist() == pytest.approx([1, 0])


def test_noise_has_its_variance_and_is_circular():
    noise = impairments.add_noise(0 * tones(0, 0), T([0.01, 4.0]), rng()).numpy()
    assert noise.var(-1) == pytest.approx([0.01, 4.0], rel=0.05)
    assert np.abs((noise**2).mean(-1) / noise.var(-1)).max() < 0.06


def test_snr_is_relative_to_each_rows_power():
    x = tones(0.1, 0.2) * T([[0.01], [30.0]])
    noise = impairments.add_noise_at_snr(x, T([0.0, 20.0]), rng()) - x
    assert db(x.std(-1).numpy() / noise.std(-1).numpy()) == pytest.approx([0, 20], abs=0.2)


def test_dc_and_tones_have_their_level_and_phase():
    x = 3 * tones(0.25, 0.25)
    x = impairments.add_tone(x, -0.125, T([-30.0, -40.0]), 2.0)
    x = impairments.add_dc(x, T([-20.0, -35.0]), T([1.0, -1.0]))
    assert db(line(x, 0) / 3) == pytest.approx([-20, -35], abs=0.02)
    assert db(line(x, -0.125) / 3) == pytest.approx([-30, -40], abs=0.02)
    assert np.angle(line(x, 0)) == pytest.approx([1, -1], abs=1e-3)
    assert np.angle(line(x, -0.125)) == pytest.approx([2, 2], abs=1e-3)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.floats(-0.5, 0.5, width=32), st.integers(1, 20_000))
def test_carrier_offset_is_exact_at_any_length(cycles, length):
    time = np.arange(length)
    shifted = impairments.shift_frequency(tones(0, time=time), cycles)
    np.testing.assert_allclose(shifted, tones(cycles, time=time), atol=3e-4)


def test_iq_imbalance_sets_the_branches_gain_and_angle():
    y = impairments.iq_imbalance(T([[1, 1j]] * 2), T([1.0, -0.3]), T([0.05, -0.2])).numpy()
    np.testing.assert_allclose(y[:, 0], 1, atol=1e-6)
    assert db(y[:, 1]) == pytest.approx([1.0, -0.3], abs=1e-4)
    assert np.angle(y[:, 1]) - np.pi / 2 == pytest.approx([0.05, -0.2], abs=1e-5)


@pytest.mark.parametrize("smoothness", [1.0, 2.5])
def test_the_amplifier_follows_rapps_curve(smoothness):
    drive, saturation = np.linspace(0, 20, 200), 10 ** (6 / 20)
    y = impairments.amplify(T(drive[None], dtype=torch.complex64), 6.0, smoothness, 0.2)[0].numpy()
    level = drive / (1 + (drive / saturation) ** (2 * smoothness)) ** (1 / (2 * smoothness))
    np.testing.assert_allclose(y, level * np.exp(0.2j * (level / saturation) ** 2), atol=1e-5)


def test_phase_noise_has_its_deviation_and_corner():
    y = impairments.phase_noise(tones(*[0] * 40), 0.05, 0.02, rng()).numpy()
    frequency, density = signal.welch(np.angle(y), nperseg=1000, detrend=False)
    density = density.mean(0)
    np.testing.assert_allclose(np.abs(y), 1, atol=1e-5)
    assert np.angle(y).std() == pytest.approx(0.05, rel=0.03)
    assert density[np.abs(frequency - 0.02) < 0.0025].mean() / density[1:4].mean() == pytest.approx(
        0.5, abs=0.06
    )


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(1, 300), st.integers(1, 12))
def test_multipath_is_a_causal_convolution(length, count):
    x = torch.randn(2, length, dtype=torch.complex64, generator=rng())
    taps = impairments.random_taps(x, count, 2.0, 3.0, rng())
    expected = [np.convolve(row, own)[:length] for row, own in zip(x, taps, strict=True)]
    np.testing.assert_allclose(impairments.multipath(x, taps), expected, atol=1e-5)


def test_random_taps_have_their_profile():
    taps = impairments.random_taps(torch.ones(5000, 1, dtype=torch.complex64), 9, 2.0, 6.0, rng())
    echoes = (taps[:, 1:] / taps[:, :1]).abs().square().mean(0).numpy()
    np.testing.assert_allclose(taps.abs().square().sum(-1), 1, atol=1e-5)
    assert -10 * np.log10(echoes.sum()) == pytest.approx(6, abs=0.2)
    assert -1 / np.polyfit(range(8), np.log(echoes), 1)[0] == pytest.approx(2, rel=0.05)


@pytest.mark.parametrize("ppm", [0, 20, -900])
def test_clock_offset_and_delay_move_every_sample(ppm):
    def wave(time):
        return tones(0.3, time=time) * T(np.sin(np.pi * time / len(TIME)) ** 2).float()

    moved = impairments.clock_offset(wave(TIME), ppm, 1.3)
    np.testing.assert_allclose(moved, wave(TIME * (1 + ppm * 1e-6) - 1.3), atol=0.01)
    np.testing.assert_allclose(impairments.delay(wave(TIME), -2.6), wave(TIME + 2.6), atol=1e-3)


@pytest.mark.parametrize("ratio", [Fraction(1), Fraction(1, 2), Fraction(3, 50)])
def test_downsampling_keeps_the_band_and_delays_it(ratio):
    y = impairments.downsample(tones(-0.2 * float(ratio)), ratio, 0.7)
    expected = tones(-0.2, time=np.arange(y.shape[-1]) - 0.7)
    assert y.shape[-1] == np.ceil(4096 * float(ratio))
    np.testing.assert_allclose(y[:, 40:-40], expected[:, 40:-40], atol=5e-3)


def test_downsampling_aliases_only_the_filters_skirt():
    y = impairments.downsample(tones(0.5 / 4, 0.55 / 4, 1.3 / 4), Fraction(1, 4))[:, 50:-50]
    expected = [0.5**0.5, (1 + 1.1**16) ** -0.5, 0]
    assert y.abs().mean(-1).tolist() == pytest.approx(expected, abs=2e-3)


def test_pulse_edges_take_their_time_from_10_to_90_percent():
    gate = torch.zeros(2, 2000)
    gate[:, 100:1000] = 1
    shaped = impairments.pulse_edges(gate, T([30.0, 80.0]), T([120.0, 50.0]))
    moving = (shaped > 0.1) & (shaped < 0.9)
    assert moving[:, :1000].sum(-1).tolist() == pytest.approx([30, 80], abs=1)
    assert moving[:, 1000:].sum(-1).tolist() == pytest.approx([120, 50], abs=1)
    assert shaped[:, :100].max() < 1e-5


CALLS = {
    "unit_power": lambda x, p: (),
    "rotate_phase": lambda x, p: (p,),
    "add_noise_at_snr": lambda x, p: (p, None),
    "add_dc": lambda x, p: (p, p),
    "add_tone": lambda x, p: (p, p, p),
    "iq_imbalance": lambda x, p: (p, p),
    "amplify": lambda x, p: (p, p, p),
    "phase_noise": lambda x, p: (p, p, None),
    "multipath": lambda x, p: (impairments.random_taps(x, 4, p, p, None),),
    "delay": lambda x, p: (p,),
    "clock_offset": lambda x, p: (p, p),
    "downsample": lambda x, p: (Fraction(1), p),
}


@pytest.mark.parametrize("name", CALLS)
def test_the_input_is_left_alone(name):
    x = tones(0.1, 0.2)
    y = getattr(impairments, name)(x, *CALLS[name](x, T([0.3, 0.4])))
    assert torch.equal(x, tones(0.1, 0.2))
    assert (y.shape, y.dtype) == (x.shape, x.dtype)


@pytest.mark.parametrize("name", CALLS)
def test_no_value_leaves_the_device(name):
    x = tones(0.1, 0.2).to("meta")  # holds no values, so reading one back raises
    for parameter in 0.3, impairments.uniform(0.1, 0.4, x, None):
        assert getattr(impairments, name)(x, *CALLS[name](x, parameter)).is_meta
