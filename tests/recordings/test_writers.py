import csv
import json

import numpy as np
import pytest
import sigmf
import soundfile

from emitprint.errors import InputError
from emitprint.recordings import Span, manifest_name, write_annotations, write_csv, write_sigmf

pytestmark = pytest.mark.filterwarnings("error")
VERDICTS = [Span(40, 10, None, {"reason": "stranger"}), Span(5, 10, "Zoë", {"score": "0.9"})]


def validated(path):
    sigmf.validate.validate(json.loads(path.read_text()))
    file = sigmf.fromfile(path)
    file.validate()
    return file


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def test_a_written_recording_is_valid_and_reads_back(tmp_path, load, noise):
    path = write_sigmf(
        tmp_path / "day.1", noise(3, 20), sample_rate=2e6, center_frequency=1e9, spans=VERDICTS
    )
    np.testing.assert_array_equal(validated(path).read_samples(), noise(3, 20).ravel())
    (item,) = load(path)
    assert (item.sample_rate, item.center_frequency, item.spans) == (2e6, 1e9, VERDICTS[::-1])


def test_a_single_written_burst_stays_a_burst(tmp_path, load, noise):
    path = write_sigmf(tmp_path / "a", [noise(20)], spans=[Span(0, 20, "a")])
    assert load(path)[0].spans == [Span(0, 20, "a")]


def test_a_failed_write_leaves_the_old_recording(tmp_path, noise):
    def failing():
        yield noise(5)
        raise InputError("stopped")

    write_sigmf(tmp_path / "a", [noise(20)])
    before = contents(tmp_path)
    with pytest.raises(InputError):
        write_sigmf(tmp_path / "a", failing())
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["a_1M_250k.cs16", "a.wav", "a.npy", "a.sigmf-meta"])
def test_verdicts_on_any_recording(tmp_path, sigmf_pair, load, noise, name):
    x = noise(60)
    (x.view("f4") * 32768).astype("<i2").tofile(tmp_path / "a_1M_250k.cs16")
    soundfile.write(tmp_path / "a.wav", x[:, None].view("f4"), 250_000, "PCM_24")
    np.save(tmp_path / "a.npy", x)
    captures = [
        {"frequency": 1, "datetime": "2026-01-01T00:00:00Z"},
        {"sample_start": 30, "frequency": 2},
    ]
    sigmf_pair(x, captures, sample_rate=10)
    before = contents(tmp_path)
    for _ in range(2):
        path = write_annotations(tmp_path / "out/a", load(tmp_path / name), VERDICTS)
    file = validated(path)
    np.testing.assert_allclose(file.read_samples(), x, atol=1e-4)
    first, second = file.get_annotations()
    assert (first["core:label"], second["core:comment"]) == ("Zoë", "reason: stranger")
    assert [r.center_frequency for r in load(path)] == [
        r.center_frequency for r in load(tmp_path / name)
    ]
    write_sigmf(path, [noise(5)])
    assert contents(tmp_path) == before


def test_verdicts_never_replace_a_recording(tmp_path, sigmf_pair, load, noise):
    source, other = sigmf_pair(noise(60)), sigmf_pair(noise(60), name="other")
    verdicts = write_annotations(tmp_path / "verdicts", load(source), VERDICTS)
    before = contents(tmp_path)
    for output, recording in ((source, source), (other, source), (verdicts, verdicts)):
        with pytest.raises(InputError, match="would replace"):
            write_annotations(output, load(recording), VERDICTS)
    assert contents(tmp_path) == before
    assert [item.file for item in load(tmp_path)] == [str(source), str(other)]


def test_cells_stay_text_and_read_back(tmp_path, load, noise):
    names = ["=1+1", "@a", "-3", "+x", "'=b", "'c", "007", 'a,"b";c', "Zoë"]
    noise(99).tofile(tmp_path / "=a.cf32")
    for path in (tmp_path / "m.csv", tmp_path / "out/m.csv"):
        file = manifest_name(str(tmp_path / "=a.cf32"), path)
        rows = [(file, name, 10 * n, 10, -0.5) for n, name in enumerate(names)]
        write_csv(path, ["file", "emitter", "start", "length", "score"], rows)
        cells = list(csv.reader(path.read_text().splitlines()))[1:]
        assert not any(cell[0] in "=+-@" for row in cells for cell in row[:2])
        assert cells[0][4] == "-0.5"
        assert [span.emitter for span in load(path)[0].spans] == names
