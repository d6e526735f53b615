"""The mask hides what frames say, and keeps what tells transponders apart."""

import numpy as np
import pytest
import torch
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import emitprint
from emitprint import impairments
from emitprint.bursts import Framing, iter_bursts
from emitprint.bursts.adsb import hide_content
from emitprint.recordings import ReadOptions, open_recordings
from emitprint.simulation import Fleet

RATE = 2.4e6
RADIOS = 4


def frequency_hz(masked, rate):
    carrier = masked[len(masked) // 2 :].astype(complex)
    return np.angle(np.vdot(carrier[:-1], carrier[1:])) * rate / (2 * np.pi)


@pytest.mark.parametrize("rate", [2e6, 2.4e6, 20e6])
@pytest.mark.parametrize("offset_hz", [-400e3, 0, 31_234])
def test_the_preamble_and_the_carrier_offset_survive(squitters, rate, offset_hz):
    x, _, _ = squitters(rate, 1, offset_hz)
    masked = hide_content(x, rate)
    chips = np.abs(masked[((np.arange(15) + 0.5) * rate / 2e6 + np.ceil(rate / 2e6)).astype(int)])
    assert (masked.dtype, len(masked)) == (np.complex64, round(64e-6 * rate))
    assert frequency_hz(masked, rate) == pytest.approx(offset_hz, abs=400)
    assert chips[[0, 2, 7, 9]].mean() > 3 * chips[[4, 5, 11, 12, 13]].mean()
    np.testing.assert_array_equal(masked, hide_content(x.copy(), rate))


@pytest.mark.parametrize("rate", [2e6, 2.4e6, 10e6])
def test_other_bits_behind_the_same_preamble_change_only_the_carriers_estimate(squitters, rate):
    other = np.unpackbits(np.frombuffer(bytes.fromhex("8D4840D6202CC371C32CE0576098"), np.uint8))
    first = hide_content(squitters(rate, 1)[0], rate)
    second = hide_content(squitters(rate, 1, edit=lambda _: other.astype(int))[0], rate)
    np.testing.assert_array_equal(first[: int(7.5e-6 * rate)], second[: int(7.5e-6 * rate)])
    np.testing.assert_allclose(np.abs(first), np.abs(second), rtol=1e-5)
    assert frequency_hz(first, rate) == pytest.approx(frequency_hz(second, rate), abs=50)


def test_without_a_whole_frame_nothing_is_shown(squitters):
    x, _, _ = squitters(RATE, 1)
    for samples in x[:200], x[100:], x[:0], 0 * x, x * np.nan:
        assert hide_content(samples, RATE) is None


def test_pulses_of_unrelated_phase_give_a_carrier_from_the_preamble_alone(squitters):
    x, _, _ = squitters(8e6, 1, offset_hz=200e3)
    data = slice(round(28e-6 * 8e6), None)
    x[data] *= np.exp(2j * np.pi * np.random.default_rng(0).random(len(x[data]) // 8)).repeat(8)
    assert frequency_hz(hide_content(x, 8e6), 8e6) == pytest.approx(200e3, abs=10e3)


@pytest.mark.parametrize("steep_filter", [False, True])
def test_a_classifier_of_the_very_samples_finds_no_address_even_without_noise(steep_filter):
    x, labels = Fleet("adsb", RADIOS, 0, sample_rate=RATE, identical=True).bursts(
        200, messages="own", snr_db=60
    )
    if steep_filter:  # an ideal delay, whose ringing reaches back over the whole frame
        x = impairments.delay(torch.from_numpy(x), 0.5).numpy()
    masked = np.stack([hide_content(row, RATE) for row in x])
    masked /= masked[:, 21:22]
    features = np.hstack([masked.real[:, :20], masked.imag[:, :20], np.angle(masked[:, -1:])])
    fitted = LinearDiscriminantAnalysis().fit(features[::2], labels[::2])
    assert fitted.score(features[1::2], labels[1::2]) < 0.31


def test_frames_at_another_rate_are_masked_before_they_are_filtered(squitters):
    other = np.unpackbits(np.frombuffer(bytes.fromhex("8D4840D6202CC371C32CE0576098"), np.uint8))
    seen = []
    for edit in None, lambda _: other.astype(int):
        x, _, _ = squitters(RATE, 1, edit=edit)
        [recording] = open_recordings(x[None], ReadOptions(sample_rate=RATE))
        [burst] = iter_bursts(recording, Framing(sample_rate=2e6, mask="adsb"))
        seen.append(burst.samples)
    np.testing.assert_allclose(seen[0][:16], seen[1][:16], atol=1e-3)


def accuracy(tmp_path, method, *, identical, masked):
    """Of a model of radios that each send their own address, callsign and position."""
    fleet = Fleet("adsb", RADIOS, 1, sample_rate=RATE, identical=identical)
    known, fresh = (fleet.bursts(n, seed=n, messages="own", snr_db=25) for n in (40, 100))
    if masked:
        emitprint.label_adsb(known[0].ravel(), tmp_path / "known", sample_rate=RATE)
        emitprint.label_adsb(fresh[0].ravel(), tmp_path / "fresh", sample_rate=RATE)
        known, fresh = tmp_path / "known", tmp_path / "fresh"
    model = emitprint.train(known, method=method, sample_rate=RATE)
    result = emitprint.evaluate(model, fresh, sample_rate=RATE)
    assert (model.framing.mask, len(result.bursts)) == ("adsb" if masked else None, 400)
    return result.metrics.accuracy


@pytest.mark.parametrize("method", [None, "spectrum"])
class TestModels:
    def test_identical_radios_score_at_chance(self, tmp_path, method):
        # Three standard errors of 400 guesses between four.
        assert accuracy(tmp_path, method, identical=True, masked=True) < 0.25 + 0.065

    def test_their_content_would_give_them_away(self, tmp_path, method):
        assert accuracy(tmp_path, method, identical=True, masked=False) > 0.5

    def test_distinct_radios_are_still_told_apart(self, tmp_path, method):
        assert accuracy(tmp_path, method, identical=False, masked=True) > 0.9
