import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from sklearn import metrics as reference

from emitprint.bursts import Burst, BurstSet, Framing
from emitprint.evaluation.metrics import auroc, eer, measure
from emitprint.evaluation.noise import with_noise
from emitprint.evaluation.sweeps import by_shots

NAMES = ["a", "b", "c", "d"]
quick = settings(derandomize=True, deadline=None, max_examples=40)
tied_scores = st.lists(st.integers(-4, 4), min_size=1, max_size=20)


@quick
@given(st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from([*NAMES, None])), min_size=1))
def test_figures_match_scikit_learn(pairs):
    truth, closest = zip(*pairs, strict=True)
    measured = measure(truth, closest, NAMES)
    named, present = [name or "nothing" for name in closest], sorted(set(truth))
    _, recall, f1, _ = reference.precision_recall_fscore_support(
        truth, named, labels=present, zero_division=0
    )
    assert measured.accuracy == pytest.approx(reference.accuracy_score(truth, named))
    assert measured.macro_f1 == pytest.approx(f1.mean())
    assert measured.macro_recall == pytest.approx(recall.mean())
    assert measured.recall == pytest.approx(dict(zip(present, recall, strict=True)))
    assert (measured.confusion == reference.confusion_matrix(truth, named, labels=NAMES)).all()


@quick
@given(tied_scores, tied_scores)
def test_auroc_and_eer_match_scikit_learn(known, strangers):
    truth, scores = [1] * len(known) + [0] * len(strangers), known + strangers
    assert auroc(known, strangers) == pytest.approx(reference.roc_auc_score(truth, scores))
    false, true, _ = reference.roc_curve(truth, scores)
    steps = np.arange(len(false))
    crossing = brentq(lambda at: np.interp(at, steps, false + true) - 1, 0, steps[-1])
    assert eer(known, strangers) == pytest.approx(np.interp(crossing, steps, false), abs=1e-9)


def test_strangers_count_for_rejection_and_not_for_accuracy():
    measured = measure(
        ["a", "a", "b", "x", "y"],
        ["a", "b", "b", "a", None],
        ["a", "b"],
        scores=[3, 1, 4, 2, -np.inf],
        accepted=[True, False, True, True, False],
    )
    assert (measured.known, measured.strangers) == (3, 2)
    assert measured.accuracy == measured.accept_rate == pytest.approx(2 / 3)
    assert measured.reject_rate == 0.5
    assert measured.auroc == pytest.approx(5 / 6)
    assert [row["taken_for"] for row in measured.by_emitter()] == ["b", None]


def test_figures_that_the_data_cannot_give_are_none():
    only_strangers = measure(["x"], ["a"], ["a"], [1.0], [False])
    assert (only_strangers.accuracy, only_strangers.auroc) == (None, None)
    assert only_strangers.reject_rate == 1
    assert measure(["a"], ["a"], ["a"], [1.0], [True]).reject_rate is None


@pytest.mark.parametrize("snr_db", [-5, 0, 20])
def test_added_noise_measures_back(snr_db):
    steady = Burst("f", 0, 50_000, np.ones(50_000, np.complex64), snr_db=60.0, emitter="a")
    [noisy] = with_noise(BurstSet.from_bursts([steady], Framing()), snr_db)
    measured = 10 * np.log10(abs(noisy.samples.mean()) ** 2 / noisy.samples.var())
    assert measured == pytest.approx(snr_db, abs=0.2)
    assert noisy.snr_db == pytest.approx(snr_db, abs=0.01)
    assert np.mean(abs(noisy.samples) ** 2) == pytest.approx(1, rel=0.02)


def test_more_shots_help_and_are_never_tested_themselves():
    generator = np.random.default_rng(0)
    noise, names = generator.normal(size=(200, 50)), list(np.repeat(NAMES, 50))
    assert np.mean(by_shots(noise, names)[20]) < 0.35
    curve = by_shots(noise + 3 * np.eye(4, 50).repeat(50, axis=0), names)
    assert np.mean(curve[1]) < np.mean(curve[5]) < np.mean(curve[20])
