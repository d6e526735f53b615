import csv
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import firwin, lfilter

from emitprint.bursts import Framing, iter_bursts, stream_bursts
from emitprint.recordings import ReadOptions, open_recordings

SIGNALS = {
    "ofdm with short gaps": (lambda air: air.noise(air.rng.integers(500, 6000)), 20e6, (200, 400)),
    "long ofdm": (lambda air: air.noise(60_000), 20e6, (40_000, 50_000)),
    "psk": (lambda air: air.psk(2000), 1e6, (1000, 9000)),
    "fsk": (lambda air: air.fsk(8000), 250e3, (1000, 9000)),
    "narrow fsk": (lambda air: air.fsk(30_000, 400, 0.002), 2e6, (3000, 9000)),
    "bluetooth": (lambda air: air.fsk(1500, 8, 1 / 32), 8e6, (1200, 5000)),
    "lora": (lambda air: air.chirps(30_000), 500e3, (3000, 9000)),
    "pulse positions": (lambda air: air.ook([125], [500, 1000]), 250e3, (8000, 9000)),
    "pulses at 0 Hz": (lambda air: air.ook([125], [500, 1000], 0), 250e3, (8000, 9000)),
    "sparse pulses": (lambda air: air.ook([125], [1000, 2000]), 250e3, (8000, 9000)),
    "pulse widths": (lambda air: air.ook([700, 2100], [700, 2100]), 2e6, (22_000, 30_000)),
    "manchester": (lambda air: air.ook([20, 40], [20, 40]), 250e3, (3000, 9000)),
    "mode s": (lambda air: air.mode_s(), 2e6, (200, 3000)),
    "mode s at 8 MS/s": (lambda air: air.mode_s(4), 8e6, (800, 9000)),
}


def eight_bits(samples):
    return (np.round(samples.real) + 1j * np.round(samples.imag)) / 128


def filtered(noise):
    return lfilter(firwin(65, 0.4), 1, noise) / 0.4**0.5


RECEIVERS = {
    "plain": lambda air, x: air.noisy(x, 15),
    "strong signal": lambda air, x: air.noisy(x, 45),
    "dc offset": lambda air, x: air.noisy(x, 15) + 0.05 + 0.03j,
    "rising floor": lambda air, x: air.noisy(x, 15) * 10 ** (np.arange(len(x)) / 1e6),
    "filtered noise": lambda air, x: 10 * x + filtered(air.noise(len(x))),
    "near silence": lambda air, x: eight_bits(6 * x + 0.25 * air.noise(len(x))),
    "no noise": lambda air, x: x,
}


def places(bursts):
    return np.array([(burst.start, burst.start + burst.length) for burst in bursts])


def assert_found(bursts, truth, slack=48):
    assert len(bursts) == len(truth)
    assert np.abs(places(bursts) - truth).max() <= slack


@pytest.mark.parametrize("receiver", RECEIVERS)
@pytest.mark.parametrize("signal", SIGNALS)
def test_each_transmission_is_one_burst(air, signal, receiver):
    make, rate, pauses = SIGNALS[signal]
    clean, truth = air.scene(lambda: make(air), pauses, 5)
    assert_found(air.bursts(RECEIVERS[receiver](air, clean), rate), truth)


@pytest.mark.parametrize("snr_db", [4, 10, 30])
def test_snr_is_measured_against_the_floor(air, snr_db):
    clean, truth = air.scene(lambda: air.fsk(3000), (9000, 20_000))
    bursts = air.bursts(air.noisy(clean, snr_db) + 0.01)
    assert_found(bursts, truth)
    assert [burst.snr_db for burst in bursts] == pytest.approx([snr_db] * 8, abs=0.6)


@pytest.mark.parametrize("margin", [20, 35, 50, 70])
def test_a_noise_like_packet_that_nearly_fills_a_cell_is_not_taken_for_the_floor(air, margin):
    truth = np.arange(1, 13)[:, None] * 5 * 4096 + [margin, margin + 4000]
    clean = np.zeros(truth.max() + 9000, np.complex64)
    for start, stop in truth:
        clean[start:stop] = air.noise(4000)
    assert_found(air.bursts(air.noisy(clean, 10)), truth)


