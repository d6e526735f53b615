import numpy as np
import pytest

from emitprint.bursts import Framing, collect, iter_bursts
from emitprint.bursts.tuning import tuner_for
from emitprint.errors import InputError


def tones(hertz, rate, count):
    return np.exp(2j * np.pi * np.outer(hertz, np.arange(count)) / rate).sum(axis=0)


@pytest.mark.parametrize("rate", [250e3, 1e6, 1.024e6, 2.4e6, 20e6])
@pytest.mark.parametrize("tuned_to", [868e6, 868.02e6])
def test_tones_come_out_as_if_recorded_at_the_models_rate_and_centre(rate, tuned_to):
    hertz = np.array([-71_234.5, 10.0, 93_000.0])
    samples = tones(hertz + 868e6 - tuned_to, rate, int(rate / 50)).astype(np.complex64)
    tuner = tuner_for(Framing(sample_rate=1e6, center_frequency=868e6), "f", rate, tuned_to)
    wanted = tones(hertz, 1e6, 20_000)
    for found in tuner.tune(samples), np.concatenate([*tuner.stream(np.array_split(samples, 7))]):
        assert found.dtype == np.complex64 and len(found) == len(wanted)
        np.testing.assert_allclose(found[2000:-2000], wanted[2000:-2000], atol=3e-3)


def test_what_lies_outside_the_band_is_removed_and_does_not_alias():
    tuner = tuner_for(Framing(offset_hz=2e5, bandwidth_hz=1e5), "f", 1e6, None)
    found = tuner.tune(tones([249e3, 254e3, 330e3, -1e5], 1e6, 80_000).astype(np.complex64))
    assert tuner.rate == 125e3
    np.testing.assert_allclose(found[999:-999], tones([49e3], 125e3, 10_000)[999:-999], atol=3e-3)


def test_a_band_is_selected_before_bursts_are_sought(air):
    clean, truth = air.scene(lambda: air.fsk(8000, 200, 0.01), (30_000, 40_000), 4)
    neighbour = 30 * air.tone(len(clean), -0.2)
    recording = air.recording(air.noisy(clean * air.tone(len(clean), 0.3) + neighbour, 3))
    bursts = collect([recording], Framing(offset_hz=3e5, bandwidth_hz=5e4))
    found = [(burst.start, burst.start + burst.length) for burst in bursts]
    np.testing.assert_allclose(found, truth, atol=100)
    assert bursts.framing.sample_rate == 62_500
    assert [b.digest for b in iter_bursts(recording, bursts.framing)] == list(bursts.digests)


@pytest.mark.parametrize(
    ("framing", "rate", "frequency", "cause"),
    [
        ({"sample_rate": 1e6, "center_frequency": 868e6}, 1e6, 433e6, "Record that band"),
        ({"offset_hz": 4e5, "bandwidth_hz": 3e5}, 1e6, None, "Record that band"),
        ({"sample_rate": 20e6}, 48e3, None, "cannot be resampled"),
        ({"bandwidth_hz": 10}, 1e6, None, "cannot be resampled"),
        ({"offset_hz": 1e3}, None, None, "--sample-rate"),
        ({"center_frequency": 868e6}, None, 868.1e6, "--sample-rate"),
    ],
)
def test_what_cannot_be_tuned_is_refused(framing, rate, frequency, cause):
    with pytest.raises(InputError, match=f"^name: .*{cause}"):
        tuner_for(Framing(**framing), "name", rate, frequency)


@pytest.mark.parametrize(("model", "file"), [(1e6, None), (None, 2e6)])
def test_an_unknown_rate_resamples_nothing(air, model, file):
    (burst,) = air.bursts(air.tone(1000), file, sample_rate=model)
    assert len(burst.samples) == 1000
