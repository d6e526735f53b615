import json
from collections import Counter

import numpy as np
import pytest
import sigmf

import emitprint
from emitprint.api import adsb
from emitprint.cli import main
from emitprint.recordings import open_recordings, write_csv, write_sigmf
from emitprint.simulation import Fleet

RATE = 2.4e6


def save(path, x, rate=RATE, frequency=1090e6):
    return str(write_sigmf(path, [x], sample_rate=rate, center_frequency=frequency))


def labels(folder):
    recordings = open_recordings(folder, labeled=True)
    return Counter(span.emitter for recording in recordings for span in recording.spans)


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_the_real_recording_becomes_valid_labeled_sigmf(shared, tmp_path, capsys):
    source = [str(shared / "data/adsb/modes1.bin"), "--datatype", "cu8", "--sample-rate", "2e6"]
    assert main(["label-adsb", *source, "-o", str(tmp_path), "--json"]) == 0
    [row] = lines(capsys.readouterr().out)
    [meta] = tmp_path.glob("*.sigmf-meta")
    sigmf.fromfile(meta).validate()
    written = json.loads(meta.read_text())["annotations"]
    assert [each["core:label"] for each in written] == ["4D2023"] * row["frames"]
    assert row["frames"] >= 185


def test_runs_neither_lose_nor_double_frames(squitters, tmp_path, monkeypatch):
    monkeypatch.setattr(adsb, "_FRAMES_PER_FILE", 3)
    for seed, day in enumerate(["monday", "tuesday"]):
        emitprint.label_adsb(
            save(tmp_path / day / "sky", squitters(RATE, seed=seed)[0]), tmp_path / "out"
        )
    again = emitprint.label_adsb(tmp_path, tmp_path / "out")
    assert len(again.files) == 6
    assert labels(tmp_path / "out") == again.frames and again.frames.total() == 16
    with pytest.raises(emitprint.InputError, match="its own output"):
        emitprint.label_adsb(tmp_path / "out", tmp_path / "out")


def test_a_wide_recording_off_centre_is_tuned(squitters, tmp_path):
    source = save(tmp_path / "wide", squitters(20e6, 3, offset_hz=4e6)[0], 20e6, 1086e6)
    found = emitprint.label_adsb(source, tmp_path / "out")
    [written] = open_recordings(found.files)
    assert (len(written.spans), written.center_frequency) == (3, 1090e6)


def test_bad_files_are_named_and_the_rest_are_labeled(squitters, tmp_path, capsys):
    x = squitters(RATE)[0]
    sources = [
        save(tmp_path / "slow", x, 1e6),
        save(tmp_path / "unsaid", x, None),
        save(tmp_path / "good", x),
    ]
    assert main(["label-adsb", *sources, "-o", str(tmp_path / "out")]) == 2
    errors = capsys.readouterr().err
    assert "slow.sigmf-meta: ADS-B needs 2 MS/s" in errors
    assert "unsaid.sigmf-meta: does not say its sample rate" in errors
    assert labels(tmp_path / "out").total() == 8

    assert main(["label-adsb", sources[2], "--sample-rate", "4e6", "-o", str(tmp_path / "no")]) == 2
    assert "no ADS-B frame was decoded" in capsys.readouterr().err
    assert not (tmp_path / "no").exists()


@pytest.fixture(scope="module")
def watch(tmp_path_factory):
    """A model of four aircraft, their addresses, and a fleet that also holds a fifth radio.

    Their carriers lie 20 kHz or more apart. At this rate a twin carrier would hide a spoofer.
    """
    folder = tmp_path_factory.mktemp("watch")
    x, _ = Fleet("adsb", 4, 1, sample_rate=RATE).bursts(60, messages="own", snr_db=25)
    found = emitprint.label_adsb(save(folder / "sky", x), folder / "frames")
    emitprint.train(folder / "frames", folder / "model")
    return str(folder / "model"), list(found.frames), Fleet("adsb", 5, 1, sample_rate=RATE)


def test_the_saved_model_finds_and_masks_frames_in_raw_input(watch, tmp_path):
    model, addresses, fleet = watch
    x, senders = fleet.bursts(10, seed=1, messages=[1, 2, 3, 0, 0], snr_db=25)
    verdicts = emitprint.identify(model, save(tmp_path / "raw", x[:40]))
    right = [v.closest == addresses[i] for v, i in zip(verdicts, senders[:40], strict=True)]
    assert np.mean(right) >= 0.95


@pytest.mark.parametrize(
    ("spoofer", "messages", "verdict"),
    [(4, [0, 1, 2, 3, 2], None), (1, [0, 3, 2, 3, 4], 1), (1, [0, 9, 2, 3, 4], 1)],
    ids=["a stranger takes an address", "an aircraft takes another's", "or a new one"],
)
def test_a_spoofer_is_reported(watch, tmp_path, capsys, spoofer, messages, verdict):
    model, addresses, fleet = watch
    x, _ = fleet.bursts(20, seed=1, messages=messages, snr_db=25)
    assert main(["label-adsb", save(tmp_path / "raw", x), "--model", model, "--json"]) == 0
    rows = lines(capsys.readouterr().out)
    caught = [row for row in rows if (row["start"] + 100) // x[:20].size == spoofer]
    assert len(caught) >= 18
    assert len(rows) - len(caught) <= 12
    [(named, _)] = Counter(row["emitter"] for row in caught).most_common(1)
    assert named == (None if verdict is None else addresses[verdict])


def test_a_model_that_reads_addresses_may_not_vouch_for_them(tmp_path):
    x, senders = Fleet("adsb", 2, sample_rate=RATE).bursts(8, messages="own")
    model = emitprint.train((x, senders), method="spectrum", sample_rate=RATE)
    with pytest.raises(emitprint.InputError, match="can see what frames say"):
        emitprint.label_adsb(save(tmp_path / "raw", x), model=model)


def test_the_mask_is_not_lost_through_a_manifest_or_by_enrolling(tmp_path):
    x, senders = Fleet("adsb", 2, sample_rate=RATE).bursts(8, messages="own")
    [frames] = open_recordings(emitprint.label_adsb(save(tmp_path / "raw", x), tmp_path).files)
    rows = [(frames.file, span.emitter, span.start, span.length) for span in frames.spans]
    write_csv(tmp_path / "some.csv", ["file", "emitter", "start", "length"], rows[1:])
    assert emitprint.train(tmp_path / "some.csv", method="spectrum").framing.mask == "adsb"
    unmasked = emitprint.train((x, senders), method="spectrum", sample_rate=RATE)
    with pytest.raises(emitprint.InputError, match="must be hidden"):
        emitprint.enroll(unmasked, frames.file)
