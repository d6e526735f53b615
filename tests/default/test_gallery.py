"""The gallery's mathematics, against SciPy, scikit-learn and enumeration."""

import itertools

import numpy as np
import pytest
from scipy.spatial import distance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

from emitprint.gallery.building import build, cross_validated
from emitprint.gallery.calibration import above_strangers, lowest_accepted, needed
from emitprint.gallery.clustering import cluster, link
from emitprint.gallery.decisions import Decisions, Tally, decide
from emitprint.gallery.examples import Examples, deal_folds
from emitprint.gallery.matching import one_to_one
from emitprint.gallery.metric import Metric
from emitprint.gallery.nuisances import Nuisances
from emitprint.gallery.scatter import group_means, squared_distances
from emitprint.gallery.screen import Screen

WIDTH = 8


def blobs(sizes, seed, *, apart=12.0, scales=1.0):
    """Correlated Gaussians, whose centres do not depend on the seed."""
    layout = np.random.default_rng(0)
    mixing, centres = layout.normal(size=(WIDTH, WIDTH)), layout.normal(0, apart, (20, WIDTH))
    labels = np.repeat(np.arange(len(sizes)), sizes)
    spread = np.broadcast_to(scales, len(sizes))[labels, None]
    noise = np.random.default_rng(seed + 1).normal(size=(len(labels), WIDTH))
    return (centres[labels] + spread * noise) @ mixing, labels, mixing.T @ mixing


def gallery_of(x, labels, rate=0.05):
    nothing = np.zeros((WIDTH, WIDTH))
    levels, nuisances = [Examples.plain(x, labels)], Nuisances([np.eye(WIDTH)], nothing, nothing)
    gallery = build([str(n) for n in range(labels.max() + 1)], levels, nuisances, rate)
    return cross_validated(gallery, levels, np.arange(len(x)), nuisances)


def rejected(gallery, x):
    return np.mean(decide(gallery, x).scores < 0)


def test_group_means_match_a_loop_and_allow_empty_groups():
    x, labels = np.random.default_rng(0).normal(size=(30, 3)), np.resize([3, 0, 0, 1], 30)
    means, counts = group_means(x, labels, 5)
    assert counts.tolist() == [15, 7, 0, 8, 0]
    for group in (0, 1, 3):
        np.testing.assert_allclose(means[group], x[labels == group].mean(0))


