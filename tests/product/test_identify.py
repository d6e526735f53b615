import csv
import errno
import io
import json
import sys

import numpy as np
import pytest
import sigmf

import emitprint
from emitprint.api.drift import with_drift_warning
from emitprint.api.verdict_files import annotation_names
from emitprint.gallery.decisions import STRANGER, UNFAMILIAR

KEYS = {"file", "start", "length", "closest", "emitter", "score", "reason", "runner_up", "snr_db"}
SENDERS = ["alpha", "zulu", "charlie", "bravo"]


def test_a_line_for_each_burst_in_input_order(run, model, data):
    result = run("identify", model, data / "test/charlie", data / "test/alpha", "--json")
    assert (result.status, result.err) == (0, "")
    assert all(line.keys() >= KEYS for line in result.lines)
    assert [line["closest"] for line in result.lines] == ["charlie"] * 20 + ["alpha"] * 20
    assert [line["start"] for line in result.lines] == list(range(0, 20 * 512, 512)) * 2


def test_a_stranger_is_turned_away_with_a_reason(run, model, data):
    lines = run("identify", model, data / "test/zulu", "--json").lines
    assert len(lines) == 20
    assert all(line["emitter"] is None and line["reason"] and line["closest"] for line in lines)


def test_per_file(run, model, data):
    lines = run("identify", model, data / "test", "--per", "file", "--json").lines
    assert [line["emitter"] for line in lines] == ["alpha", "bravo", "charlie", None]
    assert {(line["start"], line["length"]) for line in lines} == {(0, 20 * 512)}


def test_arrays_give_what_files_and_the_command_give(run, model, data):
    file = data / "test/bravo/bursts.npy"
    lines = run("identify", model, file, "--json").lines
    verdicts = emitprint.identify(emitprint.Model.load(model), np.load(file))
    assert [v.score for v in verdicts] == pytest.approx([line["score"] for line in lines])


def test_small_files_are_judged_together(model, bursts, tmp_path, monkeypatch):
    for index, row in enumerate(bursts("alpha", 30, 7)):
        row.tofile(tmp_path / f"{index}.cf32")
    sizes, judge = [], emitprint.Model.judge
    monkeypatch.setattr(emitprint.Model, "judge", lambda m, b: sizes.append(len(b)) or judge(m, b))
    assert len(emitprint.identify(model, tmp_path)) == 30
    assert sizes == [30]


@pytest.mark.parametrize("per", ["burst", "file"])
def test_a_bad_file_is_reported_and_the_rest_are_judged(run, model, bursts, tmp_path, per):
    bursts("alpha", 1, 7).tofile(tmp_path / "a.cf32")
    (tmp_path / "b.cf32").touch()
    np.zeros(512, "c8").tofile(tmp_path / "c.cf32")
    bursts("bravo", 1, 7).tofile(tmp_path / "d.cf32")
    result = run("identify", model, tmp_path, tmp_path / "gone.cf32", "--per", per, "--json")
    assert result.status == 2
    assert [line["closest"] for line in result.lines] == ["alpha", "bravo"]
    assert all(name in result.err for name in ["b.cf32", "c.cf32", "gone.cf32"])
    with pytest.raises(emitprint.InputError, match=r"b\.cf32"):
        emitprint.identify(model, tmp_path, per=per)


def test_a_silent_row_keeps_its_line(run, model, bursts, tmp_path):
    rows = bursts("alpha", 3, 7)
    rows[0] = 0
    np.save(tmp_path / "rows.npy", rows)
    result = run("identify", model, tmp_path / "rows.npy", "--json")
    assert result.status == 0
    assert [line["closest"] for line in result.lines] == [None, "alpha", "alpha"]
    assert result.lines[0]["reason"]
    result = run("embed", model, tmp_path / "rows.npy", "-o", tmp_path / "prints.npz", "--json")
    assert result.lines[0]["bursts"] == 2
    assert "1 unusable bursts have no row" in result.err


def test_csv_and_annotations_hold_the_verdicts(run, model, capture, tmp_path):
    samples, starts = capture(SENDERS)
    samples.tofile(file := tmp_path / "air.cf32")
    table, folder = tmp_path / "verdicts.csv", tmp_path / "marked"
    for _ in range(2):  # The second run replaces the first one's files.
        result = run("identify", model, file, "--csv", table, "--annotations", folder, "--json")
        assert result.status == 0, result.err
    assert [line["start"] for line in result.lines] == pytest.approx(starts, abs=64)
    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["emitter"] or None, float(row["score"])) for row in rows] == [
        (line["emitter"], line["score"]) for line in result.lines
    ]
    written = sigmf.fromfile(str(folder / "air.sigmf-meta"))
    written.validate()
    assert [(a["core:sample_start"], a.get("core:label")) for a in written.get_annotations()] == [
        (line["start"], line["emitter"]) for line in result.lines
    ]
    assert file.read_bytes() == samples.tobytes()


