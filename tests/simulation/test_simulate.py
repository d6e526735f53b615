import json

import numpy as np
import pytest
import sigmf

import emitprint
from emitprint.cli import main
from emitprint.recordings import open_recordings
from emitprint.simulation import Fleet


def test_the_command_writes_valid_labeled_sigmf_with_a_manifest_per_day(tmp_path, capsys):
    options = ["--radios", "2", "--bursts", "3", "--days", "2", "--snr", "inf", "--seed", "5"]
    assert main(["simulate", "lora", "-o", str(tmp_path), "--json", *options]) == 0
    assert json.loads(capsys.readouterr().out)["bursts"] == 12
    sigmf.fromfile(tmp_path / "radio-00" / "day-0.sigmf-meta").validate()
    assert len(list(open_recordings(tmp_path, labeled=True))) == 4

    day = list(open_recordings(tmp_path / "day-1.csv", labeled=True))
    rows = [each.read(span.start, span.length) for each in day for span in each.spans]
    facts = [(s.emitter or each.emitter, s.columns["day"]) for each in day for s in each.spans]
    np.testing.assert_array_equal(rows, Fleet("lora", 2, 5).bursts(3, day=1, snr_db=np.inf)[0])
    assert facts == [("radio-00", "1")] * 3 + [("radio-01", "1")] * 3
    assert (day[0].sample_rate, day[0].center_frequency) == (250e3, 868.1e6)


def test_train_reads_the_folder(tmp_path):
    written = emitprint.simulate("wifi", tmp_path, radios=3, bursts=12)
    assert list(emitprint.train(tmp_path, method="spectrum").emitters) == written.emitters


@pytest.mark.parametrize(("kind", "radios"), [("wifi", 16), ("adsb", 30), ("psk", 8)])
def test_paper_sizes_yield_to_a_given_count(tmp_path, kind, radios):
    assert emitprint.simulate(kind, tmp_path, paper_size=True, bursts=1).bursts == radios


def test_only_a_whole_earlier_simulation_is_replaced(tmp_path):
    for seed in 0, 1:
        emitprint.simulate("lora", tmp_path, radios=2, bursts=1, seed=seed)
    with pytest.raises(emitprint.InputError, match=r"radio-01.*empty folder"):
        emitprint.simulate("lora", tmp_path, radios=1, bursts=1)
    meta = tmp_path / "radio-00" / "day-0.sigmf-meta"
    meta.write_text(mine := meta.read_text().replace("Simulated by", "Recorded with"))
    with pytest.raises(emitprint.InputError, match=r"radio-00.*empty folder"):
        emitprint.simulate("lora", tmp_path, radios=2, bursts=1)
    assert meta.read_text() == mine


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gsm", "no kind of radio"),
        ("lora --paper-size", "Neither paper"),
        ("wifi --days 0", "--days is 0"),
        ("wifi --snr nan", "SNR"),
        ("psk --radios 10000 --bursts 100000 --days 1000", "GB are free"),
    ],
)
def test_bad_requests_write_nothing(tmp_path, capsys, arguments, cause):
    assert main(["simulate", *arguments.split(), "-o", str(tmp_path / "out")]) == 2
    assert cause in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