def test_a_metric_is_mahalanobis_distance():
    x, _, covariance = blobs([5, 5], 0)
    metric = Metric.of(0, covariance, np.eye(WIDTH), np.cov(x.T))
    total = covariance + np.eye(WIDTH)
    expected = distance.cdist(x, x[:3], "mahalanobis", VI=np.linalg.inv(total)) ** 2
    z = metric.project(x)
    np.testing.assert_allclose(squared_distances(z, z[:3]), expected, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(metric.covariance, total, atol=1e-6)
    assert metric.log_volume == pytest.approx(np.linalg.slogdet(total)[1])


def test_own_scores_leave_each_burst_out():
    x, _, covariance = blobs([6], 0)
    metric = Metric.of(0, covariance, 0 * covariance, covariance)
    z = metric.project(x)
    expected = [
        metric.scores(z[[i]], np.delete(z, i, 0).mean(0)[None], np.array([5])).item()
        for i in range(6)
    ]
    np.testing.assert_allclose(metric.own_scores(z), expected, atol=1e-6)


def test_with_many_labels_the_closest_emitter_is_that_of_lda():
    (x, labels, _), (fresh, truth, _) = (blobs([800] * 4, seed, apart=0.7) for seed in (0, 1))
    expected = LinearDiscriminantAnalysis().fit(x, labels).predict(fresh)
    assert np.mean(expected == truth) < 0.95, "the emitters should overlap"
    assert np.mean(decide(gallery_of(x, labels), fresh).closest == expected) > 0.9


@pytest.mark.parametrize(("count", "rate"), [(19, 0.05), (60, 0.05), (30, 0.2)])
def test_the_line_has_its_rate_on_average_for_any_distribution(count, rate):
    scores = np.random.default_rng(0).random((3000, count))
    lines = [lowest_accepted(own, count, rate) for own in scores]
    assert np.mean(lines) == pytest.approx(rate, rel=0.06)
    assert count >= needed(rate)


@pytest.mark.parametrize("rate", [0.02, 0.1])
def test_the_false_reject_rate_holds_on_fresh_fingerprints(rate):
    gallery = gallery_of(*blobs([400] * 4, 0)[:2], rate)
    fresh, labels, _ = blobs([2000] * 5, 1)
    assert rejected(gallery, fresh[labels < 4]) == pytest.approx(rate, rel=0.35)
    assert rejected(gallery, fresh[labels == 4]) == 1


def test_an_emitter_that_varies_more_does_not_take_all_the_rejections():
    scales = [1, 1, 1, 2]
    gallery = gallery_of(*blobs([400, 400, 400, 30], 0, scales=scales)[:2])
    fresh, labels, _ = blobs([500] * 4, 1, scales=scales)
    assert rejected(gallery, fresh[labels == 3]) < 0.15


@pytest.mark.parametrize("count", [10, 60])
def test_nor_does_one_that_is_enrolled_later(count):
    scales = [1, 1, 1, 2]
    x, labels, _ = blobs([200, 200, 200, count], 0, scales=scales)
    gallery = gallery_of(x[labels < 3], labels[labels < 3])
    gallery = gallery.enrolled(["new"], [Examples.plain(x[labels == 3], np.zeros(count, int))])
    fresh, labels, _ = blobs([500] * 5, 1, scales=[*scales, 1])
    assert rejected(gallery, fresh[labels == 3]) < 0.2
    assert rejected(gallery, fresh[labels == 4]) == 1


def test_extending_an_emitter_gives_the_mean_of_all_its_bursts():
    (x, labels, _), (more, _, _) = blobs([50, 50], 0), blobs([7], 1)
    gallery = gallery_of(x, labels).enrolled(["0"], [Examples.plain(more, np.zeros(7, int))])
    assert gallery.counts.tolist() == [57, 50]
    np.testing.assert_allclose(gallery.means[0, 0], np.vstack([x[:50], more]).mean(0))


def test_a_recordings_bursts_share_a_fold_and_a_lone_burst_is_never_held_out():
    labels, files = np.repeat([0, 1], [20, 1]), np.append(np.arange(20) // 4, 9)
    folds = deal_folds(labels, files, 5)
    assert sorted(folds[:20].reshape(5, 4).tolist()) == [[fold] * 4 for fold in range(5)]
    assert folds[20] == -1


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("named", [0, 2])
def test_clustering_finds_unequal_groups_and_keeps_strangers_out(seed, named):
    x, truth, covariance = blobs([200, 15, 60, 100, 20], seed)
    labels = np.full(len(x), -1)
    labels[[0, 200][:named]] = range(named)
    groups = cluster(x, labels, covariance, 0 * covariance, np.random.default_rng(seed))
    assert adjusted_rand_score(truth, groups) == 1
    assert (groups[truth < named] == truth[truth < named]).all()


def test_near_groups_are_linked_unless_they_claim_different_emitters():
    z, groups = np.array([[0.0], [0.5], [0.9], [9.0]]), np.arange(4)
    assert link(z, groups, np.full(4, -1)).tolist() == [0, 0, 0, 1]
    assert link(z, groups, np.array([0, 1, -1, -1])).tolist() == [0, 1, 1, 2]


def enumerated(odds):
    belief, total = np.zeros_like(odds), 0.0
    for choice in itertools.product(range(-1, odds.shape[1]), repeat=len(odds)):
        pairs = [(group, emitter) for group, emitter in enumerate(choice) if emitter >= 0]
        if len({emitter for _, emitter in pairs}) == len(pairs):
            total += (weight := np.prod([odds[pair] for pair in pairs]))
            for pair in pairs:
                belief[pair] += weight
    return belief / total, np.log(total)


@pytest.mark.parametrize(
    "odds",
    [[[3, 0.5, 8]], [[3], [0.5], [8]], [[9, 2, 1e-9], [1e-9, 5, 1e-9], [1e-9, 4, 7]]],
)
def test_matching_is_exact_without_loops(odds):
    (belief, total), (expected, expected_total) = (
        f(np.array(odds, float)) for f in (one_to_one, enumerated)
    )
    np.testing.assert_allclose(belief, expected, atol=2e-3)
    assert total == pytest.approx(expected_total, abs=2e-3)


def test_two_groups_that_could_trade_names_stay_in_doubt():
    odds = 1e4 * np.array([[1.0, 0.6], [0.6, 1.0]])
    np.testing.assert_allclose(one_to_one(odds)[0], enumerated(odds)[0], atol=0.02)


def tally_of(closest, scores):
    closest, tally = np.array(closest), Tally(3)
    evidence = np.where(closest[:, None] == np.arange(3), 0.0, -20.0)
    tally.add(Decisions(evidence, closest, closest, np.array(scores), ["x"] * len(closest)))
    return tally


def test_a_file_is_named_by_its_accepted_bursts_and_a_tie_by_the_first_heard():
    assert tally_of([0, 0, 0, 2], [-6, -6, -6, 1.0]).ranking()[0] == 2
    assert tally_of([2, 2, 1, 1], [1.0] * 4).ranking()[:2] == [2, 1]
    assert tally_of([2, 1, 1], [1.0] * 3).ranking()[:2] == [1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_only_a_crowd_below_a_gap_is_left_out_of_calibration(seed):
    rng = np.random.default_rng(seed)
    own, closest = rng.normal(size=600), rng.integers(3, size=900)
    kept = above_strangers(np.append(own, rng.normal(-8, 1, 300)), closest)
    assert kept[:600].mean() > 0.97
    assert not kept[600:].any()
    assert above_strangers(own, closest[:600]).all()
    assert above_strangers(own - 8 * (closest[:600] == 0), closest[:600]).mean() > 0.97


def test_equal_scores_are_all_kept_for_calibration():
    assert above_strangers(np.zeros(100), np.zeros(100, int)).all()


def test_a_screen_spares_the_sound_bursts_that_it_is_shown():
    rng = np.random.default_rng(0)
    memorised, noise, fresh = (rng.normal(*at, (200, 2)) for at in [(0, 0.1), (2, 0.1), (0, 1)])
    screen = Screen.fit([memorised], {"noise": noise}, np.zeros((2, 2)))
    assert screen.diagnose(fresh).count("noise") > 10
    assert screen.sparing(fresh, 0.01).diagnose(fresh).count("noise") <= 2