def test_the_csv_is_finished_after_the_reader_has_left(run, model, data, tmp_path, monkeypatch):
    def closed(*_, **__):
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")

    monkeypatch.setattr("emitprint.cli.output.print_text", closed)
    monkeypatch.setattr(sys, "stdout", io.StringIO())  # Typer replaces both on a closed pipe.
    monkeypatch.setattr(sys, "stderr", io.StringIO())
    assert run("identify", model, data / "test", "--json", "--csv", tmp_path / "v.csv").status == 0
    assert len((tmp_path / "v.csv").read_text().splitlines()) == 1 + 80


def test_recordings_of_the_same_name_get_their_own_annotations():
    files = ["in/a/x.cu8", "in/b/x.cu8", "in/b/X.cs8", "in/b/x-2.cu8", "in/set.sigmf#../../up"]
    names = list(annotation_names(files).values())
    assert names == ["a/x", "b/x", "b/X-2", "b/x-2-2", "set-______up"]


def test_annotations_never_replace_the_input(run, model, bursts, tmp_path):
    bursts("alpha", 1, 7).tofile(tmp_path / "x.sigmf-data")
    meta = json.dumps({"global": {"core:datatype": "cf32_le", "core:version": "1.2.0"}})
    (tmp_path / "x.sigmf-meta").write_text(meta)
    result = run("identify", model, tmp_path / "x.sigmf-meta", "--annotations", tmp_path)
    assert result.status == 2
    assert (tmp_path / "x.sigmf-meta").read_text() == meta


def test_a_stream_gives_what_its_recording_gives(model, capture, tmp_path):
    samples, _ = capture(SENDERS)
    samples.tofile(tmp_path / "air.cf32")
    recorded = emitprint.identify(model, tmp_path / "air.cf32")
    live = emitprint.identify(model, io.BytesIO(samples.tobytes()), datatype="cf32")
    assert len(live) == len(SENDERS)
    assert [(v.start, v.length, v.emitter) for v in live] == [
        (v.start, v.length, v.emitter) for v in recorded
    ]


def test_a_stream_says_what_it_lacks(model):
    with pytest.raises(emitprint.InputError, match="--datatype"):
        emitprint.identify(model, io.BytesIO(bytes(8)))
    with pytest.raises(emitprint.InputError, match="empty"):
        emitprint.identify(model, io.BytesIO(), datatype="cu8")
    with pytest.raises(emitprint.InputError, match="--per file"):
        emitprint.identify(model, io.BytesIO(), datatype="cu8", per="file")


def test_embed_writes_what_numpy_reads_without_pickle(run, model, data, tmp_path):
    assert run("embed", model, data / "test", "-o", tmp_path / "prints.npz").status == 0
    with np.load(tmp_path / "prints.npz", allow_pickle=False) as saved:
        assert {len(array) for array in saved.values()} == {80}
        assert saved["file"][20].endswith("bravo/bursts.npy")
        assert saved["start"][21] == 512
        own = emitprint.embed(model, np.load(data / "test/bravo/bursts.npy")).embeddings
        np.testing.assert_allclose(saved["embeddings"][20:40], own, atol=1e-3)


def test_an_uncalibrated_model_says_so(run, bursts, data, tmp_path):
    few = [(bursts(name, 2), [name] * 2) for name in ["alpha", "bravo"]]
    emitprint.train(few, tmp_path / "m", method="spectrum")
    for command in ["identify", "evaluate"]:
        result = run(command, tmp_path / "m", data / "test")
        assert result.status == 0
        assert result.err.count("not calibrated") == 1


def said(*runs):
    return [
        emitprint.Verdict("f", 0, 1, "alpha", None if reason else "alpha", 0.0, reason)
        for reason, count in runs
        for _ in range(count)
    ]


@pytest.mark.parametrize(
    ("verdicts", "live", "warning"),
    [
        (said((UNFAMILIAR, 19)), False, None),
        (said((UNFAMILIAR, 15), (STRANGER, 5), (None, 10)), False, "input has drifted"),
        (said((STRANGER, 30)), False, "from strangers"),
        (said(("noise", 30)), False, None),
        (said((None, 900), (UNFAMILIAR, 300)), False, None),
        (said((None, 900), (UNFAMILIAR, 300)), True, "input has drifted"),
    ],
)
def test_drift_is_said_once(verdicts, live, warning, caplog):
    assert list(with_drift_warning(verdicts, live=live)) == verdicts
    assert [warning in text for text in caplog.messages] == [True] * bool(warning)


def test_identify_watches_for_drift(run, model, data):
    assert "emitprint adapt" in run("identify", model, data / "test/zulu").err
