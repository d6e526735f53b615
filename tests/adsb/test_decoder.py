import csv
from itertools import pairwise, product

import numpy as np
import pyModeS
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyModeS.util import crc

from emitprint.bursts.adsb import decoder, find_frames, hide_content
from emitprint.bursts.adsb.parity import remainder
from emitprint.errors import InputError
from emitprint.simulation import Fleet


def found(chunks, rate):
    return [(f.start, f.address, f.samples.tobytes()) for f in find_frames(chunks, rate)]


def test_parity_agrees_with_an_independent_decoder():
    bits = np.random.default_rng(0).integers(2, size=(50, 112)) > 0
    assert remainder(bits).tolist() == [crc(np.packbits(row).tobytes().hex()) for row in bits]


def test_the_real_recordings_frames_are_found_and_no_other_address(shared):
    raw = np.fromfile(shared / "data/adsb/modes1.bin", np.uint8).astype(np.float32)
    frames = list(find_frames([(raw / 127.5 - 1).view(np.complex64)], 2e6))
    with (shared / "data/adsb/frames.csv").open() as listing:
        listed = [int(r["start"]) for r in csv.DictReader(listing) if r["downlink_format"] == "17"]
    pulses = np.array([frame.start + 6 for frame in frames])
    assert sum(np.abs(pulses - start).min() <= 2 for start in listed) >= 185
    assert {frame.address for frame in frames} == {"4D2023"}
    assert np.diff(pulses).min() >= 240
    assert all(hide_content(frame.samples, 2e6) is not None for frame in frames)


@pytest.mark.parametrize("rate", [2e6, 2.048e6, 2.4e6, 3.2e6, 5e6, 7.9e6, 12.5e6, 40e6])
def test_frames_are_decoded_once_at_any_rate_and_sampling_phase(squitters, rate):
    x, starts, messages = squitters(rate, 24 if rate < 4e6 else 4)
    frames = list(find_frames([x], rate))
    assert [f.address for f in frames] == [pyModeS.decode(each)["icao"] for each in messages]
    for frame, start in zip(frames, starts, strict=True):
        assert 2e-6 < start - frame.start / rate < 4.5e-6
        assert (frame.start + len(frame.samples)) / rate > start + 122e-6
        np.testing.assert_array_equal(frame.samples, x[frame.start :][: len(frame.samples)])


def test_weak_frames_at_the_lowest_rate_are_mostly_decoded():
    x, _ = Fleet("adsb", 25, sample_rate=2e6).bursts(4, snr_db=15)
    assert len(found([x.ravel()], 2e6)) >= 95


def test_the_likeliest_bits_are_those_of_an_exhaustive_search():
    soft = np.full((20, 1, 112), 0.9, np.float32)
    soft[:, 0, 1:9] = np.random.default_rng(0).normal(size=(20, 8))
    soft[:, 0, [0, 9]] = 9  # two certain bits fence off the eight that are searched
    signs = np.array([(1, *middle, 1) for middle in product((-1, 1), repeat=8)])
    for row, readings in zip(soft[:, 0], decoder._likeliest_bits(soft), strict=True):
        for share, bits in zip(decoder._COUPLINGS, readings, strict=True):
            runs = (signs[:, 1:] * signs[:, :-1]).sum(-1)
            best = signs[np.argmax(signs @ row[:10] + share * np.abs(row).mean() * runs)]
            assert bits[:10].tolist() == (best > 0).tolist()


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from([2e6, 2.4e6, 12.5e6]), st.lists(st.floats(0, 1), max_size=12))
def test_chunking_changes_nothing(squitters, rate, cuts):
    x, _, _ = squitters(rate, 3, noise=0.15)
    edges = [0, *sorted(int(cut * len(x)) for cut in cuts), len(x)]
    assert found((x[a:b] for a, b in pairwise(edges)), rate) == found([x], rate) != []


def test_a_frame_is_given_as_soon_as_it_has_arrived(squitters):
    x, _, _ = squitters(2e6, 2)
    chunks = iter(np.array_split(x, len(x) // 10))
    frame = next(find_frames(chunks, 2e6))
    assert len(x) - sum(map(len, chunks)) < frame.start + len(frame.samples) + 10


def test_frames_at_the_very_edges_and_beside_nan_are_found(squitters):
    x, starts, _ = squitters(8e6, 3)
    x = x[int(starts[0] * 8e6) : int((starts[-1] + 120e-6) * 8e6) + 1].copy()
    x[1100:1200] = np.nan
    first, _, last = find_frames([x], 8e6)
    assert (first.start, last.start + len(last.samples)) == (0, len(x))
    assert hide_content(first.samples, 8e6) is not None


@pytest.mark.parametrize(("first_byte", "kept"), [(0x88, 2), (0x90, 2), (0x92, 0), (0xA0, 0)])
def test_only_frames_that_name_their_own_sender_count(squitters, first_byte, kept):
    def edit(bits):
        data = bytes([first_byte]) + np.packbits(bits[8:88]).tobytes()
        parity = crc(data.hex() + "000000").to_bytes(3)
        return np.unpackbits(np.frombuffer(data + parity, np.uint8)).astype(int)

    assert len(found([squitters(4e6, 2, edit=edit)[0]], 4e6)) == kept


def test_a_wrong_bit_noise_and_silence_give_no_address(squitters):
    flipped, _, _ = squitters(4e6, edit=lambda bits: bits ^ (np.arange(112) == 20))
    noise = np.random.default_rng(0).standard_normal(2_000_000, np.float32).view(np.complex64)
    assert found([flipped, noise, 0 * flipped, noise[:0]], 4e6) == found([], 2e6) == []


@pytest.mark.parametrize("rate", [1.9e6, 1e12, np.nan])
def test_an_impossible_rate_is_refused_at_once(rate):
    with pytest.raises(InputError, match="2 MS/s"):
        find_frames([], rate)