def test_edges_are_found_to_the_sample(air):
    clean, truth = air.scene(lambda: air.fsk(999), (2000, 9000))
    assert_found(air.bursts(air.noisy(clean, 25)), truth, slack=1)


@pytest.mark.parametrize("step_db", [-20, -6, 3, 10, 20])
def test_a_step_in_the_floor_is_no_burst(air, step_db):
    clean, truth = air.scene(lambda: air.psk(2000), (30_000, 40_000))
    samples = air.noisy(clean, 20)
    samples[truth[3, 1] + 15_000 :] *= 10 ** (step_db / 20)
    assert_found(air.bursts(samples), truth)


def test_dips_and_swells_in_the_noise_are_no_bursts(air):
    clean, truth = air.scene(lambda: air.psk(2000), (60_000, 70_000), 3)
    gain = np.ones(len(clean))
    gain[5000:30_000] = np.resize(np.repeat([1, 0.3], 100), 25_000)
    gain[80_000:90_000] = 1.6
    assert_found(air.bursts(10 * clean + gain * air.noise(len(clean))), truth)


@pytest.mark.parametrize(
    ("fill", "framing"),
    [*itertools.product([0, np.nan, np.inf], [{}, {"sample_rate": 5e5}]), ((0.5 + 0.5j) / 128, {})],
)
def test_a_dropout_changes_no_burst(air, fill, framing):
    clean, truth = air.scene(lambda: air.psk(2000), (30_000, 40_000), 4)
    samples = air.noisy(clean, 20) * 10
    samples[truth[1, 1] + 3000 :][:20_000] = fill
    assert_found(air.bursts(samples, **framing), truth)


def test_a_frame_of_a_million_samples_is_one_burst(air):
    clean, truth = air.scene(lambda: air.chirps(1_000_000, 8192), (9000, 20_000), 1)
    assert_found(air.bursts(air.noisy(clean, 10)), truth)


def test_a_recording_may_begin_and_end_inside_a_burst(air):
    clean, truth = air.scene(lambda: air.psk(9000), (20_000, 21_000), 3)
    first, last = truth[0, 0] + 1000, truth[-1, 1] - 1000
    assert_found(air.bursts(air.noisy(clean, 15)[first:last]), truth.clip(first, last) - first)


@pytest.mark.parametrize("scale", [1e-7, 1e7])
def test_the_scale_of_floats_does_not_matter(air, scale):
    clean, truth = air.scene(lambda: air.ook([125], [500, 1000]), (9000, 20_000), 3)
    assert_found(air.bursts(air.noisy(clean, 15) * scale, 250e3), truth)


@pytest.mark.parametrize("colour", [lambda noise: noise, filtered, eight_bits])
def test_a_live_stream_of_noise_gives_nothing(air, colour):
    chunks = (colour(0.3 * air.noise(1 << 18)).astype(np.complex64) for _ in range(9))
    assert list(stream_bursts(chunks, Framing())) == []


def facts(bursts):
    return [(b.start, b.length, b.digest, b.snr_db, b.flaw) for b in bursts]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    seed=st.integers(0, 1000),
    signal=st.sampled_from(list(SIGNALS)),
    snr_db=st.sampled_from([2, 6, 20]),
    sizes=st.lists(st.integers(0, 30_000), max_size=5),
    framing=st.sampled_from([{}, {}, {"offset_hz": 1e4}, {"bandwidth_hz": 1e5}]),
)
def test_chunking_changes_nothing(seeded_air, seed, signal, snr_db, sizes, framing):
    air = seeded_air(seed)
    make, rate, pauses = SIGNALS[signal]
    samples = air.noisy(air.scene(lambda: make(air), pauses, 3)[0], snr_db)
    samples[air.rng.integers(len(samples)) :] *= air.rng.choice([0.2, 1, 5])
    samples[air.rng.integers(len(samples)) :][:300] = air.rng.choice([0, np.nan])
    cuts = np.cumsum(np.resize([*sizes, 1, 997], len(samples) // 100))
    chunks = np.split(samples, cuts[cuts < len(samples)])
    live = stream_bursts(chunks, Framing(**framing), sample_rate=rate)
    assert facts(live) == facts(air.bursts(samples, rate, **framing))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["noise", "tone", "constant"]),
            st.sampled_from([0, np.nan, 1e-25, 1e-3, 0.01, 1, 1e19]),
            st.sampled_from([1, 20, 70, 900, 4096, 9000, 40_000]),
        ),
        max_size=5,
    )
)
def test_any_patchwork_gives_ordered_bursts_at_unit_power(seeded_air, patches):
    air = seeded_air()
    makers = {"noise": air.noise, "tone": air.tone, "constant": np.ones}
    parts = [makers[kind](count) * np.float64(scale) for kind, scale, count in patches]
    samples = np.concatenate([*parts, air.tone(40)])
    bursts = air.bursts(samples)
    found = places(bursts)
    assert (np.diff(found[:, 0]) > 0).all() and 0 <= found.min() <= found.max() <= len(samples)
    for burst in bursts:
        assert burst.flaw or np.mean(np.abs(burst.samples) ** 2) == pytest.approx(1, abs=0.01)


