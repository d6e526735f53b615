"""The closed-form features, against plain definitions and their own invariances."""

import numpy as np
import pytest
from scipy import signal

from emitprint.statistics.angles import Angles
from emitprint.statistics.batches import rows
from emitprint.statistics.features import describe, feature_names, lags_for
from emitprint.statistics.spectrum import log_spectrum
from emitprint.statistics.waveform import Waveform

LAGS = lags_for(256)


def group(features, name):
    return features[:, [each.startswith(f"{name}.") for each in feature_names(LAGS)]]


def noise(seed, *shape):
    return (np.random.default_rng(seed).normal(size=(*shape, 2)) @ [1, 1j]).astype("c8")


def test_the_spectrum_is_welchs():
    x = noise(0, 3, 1000).cumsum(1)
    _, power = signal.welch(x, nperseg=64, detrend=False, return_onesided=False)
    expected = np.log(power / power.mean(1, keepdims=True))
    np.testing.assert_allclose(log_spectrum(x), expected, atol=1e-3)


def test_the_autocorrelation_matches_a_loop():
    x = noise(1, 1, 256)
    z = x[0].astype(complex) - x.mean()
    expected = [
        np.mean([z[n + lag] * z[n].conjugate() for n in range(256 - lag)]) / np.mean(abs(z) ** 2)
        for lag in LAGS
    ]
    found = np.ascontiguousarray(group(describe(x, LAGS), "correlation1")).view("c8")
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


@pytest.mark.parametrize("cycles", [-0.31, 0.0123, 0.2071])
def test_a_line_is_placed_between_bins(cycles):
    tone = np.exp(2j * np.pi * cycles * np.arange(256))[None].astype("c8")
    real, imaginary = group(describe(tone, LAGS), "line1")[0]
    assert np.arctan2(imaginary, real) / (2 * np.pi) == pytest.approx(cycles, abs=0.02 / 256)


@pytest.mark.parametrize("seed", range(4))
def test_phase_and_gain_change_nothing(seed, send):
    x, _ = send(["a", "d"], 3, seed)
    rng = np.random.default_rng(seed)
    factor = 10 ** rng.uniform(-3, 3, (6, 1)) * np.exp(2j * np.pi * rng.random((6, 1)))
    np.testing.assert_allclose(
        describe((x * factor).astype("c8"), LAGS), describe(x, LAGS), atol=2e-3
    )


@pytest.mark.parametrize("length", [8, 63, 64, 257])
def test_any_burst_gives_finite_features(length):
    impulse = np.eye(1, length, 3, dtype="c8")
    x = np.vstack([impulse, np.ones_like(impulse), noise(0, 1, length)])
    assert np.isfinite(describe(x, lags_for(length))).all()


def test_a_row_does_not_depend_on_its_batch():
    bursts = [noise(seed, length) for seed, length in enumerate([300, 256, 300, 9000, 256])]
    together = rows(lambda x: describe(x, LAGS), bursts)
    alone = np.vstack([describe(burst[None], LAGS) for burst in bursts])
    np.testing.assert_allclose(together, alone, atol=1e-4)


def test_an_angle_is_kept_only_if_it_can_be_cut_where_no_burst_lies():
    narrow, everywhere = np.linspace(2.5, 4, 200), np.linspace(0, 2 * np.pi, 200)
    features = np.column_stack([f(a) for a in (narrow, everywhere) for f in (np.cos, np.sin)])
    angles = Angles.learn(features, np.array([0, 2]))
    assert angles.columns.tolist() == [0]
    np.testing.assert_allclose(np.diff(angles(features)[:, 0]), np.diff(narrow), atol=1e-5)


def test_a_waveform_is_learnt_only_if_the_emitters_share_it(send, known):
    labels = np.repeat(np.arange(4), 20)
    own, _ = send(known, 20, message=known.index)
    assert Waveform.learn(list(own), labels) is None
    shared, _ = send(["a"], 80, message=lambda _: 0)
    waveform = Waveform.learn(list(shared), labels)
    assert waveform.share > 0.99
    np.testing.assert_allclose(waveform(shared * 1j), waveform(shared), atol=1e-4)
