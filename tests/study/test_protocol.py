"""Splits, draws and noise are fair, and test bursts never train."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emitprint import InputError
from emitprint.bursts import Burst, BurstSet, Framing
from emitprint.evaluation.study import splits
from emitprint.evaluation.study.protocol import Protocol
from emitprint.evaluation.study.spec import Data, Row, Study

ROW = Row("caml", "caml")


def bursts(emitters="abcd", files=5, each=4, first=0, length=256, **facts):
    made = [
        Burst(f"{name}{file}", n * length, length, np.ones(length, np.complex64), emitter=name)
        for name in emitters
        for file in range(files)
        for n in range(each)
    ]
    numbered = (replace(burst, digest=n, **facts) for n, burst in enumerate(made, first))
    return BurstSet.from_bursts(numbered, Framing())


def protocol(labeled=None, tests=(), snr_db=(), shots=(3,), **data):
    study = Study("t", [ROW], shots=list(shots), snr_db=list(snr_db), data=Data(**data))
    return Protocol(study, labeled or bursts(), dict(tests), 0, "mine")


def digests(some):
    return set(some.digests.tolist())


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 5), st.integers(2, 5), st.floats(0.01, 0.99), st.integers(0, 9))
def test_a_split_is_by_recording_or_else_by_time(files, each, share, seed):
    everything = bursts("ab", files, each, length=128)
    train, test = splits.hold_out(everything, share, seed)
    assert sorted((train + test).digests) == sorted(everything.digests)
    assert set(train.emitters) == set(test.emitters) == {"a", "b"}
    if files > 1:
        assert not {burst.file for burst in train} & {burst.file for burst in test}
    else:
        assert max(burst.start for burst in train) < min(burst.start for burst in test)


def test_leaks_match_a_naive_search(tmp_path):
    (tmp_path / "r").touch()
    generator = np.random.default_rng(0)

    def windows(file, first):
        places = generator.integers([0, 1], [400, 20], (20, 2)).tolist()
        made = [Burst(str(file), *p, np.ones(128), first + n) for n, p in enumerate(places)]
        return BurstSet.from_bursts(made, Framing())

    train, test = windows(tmp_path / "r", 0), windows(tmp_path / ".." / tmp_path.name / "r", 19)
    expected = [
        any(
            a.digest == b.digest or (a.start < b.start + b.length and b.start < a.start + a.length)
            for a in train
        )
        for b in test
    ]
    assert 1 < sum(expected) < 20
    assert splits.leaks(test, train).tolist() == expected


def test_rows_share_their_draws_and_no_pool_holds_a_test_burst():
    p = protocol()
    others = [replace(ROW, method="cssl", pool_share=0.5), replace(ROW, window_share=0.5)]
    assert digests(p.shots(ROW, 3, 0)) != digests(p.shots(ROW, 3, 1))
    for row in others:
        assert digests(p.shots(row, 3, 1)) == digests(p.shots(ROW, 3, 1))
        assert digests(p.test_sets(row)[0]) == digests(p.tests["held out"])
        assert digests(p.pool(row)) <= digests(p.train)
    assert not digests(p.train) & digests(p.tests["held out"])
    assert len(p.pool(others[0])) == len(p.train) / 2
    assert {*p.pool(others[1]).lengths, p.test_sets(others[1])[0].framing.window} == {128}


def test_copies_of_training_bursts_leave_a_given_test_set():
    p = protocol(tests={"again": bursts(first=70)})
    assert min(digests(p.tests["again"])) == 80
    assert "10 bursts of again are left out" in p.cautions[0]
    with pytest.raises(InputError, match="no new burst"):
        protocol(tests={"same": bursts()})


def test_unlabeled_bursts_join_the_pool_unless_they_are_tested():
    study = Study("t", [ROW], shots=[3])
    p = Protocol(study, bursts(), {}, 0, "mine", bursts(files=6, emitter=None))
    assert digests(p.pool(ROW)) == digests(p.train) | set(range(80, 96))
    assert len(p.pool(ROW)) == len(p.train) + 16
    assert p.train_identity != protocol().train_identity


def test_days_in_one_file_are_recordings_of_their_own():
    days = [bursts(files=1, first=16 * day, columns={"day": str(day)}) for day in range(3)]
    p = protocol(sum(days[1:], days[0]), test_share=0.2)
    assert (len(p.tests["held out"]), p.cautions) == (16, [])


def test_unseen_emitters_are_only_in_the_pool():
    p = protocol(unseen=0.5)
    enrolled = set(p.shots(ROW, 3, 0).emitters)
    assert enrolled == set(p.tests["held out"].emitters)
    assert enrolled == set(p.pool(replace(ROW, pool_of="enrolled")).emitters)
    assert set("abcd") - enrolled == set(p.pool(replace(ROW, pool_of="others")).emitters)


def test_strangers_are_in_the_pool_and_the_test_and_change_with_the_draw():
    p = protocol(strangers=0.25)
    enrolled = {frozenset(p.shots(ROW, 3, draw).emitters) for draw in range(6)}
    assert len(enrolled) > 1
    assert {len(names) for names in enrolled} == {3}
    assert set(p.pool(ROW).emitters) == set(p.tests["held out"].emitters) == set("abcd")


def test_one_day_trains_and_the_others_test():
    p = protocol(
        bursts(columns={"day": "10"}) + bursts(first=80, columns={"day": "9"}), across="day"
    )
    assert {burst.columns["day"] for burst in p.train} == {"9"}
    assert {name: len(test) for name, test in p.tests.items()} == {
        "day 9, held out": 32,
        "day 10": 80,
    }
    with pytest.raises(InputError, match="has no day"):
        protocol(across="day")


def test_noise_brings_only_the_test_down_to_the_total_snr():
    generator = np.random.default_rng(0)

    def at_15_db(x):
        noise = generator.normal(0, (10**-1.5 / 2) ** 0.5, 2 * len(x)).view(complex)
        return (x + noise) / (1 + 10**-1.5) ** 0.5

    def measured(some):
        x = np.concatenate([burst.samples for burst in some])
        return 10 * np.log10(abs(x.mean()) ** 2 / x.var())

    p = protocol(bursts(length=1024, snr_db=15.0).map(at_15_db), snr_db=[20, 10, 3])
    assert list(map(measured, p.test_sets(ROW))) == pytest.approx([15, 15, 10, 3], abs=0.15)
    assert measured(p.pool(ROW)) == pytest.approx(15, abs=0.15)
    assert "no noise added" in p.cautions[0]


def test_single_recordings_are_pointed_out():
    assert protocol().cautions == []
    (alone,) = protocol(bursts(files=1, each=10)).cautions
    assert "Each emitter comes from a single recording" in alone
    assert "cannot tell" in alone
    (two,) = protocol(bursts(files=2)).cautions
    assert "cannot tell" not in two


def test_shots_that_the_data_cannot_give():
    p = protocol(shots=[3, 400])
    assert p.study.shots == [3]
    assert "400 shots are left out" in p.cautions[0]
    with pytest.raises(InputError, match="12 bursts to train on, fewer than the 13 shots"):
        protocol(shots=[13])
    with pytest.raises(InputError, match="fewer than two emitters"):
        protocol(bursts("a"))