def test_a_burst_is_given_soon_after_it_ends(air):
    clean, truth = air.scene(lambda: air.ook([125], [500, 1000]), (30_000, 40_000), 3)
    chunks = iter(np.split(air.noisy(clean, 15), np.arange(256, len(clean), 256)))
    sent = 0

    def source():
        nonlocal sent
        for chunk in chunks:
            sent += len(chunk)
            yield chunk

    delays = [
        sent - b.start - b.length for b in stream_bursts(source(), Framing(), sample_rate=25e4)
    ]
    assert len(delays) == len(truth)
    assert max(delays) < 4096 + 2000


@pytest.mark.parametrize("endless", [False, True])
def test_memory_does_not_grow_with_the_stream(air, endless):
    clean = air.fsk(1 << 18) if endless else air.scene(lambda: air.psk(4000), (9000, 30_000))[0]
    chunk = air.noisy(clean, 20)
    repeats = (1 << 24) // len(chunk)
    tracemalloc.start()
    try:
        count = sum(1 for _ in stream_bursts(itertools.repeat(chunk, repeats), Framing()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert count == (4096 if endless else 8 * repeats)
    assert peak < repeats * chunk.nbytes * 0.9


def real_bursts(path, **options):
    (recording,) = open_recordings(path, ReadOptions(**options))
    return list(iter_bursts(recording, Framing()))


def test_each_repeat_of_a_real_sensor_is_a_burst(shared):
    for path in sorted((shared / "data/sensors/enroll").glob("*/*.cu8")):
        lengths = [burst.length for burst in real_bursts(path)]
        assert len(lengths) == 4 and min(lengths) > 29_000 and max(lengths) < 36_000, path


def test_two_real_senders_share_no_burst(shared):
    found = places(real_bursts(shared / "data/sensors/two-senders"))
    assert [(found[:, 1] < 230_000).sum(), (found[:, 0] > 230_000).sum(), len(found)] == [4, 4, 8]


def test_decoded_mode_s_frames_lie_in_detected_bursts(shared):
    found = places(real_bursts(shared / "data/adsb/modes1.bin", datatype="cu8", sample_rate=2e6))
    with (shared / "data/adsb/frames.csv").open() as file:
        starts = [int(r["start"]) for r in csv.DictReader(file) if r["downlink_format"] == "17"]
    around = found[np.searchsorted(found[:, 0], np.add(starts, 16)) - 1]
    assert (around[:, 1] >= np.add(starts, 230)).all()
    assert (np.diff(around) < 300).mean() > 0.8


@pytest.mark.parametrize(
    ("file", "count"),
    [
        ("urh/enocean.complex", 3),
        ("urh/esaver.complex16s", 3),
        ("wav/vdl2_model_16b_1050kHz.wav", 1),
        ("wav/g092_868M_2048k_STEREO.wav", 1),
    ],
)
def test_other_peoples_recordings(shared, file, count):
    bursts = real_bursts(shared / "formats/public" / file)
    assert sum(burst.snr_db > 10 for burst in bursts) == count
    assert len(bursts) <= count + 1  # The noise of one holds a click.
