import re
from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emitprint.bursts import Framing, iter_bursts, stream_bursts
from emitprint.bursts.gaps import Gaps
from emitprint.bursts.shaping import blind_snr_db
from emitprint.errors import InputError
from emitprint.recordings import Span, open_recordings


def places(bursts):
    return [(burst.start, burst.length) for burst in bursts]


@pytest.mark.parametrize("count", [40, 300, 1024, 4096, 30_000])
@pytest.mark.parametrize("kind", ["noise", "psk", "fsk", "tone"])
def test_a_short_file_without_a_quiet_part_is_one_burst(air, kind, count):
    samples = air.noisy(getattr(air, kind)(count), 10) + 0.004
    (burst,) = air.bursts(samples)
    assert (burst.start, burst.length) == (0, count)
    power = np.mean(np.abs(samples) ** 2)
    np.testing.assert_allclose(burst.samples, samples / power**0.5, rtol=1e-4)
    assert burst.power_db == pytest.approx(10 * np.log10(power), abs=0.01)


def test_a_short_file_with_quiet_ends_is_trimmed(air):
    samples = air.noisy(np.r_[np.zeros(400), air.fsk(1000), np.zeros(600)], 25)
    assert places(air.bursts(samples)) == [(400, 1000)]


def test_real_lora_files_are_one_burst_even_in_noise(air, shared):
    for path in sorted((shared / "data/lora/dataset").rglob("*.cfile"))[::20]:
        samples = np.fromfile(path, np.complex64)
        for snr_db in (60, 0):
            assert places(air.bursts(air.noisy(samples / samples.std(), snr_db))) == [(0, 1024)]


@pytest.mark.parametrize(
    "make",
    [
        lambda air: air.noise(100_000),
        lambda air: air.noisy(air.fsk(100_000), 20),
        lambda air: air.noisy(air.psk(100_000, 64), 40),
    ],
)
def test_a_long_recording_without_a_quiet_part_is_cut_into_windows(air, make):
    found = np.array(places(air.bursts(make(air), window=1000)))
    assert len(found) == 100
    assert (np.diff(found[:, 0]) == 1000).all() and (found[:-1, 1] == 1000).all()


def test_a_model_of_continuous_signals_gets_windows_from_a_live_stream(air):
    endless = (air.noise(700) for _ in iter(int, 1))
    bursts = stream_bursts(endless, Framing(window=512, continuous=True))
    assert places([next(bursts), next(bursts)]) == [(0, 512), (512, 512)]


def test_spans_are_taken_as_given_with_their_facts(air):
    recording = air.recording(
        air.noise(9000),
        spans=[Span(1000, 500, "a", {"day": "2"}), Span(4000, 700)],
        emitter="b",
        columns={"day": "1", "receiver": "x"},
        first_sample=50,
        start_time=datetime(2026, 1, 1, tzinfo=UTC),
    )
    first, second = iter_bursts(recording, Framing())
    assert places([first, second]) == [(1050, 500), (4050, 700)]
    assert (first.emitter, first.columns) == ("a", {"day": "2", "receiver": "x"})
    assert (second.emitter, second.time) == ("b", "2026-01-01T00:00:00.004000+00:00")


@pytest.mark.parametrize("count", [8, 60])
def test_a_long_span_that_is_mostly_quiet_is_searched(air, count):
    clean, truth = air.scene(lambda: air.fsk(2000), (9000, 11_000), count)
    recording = air.recording(air.noisy(clean, 30), spans=[Span(100, len(clean) - 100, "a")])
    found = [(burst.start, burst.emitter) for burst in iter_bursts(recording, Framing())]
    assert [start for start, _ in found] == pytest.approx(truth[:, 0], abs=2)
    assert {emitter for _, emitter in found} == {"a"}


def test_the_digest_does_not_depend_on_the_way_to_a_burst(air, tmp_path):
    rows = air.noise(2000).reshape(2, -1)
    rows[1].tofile(tmp_path / "one.cfile")
    rows.tofile(tmp_path / "both.cfile")
    (tmp_path / "list.csv").write_text("file,emitter,start,length\nboth.cfile,a,1000,1000\n")
    sources = [rows, rows.astype(np.complex128), tmp_path / "one.cfile", tmp_path / "list.csv"]
    digests = [b.digest for each in open_recordings(sources) for b in iter_bursts(each, Framing())]
    assert [digest == digests[1] for digest in digests] == [False, True, False, True, True, True]


