"""A fleet's flaws, measured from what its receiver hears."""

from dataclasses import asdict, replace

import numpy as np
import pytest
import torch

from emitprint.errors import InputError
from emitprint.simulation import KINDS, Fleet
from emitprint.simulation.hardware import Radio, Receiver

PERFECT = Radio(0, 0, 0, 0, -300, 0, 100, 2, 0, 0, 1e5, 1e-12, 1e-12)
PSK = replace(KINDS["psk"], wander_ppm=0)
TIME = np.arange(8192)


def heard(waveform, radio=None, receiver=None):
    """A waveform through one radio and receiver, perfect but for the given flaws."""
    sender = replace(PERFECT, **radio or {})
    x = sender.transmit(PSK, torch.tensor(np.atleast_2d(waveform), dtype=torch.complex64))
    listener = replace(Receiver(PSK.sample_rate_hz, 0, 0, 0, -300, 0), **receiver or {})
    taps, generator = torch.ones(1, 1, dtype=torch.complex64), torch.Generator().manual_seed(0)
    return listener.hear(PSK, sender, x, taps, generator)[0].numpy()


def tone(cycles):
    return np.exp(2j * np.pi * cycles * TIME)


def line_db(x, cycles, reference):
    level = [abs((x * np.hanning(len(x))) @ tone(-each)) for each in (cycles, reference)]
    return 20 * np.log10(level[0] / level[1])


def frequency(x):
    return np.polyfit(TIME[200:-200], np.unwrap(np.angle(x[200:-200].astype(complex))), 1)[0] / (
        2 * np.pi
    )


def image_db(gain_db, skew_deg):
    gain, cosine = 10 ** (gain_db / 20), np.cos(np.radians(skew_deg))
    return 10 * np.log10((1 - 2 * gain * cosine + gain**2) / (1 + 2 * gain * cosine + gain**2))


def test_both_ends_iq_imbalance_and_dc_reach_the_samples():
    flaws = {"iq_gain_db": 0.4, "iq_skew_deg": -2.0}
    for x in (
        heard(tone(0.1), flaws | {"leak_db": -30}),
        heard(tone(0.1), {}, flaws | {"dc_db": -30}),
    ):
        assert line_db(x, -0.1, 0.1) == pytest.approx(image_db(0.4, -2), abs=0.1)
        assert line_db(x, 0, 0.1) == pytest.approx(-30, abs=0.1)


def test_carrier_and_clock_offsets_are_relative_to_the_receivers_crystal():
    x = heard(tone(0), {"carrier_ppm": 20}, {"crystal_ppm": 2})
    assert frequency(x) * PSK.sample_rate_hz / PSK.carrier_hz == pytest.approx(18e-6, rel=1e-3)
    x = heard(tone(0.2), {"clock_ppm": 40, "carrier_ppm": 2}, {"crystal_ppm": 2})
    assert frequency(x) / 0.2 - 1 == pytest.approx(38e-6, rel=1e-2)


def test_the_amplifier_phase_noise_and_edges_reach_the_samples():
    steps = np.repeat([0.2, 1], 4096)
    x = heard(steps, {"backoff_db": 0, "smoothness": 2, "am_pm_deg": 10})
    assert x[6000] / x[2000] == pytest.approx(
        5 / 2**0.25 * np.exp(1j * np.radians(10 * (2**-0.5 - 0.04))), 5e-3
    )
    x = heard(tone(0), {"phase_noise_deg": 2, "loop_bandwidth_hz": 2e6})[200:-200]
    assert np.degrees(np.angle(x / x.mean()).std()) == pytest.approx(2, rel=0.08)
    level = np.abs(heard(tone(0), {"rise_s": 1e-6}))[:4000]
    assert np.sum(np.abs(level / level[-1] - 0.5) < 0.4) == pytest.approx(50, abs=2)


@pytest.mark.parametrize("day", [0, 1])
def test_each_wifi_radios_carrier_is_read_from_its_preamble(day):
    fleet = Fleet("wifi", 4, seed=1)
    x, labels = fleet.bursts(16, day=day)
    turn = np.angle((x[:, 96:150] * x[:, 32:86].conj()).sum(-1))
    ppm = turn / (2 * np.pi * 64) * fleet.sample_rate / fleet.center_frequency * 1e6
    for index in range(4):
        truth = fleet.radio(index, day).carrier_ppm - fleet.receiver(day).crystal_ppm
        assert ppm[labels == index].mean() == pytest.approx(truth, abs=0.15)


