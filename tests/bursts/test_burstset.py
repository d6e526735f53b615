import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from emitprint.bursts import Burst, BurstSet, Framing, collect, windows
from emitprint.bursts.windowing import choose_window, window_starts
from emitprint.errors import InputError
from emitprint.recordings import Span


@settings(derandomize=True, deadline=None)
@given(length=st.integers(1, 5000), window=st.integers(128, 1000))
def test_windows_cover_a_burst(length, window):
    samples = np.exp(1j * np.arange(length)).astype(np.complex64)
    cut, covered = windows(samples, window), np.zeros(length, bool)
    for row, start in zip(cut, window_starts(samples, window), strict=True):
        piece = samples[start : start + window]
        np.testing.assert_array_equal(row, np.pad(piece, (0, window - len(piece))))
        covered[start : start + window] = True
    assert (~covered).sum() <= window / 16
    assert len(cut) <= -(-length // window)


def test_windows_skip_silent_gaps_and_keep_every_pulse(air):
    samples = air.noisy(air.ook([125], [1000, 2000]), 25)
    cut = windows(samples, 256)
    assert len(cut) <= 2 * 37
    assert np.sum(np.abs(cut) ** 2) > 0.94 * np.sum(np.abs(samples) ** 2)


@pytest.mark.parametrize(
    ("lengths", "emitters", "window"),
    [
        ([1024] * 5, "aaabb", 1024),
        ([64] * 5, "aaabb", 128),
        ([50_000] * 2, "ab", 16_384),
        ([60] * 30 + [3000] * 10, "a" * 40, 3000),
        ([1000] * 30 + [900_000], "a" * 31, 1000),
        ([300] * 5 + [9000] * 9, "a" * 5 + "b" * 9, 1200),
    ],
)
def test_the_window_suits_the_typical_burst_of_every_emitter(lengths, emitters, window):
    assert choose_window(np.array(lengths), list(emitters)) == window


@pytest.fixture
def bursts(air):
    return [
        Burst(
            "é.cu8", np.int64(n), n, air.noise(n), 2**64 - n, -3.5, None, "t", name, {"day": "01"}
        )
        for n, name in [(100, "a"), (256, None), (1000, "b")]
    ]


def same(found, wanted):
    return len(found) == len(wanted) and all(
        np.array_equal(a.samples, b.samples) and replace(a, samples=0) == replace(b, samples=0)
        for a, b in zip(found, wanted, strict=True)
    )


def test_a_set_behaves_as_the_list_that_it_came_from(bursts):
    stored = BurstSet.from_bursts(bursts, Framing(window=256))
    assert same(stored, bursts) and same([stored[-1]], bursts[-1:]) and same(stored[1:], bursts[1:])
    assert same(stored.select([2, 0]), [bursts[2], bursts[0]])
    assert same(stored.select([False, True, True]), bursts[1:]) and not stored.select([])
    doubled = stored.map(lambda samples: 2 * samples)
    both = stored + doubled
    assert same(both, bursts + [replace(b, samples=2 * b.samples) for b in bursts])
    assert both.emitters == ["a", None, "b"] * 2
    assert both.digests.tolist() == [b.digest for b in bursts] * 2
    assert both.lengths.tolist() == [100, 256, 1000] * 2


def test_a_set_reads_the_windows_that_its_bursts_are_cut_into(bursts):
    stored = BurstSet.from_bursts(bursts, Framing(window=256))
    wanted = np.concatenate([windows(burst.samples, 256) for burst in bursts])
    assert stored.window_bursts.tolist() == [0, 1, 2, 2, 2, 2] and stored.window_count == 6
    np.testing.assert_array_equal(stored.read_windows([5, 0, 3, 1]), wanted[[5, 0, 3, 1]])


def test_samples_are_not_kept_in_memory(air):
    samples = air.noise(4000)
    tracemalloc.start()
    try:
        stored = BurstSet.from_bursts((Burst("f", 0, 1, samples) for _ in range(1000)), Framing())
        np.testing.assert_array_equal(stored.read_windows([999])[0], samples)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1000 * samples.nbytes / 10


def test_collect_learns_the_framing_and_brings_later_files_to_it(air):
    recordings = [
        air.recording(air.fsk(1000), None),
        air.recording(air.fsk(1000), 1e6, center_frequency=0.0),
        air.recording(air.fsk(2000), 2e6, center_frequency=1e4),
    ]
    found = collect(iter(recordings), Framing())
    assert found.framing == Framing(window=1000, sample_rate=1e6, center_frequency=0.0)
    assert found.lengths.tolist() == [1000] * 3


def test_collect_remembers_that_signals_were_continuous(air):
    found = collect([air.recording(air.noise(50_000))], Framing())
    assert found.framing == Framing(window=4096, sample_rate=1e6, continuous=True)


def test_collect_leaves_out_flawed_bursts_and_says_so_once(air, caplog):
    recordings = [air.recording(air.fsk(n), file=f"f{n}") for n in (4000, 4000, 4000, 50, 60)]
    recordings += [air.recording(np.zeros(4000), file="silent")]
    recordings += [air.recording(air.fsk(4000), notes=(f"{n} bytes cut",)) for n in range(3)]
    assert len(collect(recordings, Framing())) == 6
    assert [message.split(":")[0] for message in caplog.messages] == ["scene", "silent", "f50"]
    assert "1 more like it" in caplog.messages[-1]


@pytest.mark.parametrize(("fill", "cause"), [(np.nan, "zeros or NaN"), (1, "too short")])
def test_collect_refuses_input_with_nothing_usable(air, fill, cause):
    with pytest.raises(InputError, match=f"^scene: .*{cause}"):
        collect([air.recording(np.full(40, fill))], Framing(window=1024))


def test_collect_refuses_one_burst_under_two_names(air):
    samples = air.fsk(500)
    copies = [air.recording(samples, file=f"{name}.iq", emitter=name) for name in ("a", None, "b")]
    assert len(collect([copies[0], copies[1], copies[0]], Framing())) == 3
    with pytest.raises(InputError, match=r"b\.iq.*'b'.*a\.iq.*'a'"):
        collect(copies, Framing())


def test_frames_marked_for_the_mask_never_pass_without_it(air):
    plain = air.recording(air.noise(300), 2e6)
    marked = replace(plain, file="marked", spans=[Span(0, 300, "a", {"mask": "adsb"})])
    for recordings, framing in ([plain, marked], Framing()), ([marked], Framing(128, 2e6)):
        with pytest.raises(InputError, match=r"marked: .*must be hidden"):
            collect(recordings, framing)
    with pytest.raises(InputError, match="no intact ADS-B frame"):
        collect([marked], Framing())