def test_a_part_is_cut_before_scaling(air):
    samples = air.tone(1000) * np.linspace(1, 1.5, 1000)
    (burst,) = air.bursts(samples, part=(100, 420))
    wanted = samples[100:420] / np.mean(np.abs(samples[100:420]) ** 2) ** 0.5
    np.testing.assert_allclose(burst.samples, wanted, atol=1e-5)
    assert "too short" in air.bursts(samples, part=(2000, 3000))[0].flaw


@pytest.mark.parametrize(
    ("count", "window", "usable"),
    [(100, 1024, False), (128, 1024, True), (560, 16_384, True), (64, 128, True), (8, None, False)],
)
def test_a_burst_far_shorter_than_the_window_is_flawed(air, count, window, usable):
    (burst,) = air.bursts(air.tone(count), window=window)
    assert (burst.flaw is None) == usable


def test_rows_lose_their_nan_and_padding_and_it_is_reported(air, caplog):
    rows = air.noise(4000).reshape(4, -1)
    rows[0, 100], rows[1, 700:], rows[2], rows[3] = np.nan, 0, np.nan, 1e25 * rows[3]
    (recording,) = open_recordings(rows)
    bursts = list(iter_bursts(recording, Framing()))
    assert [len(burst.samples) for burst in bursts] == [899, 700, 0, 1000]
    assert "zeros or NaN" in bursts[2].flaw
    assert np.mean(np.abs(bursts[3].samples) ** 2) == pytest.approx(1)
    assert "1,301 of 4,000 samples are zeros or NaN" in caplog.text


@pytest.mark.parametrize("count", [100, 5000, 100_000])
@pytest.mark.parametrize("fill", [0, np.nan, np.inf, (0.5 - 0.5j) / 128])
def test_nothing_but_silence_is_refused(air, fill, count):
    samples = np.full(count, fill, np.complex64)
    with pytest.raises(InputError, match="scene: holds nothing but zeros or NaN"):
        air.bursts(samples)
    with pytest.raises(InputError, match="-: holds nothing but zeros or NaN"):
        list(stream_bursts([samples], Framing()))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    runs=st.lists(st.tuples(st.sampled_from("s0n"), st.integers(1, 100)), min_size=1, max_size=8),
    size=st.integers(1, 300),
)
def test_gaps_match_a_regular_expression(runs, size):
    text = "".join(letter * count for letter, count in runs)
    samples = np.array([{"s": 1, "0": 0, "n": np.nan}[letter] for letter in text], np.complex64)
    gaps = Gaps()
    for start in range(0, len(samples), size):
        gaps.add(samples[start : start + size])
    wanted = [run for run in re.findall("[0n]+", text) if "n" in run or len(run) >= 64]
    assert (gaps.count, gaps.lost) == (len(wanted), sum(map(len, wanted)))


@pytest.mark.parametrize("snr_db", [3, 10, 20])
@pytest.mark.parametrize("kind", ["chirps", "fsk", "psk"])
def test_blind_snr_is_near_the_truth(air, kind, snr_db):
    found = [blind_snr_db(air.noisy(getattr(air, kind)(4000), snr_db)) for _ in range(9)]
    assert np.median(found) == pytest.approx(snr_db, abs=1.5)


@pytest.mark.parametrize("count", [128, 1024])
def test_noise_has_no_blind_snr(air, count):
    assert sum(blind_snr_db(air.noise(count)) is not None for _ in range(100)) <= 5


@pytest.mark.parametrize(
    ("choice", "named"),
    [
        ({"window": 64}, "--window"),
        ({"window": 20_000}, "--window"),
        ({"bandwidth_hz": 0}, "--bandwidth"),
        ({"sample_rate": np.nan}, "--sample-rate"),
        ({"offset_hz": np.inf}, "--offset"),
        ({"part": (10, 12)}, "--part"),
        ({"part": (-5, 100)}, "--part"),
        ({"mask": "wifi"}, "mask"),
    ],
)
def test_a_framing_that_cannot_be_meant_is_refused(choice, named):
    with pytest.raises(InputError, match=named):
        Framing(**choice)