@pytest.mark.parametrize("kind", KINDS)
def test_the_snr_is_as_asked_and_power_names_no_radio(kind):
    fleet = Fleet(kind, 2)
    clean, labels = fleet.bursts(32, snr_db=np.inf)
    noise = fleet.bursts(32, snr_db=7)[0] - clean
    level = 10 * np.log10(np.mean(np.abs(clean) ** 2, -1))
    assert level.mean() - 10 * np.log10(noise.var()) == pytest.approx(7, abs=0.4)
    assert level[labels == 0].mean() == pytest.approx(level[labels == 1].mean(), abs=0.8)
    assert np.abs(clean).max() < 1


@pytest.mark.parametrize("kind", KINDS)
def test_radios_spread_over_their_ranges_and_drift_a_little(kind):
    fleet = Fleet(kind, 100)
    days = [[asdict(fleet.radio(index, day)) for index in range(100)] for day in (0, 1)]
    for name, (low, high) in KINDS[kind].flaws.items():
        first, second = ((np.array([r[name] for r in day]) - low) / (high - low) for day in days)
        assert -0.1 < first.min() < 0.1 and 0.9 < first.max() < 1.1
        assert (second - first).std() == pytest.approx(0.025 * 2**0.5, rel=0.25)


def test_even_the_worst_wifi_radio_meets_the_standards_error_limit():
    kind = KINDS["wifi"]
    highest = {name: high for name, (_, high) in kind.flaws.items()}
    lowest = {name: kind.flaws[name][0] for name in ("backoff_db", "smoothness")}
    ideal = kind.modulate(kind.payloads(np.random.default_rng(0), 1)[:, 0])
    sent = replace(PERFECT, **highest | lowest).transmit(kind, ideal)[0].numpy()
    likeness = abs(np.vdot(ideal.numpy(), sent)) / (np.linalg.norm(ideal) * np.linalg.norm(sent))
    assert -30 < 10 * np.log10(1 / likeness**2 - 1) < -16


def channel(x):
    return np.abs(np.fft.fft(x[:, 186:250]))[:, 1:27].mean(0) * 10


def test_each_radio_has_its_own_channel_for_a_day_unless_identical():
    def channels(day, seed, identical=False):
        x, labels = Fleet("wifi", 2, identical=identical).bursts(16, day=day, seed=seed)
        shapes = [channel(x[labels == index]) for index in (0, 1)]
        return [shape / shape.mean() for shape in shapes]

    first, second = channels(0, 0)
    assert np.abs(channels(0, 1)[0] - first).max() < 0.05
    assert np.abs(np.subtract(*channels(0, 0, identical=True))).max() < 0.05
    assert np.abs(channels(1, 0)[0] - first).max() > 0.15
    assert np.abs(second - first).max() > 0.15


def test_a_seed_fixes_each_radio_whatever_the_fleets_size():
    state = torch.get_rng_state()
    small, large = (Fleet("lora", radios, seed=3).bursts(2)[0] for radios in (2, 3))
    np.testing.assert_array_equal(small, large[:4])
    assert not np.allclose(small, Fleet("lora", 2, seed=4).bursts(2)[0])
    assert torch.equal(state, torch.get_rng_state())


def test_radios_repeat_swap_or_vary_their_messages():
    def likeness(first, second):
        return abs(np.vdot(first, second)) / (np.linalg.norm(first) * np.linalg.norm(second))

    fleet = Fleet("psk", 2, identical=True)
    own, swapped, random, chosen = (
        fleet.bursts(2, messages=messages, snr_db=40)[0]
        for messages in ("own", "swapped", "random", [1, 1])
    )
    same = [(own[0], own[1]), (own[2], swapped[0]), (own[0], swapped[2]), (own[2], chosen[0])]
    assert min(likeness(*pair) for pair in same) > 0.5
    assert max(likeness(own[0], own[2]), likeness(random[0], random[1])) < 0.2


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Fleet("gsm", 2), "wifi, adsb, lora, psk"),
        (lambda: Fleet("psk", 0), "radios"),
        (lambda: Fleet("adsb", 1, sample_rate=1e6), "from 2,000,000"),
        (lambda: Fleet("adsb", 1, sample_rate=2_000_001), "multiple of 4,000"),
        (lambda: Fleet("adsb", 1, sample_rate=np.nan), "cannot be simulated"),
        (lambda: Fleet("psk", 2).bursts(0), "bursts"),
        (lambda: Fleet("psk", 2).bursts(1, snr_db=np.nan), "SNR"),
        (lambda: Fleet("psk", 2).bursts(1, messages=[0]), "each of the 2 radios"),
        (lambda: Fleet("psk", 2).bursts(1, messages="no"), "random, own or swapped"),
    ],
)
def test_impossible_fleets_are_refused(make, cause):
    with pytest.raises(InputError, match=cause):
        make()
