"""The default method, from bursts to verdicts."""

import numpy as np
import pytest

import emitprint
from emitprint.api.inputs import find_bursts
from emitprint.bursts import Framing
from emitprint.simulation import Fleet
from emitprint.training.recipe.meters import learn_meter
from emitprint.training.recipe.survey import Survey


def names_given(model, x):
    return [verdict.emitter for verdict in emitprint.identify(model, x)]


def test_a_stranger_in_the_pool_is_not_adopted(model, send, known, measure):
    found = measure(model, send([*known, "stranger"], 150, 2))
    assert (found.accuracy, found.reject_rate) == (1, 1)
    assert 0.9 < found.accept_rate < 0.99
    assert model.gallery.counts.tolist() == [85] * 4
    assert model.calibration_warning() is None


@pytest.mark.parametrize("change", [{"echo": 0.25}, {"snr_db": 8}, {"shift": 0.003}])
def test_it_still_names_them_in_another_set_up(model, send, known, measure, change):
    assert measure(model, send(known, 50, 2, **change)).accuracy > 0.95


def test_a_radio_far_off_its_carrier_is_closest_to_the_outermost(model, send):
    verdicts = emitprint.identify(model, send(["far"], 20, 2)[0])
    assert {(verdict.closest, verdict.emitter) for verdict in verdicts} == {("d", None)}


def test_what_cannot_be_judged_is_rejected_with_its_reason(model, send):
    (first, _), (second, _) = send(["a"], 40, 2), send(["c"], 40, 3)
    tone = np.exp(2j * np.pi * np.linspace(-0.45, 0.45, 40)[:, None] * np.arange(first.shape[1]))
    noise = send(["a"], 40, 4, snr_db=-60)[0]
    for reason, x in {
        "two senders": first + second,
        "jammed": first + tone,
        "noise": noise,
    }.items():
        verdicts = emitprint.identify(model, x.astype("c8"))
        assert {verdict.emitter for verdict in verdicts} <= {None, "a", "c"}
        assert np.mean([verdict.reason == reason for verdict in verdicts]) > 0.6, reason


def test_it_learns_the_radio_and_not_the_message(send, known, measure):
    trained = emitprint.train(send(known, 40, message=known.index), shots=5)
    swapped = send(known, 25, 1, message=lambda name: (known.index(name) + 1) % 4)
    assert measure(trained, swapped).accuracy == 1


def test_one_shot_of_one_emitter_with_a_pool(send, measure):
    trained = emitprint.train(send(["b"], 1), unlabeled=send(["a", "b", "c"], 60, 1)[0])
    found = measure(trained, send(["a", "b", "stranger"], 100, 2))
    assert found.accept_rate > 0.85
    assert found.reject_rate == 1


def test_one_shot_and_no_pool_works_and_says_that_it_is_uncalibrated(send, known, measure, caplog):
    assert measure(emitprint.train(send(known, 1)), send(known, 25, 1)).accuracy > 0.95
    assert "not calibrated" in caplog.text


def test_labels_that_mean_nothing_get_a_warning(send, known, caplog):
    emitprint.train((send(["a"], 80)[0], np.resize(known, 80)))
    assert "will often be wrong" in caplog.text


def test_the_rate_holds_for_whole_files(send, known):
    def files(count, seed):
        x, names = send(known, 6 * count, seed)
        return list(zip(np.split(x, 4 * count), np.split(names, 4 * count), strict=True))

    trained = emitprint.train(files(25, 0), false_reject=0.1)
    verdicts = emitprint.identify(trained, [x for x, _ in files(100, 1)], per="file")
    assert trained.calibration_warning("file") is None
    assert len(verdicts) == 400
    assert 0.04 < np.mean([verdict.emitter is None for verdict in verdicts]) < 0.16


def test_a_pool_of_noise_does_no_harm(send, known, measure):
    trained = emitprint.train(send(known, 6), unlabeled=send(known, 50, 1, snr_db=-60)[0])
    assert measure(trained, send(known, 25, 2)).accuracy == 1


def test_weak_training_bursts_are_told_apart_by_their_shared_waveform(measure):
    rng, time = np.random.default_rng(0), np.arange(512)
    waveform = np.exp(2j * np.pi * rng.random(512))

    def weak(count):
        labels = np.repeat(np.arange(4), count)
        turns = 3e-4 * labels[:, None] * time + rng.random((len(labels), 1))
        noise = rng.normal(0, 0.6, (len(labels), 512, 2)) @ [1, 1j]
        return (waveform * np.exp(2j * np.pi * turns) + noise).astype("c8"), labels.astype(str)

    trained = emitprint.train(weak(80), shots=10)
    assert measure(trained, weak(50)).accuracy > 0.9
    assert len(emitprint.adapt(trained, weak(30)[0]).found) == 4


def test_the_carrier_meter_does_not_settle_on_a_feature_that_wraps():
    fleet = Fleet("lora", 8, seed=12)
    x, labels = fleet.bursts(12)
    survey = Survey.of(find_bursts(x[:, :3000], Framing(), {}), 0)
    means = np.stack([survey.x[labels == radio].mean(0) for radio in range(8)])
    meter = learn_meter(survey.probe, means, survey.prior + survey.probe.channels["mild"])
    truth = np.array([fleet.radio(radio).carrier_ppm for radio in range(8)]) * 868.1 / 250e3
    assert np.std(means @ meter.weights - truth) < 0.15 * np.std(truth)


def test_an_emitter_far_from_the_trained_ones_is_enrolled(model, send, known, measure):
    more = emitprint.enroll(model, send(["far", "stranger"], 30, 2))
    found = measure(more, send(["far", "stranger"], 100, 3))
    assert found.accuracy == 1
    assert found.accept_rate > 0.85
    fresh = send(known, 20, 4)[0]
    assert names_given(emitprint.enroll(more, forget=["far", "stranger"]), fresh) == names_given(
        model, fresh
    )


def test_a_seed_gives_one_file_whose_verdicts_are_the_models(model, send, known, tmp_path):
    model.save(tmp_path / "first")
    pool = send([*known, "stranger"], 80, 1)[0]
    emitprint.train(send(known, 5), tmp_path / "second", unlabeled=pool)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    fresh = send(known, 5, 2, snr_db=8)[0]
    assert emitprint.identify(tmp_path / "first", fresh) == emitprint.identify(model, fresh)


def test_an_unknown_part_is_refused(send, known):
    with pytest.raises(emitprint.InputError, match="does not know 'poool'"):
        emitprint.train(send(known, 2), settings={"without": "poool"})
