import json
import tarfile
import tempfile
import zipfile
from datetime import UTC, datetime

import numpy as np
import pytest
import sigmf

from emitprint.recordings import Span

NUMBERS = [f"{n}_{e}" for n in ("f32", "f64", "i32", "i16", "u32", "u16") for e in ("le", "be")]
DATATYPES = [form + number for form in "rc" for number in [*NUMBERS, "i8", "u8"]]


def mark(start, count, label=None, **more):
    return {"sample_start": start, "sample_count": count, "label": label, **more}


@pytest.mark.parametrize("datatype", DATATYPES)
def test_every_datatype_matches_the_reference_reader(sigmf_pair, load, noise, datatype):
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    wanted = noise(100).view(np.float32).astype(float)
    values = wanted if kind == "f" else np.round((wanted + (kind == "u")) * 2 ** (bits - 1))
    stored = values.astype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}")
    path = sigmf_pair(stored.tobytes(), [{"sample_start": 0}], datatype=datatype)
    (item,) = load(path)
    found = item.read(0, 1000)
    assert (item.datatype, found.dtype) == (datatype, np.complex64)
    half_step = 1 / 256 if datatype.endswith("u8") else 0
    found -= half_step * (1 + 1j if datatype[0] == "c" else 1)
    np.testing.assert_allclose(found, sigmf.fromfile(path).read_samples(), atol=1e-6)


def test_channels(sigmf_pair, load, refused, noise):
    path = sigmf_pair(noise(50, 3), num_channels=3)
    assert "--channel" in load(path)[0].notes[0]
    np.testing.assert_array_equal(load(path, channel=2)[0].read(7, 99), noise(50, 3)[7:, 2])
    refused(path, "no channel 3", channel=3)


def test_headers_are_skipped_from_any_start(sigmf_pair, load, noise):
    x = noise(30)
    data = b"AAA" + x[:10].tobytes() + b"BBBBB" + x[10:].tobytes() + b"CC"
    captures = [{"sample_start": 0, "header_bytes": 3}, {"sample_start": 10, "header_bytes": 5}]
    (item,) = load(sigmf_pair(data, captures, dataset="framed.dat", trailing_bytes=2))
    for start in range(31):
        np.testing.assert_array_equal(item.read(start, 7), x[start : start + 7])


@pytest.mark.parametrize(("capture", "annotation"), [(1000, 1010), (0, 1010), (0, 10)])
def test_offset(sigmf_pair, load, noise, capture, annotation):
    path = sigmf_pair(
        noise(50), [{"sample_start": capture}], [mark(annotation, 5, "a")], offset=1000
    )
    assert load(path)[0].spans == [Span(10, 5, "a")]


def test_a_file_that_retunes_is_split_and_keeps_its_clock(sigmf_pair, load, noise):
    captures = [
        {"sample_start": 0, "frequency": 1e6, "datetime": "2026-01-01T00:00:00Z"},
        {"sample_start": 20, "datetime": "2026-01-01T01:00:00.123456789Z"},
        {"sample_start": 60, "frequency": 2e6},
    ]
    marks = [mark(5, 5, "a"), mark(70, 5, "b")]
    first, second = load(sigmf_pair(noise(100), captures, marks, sample_rate=10))
    assert (first.center_frequency, first.samples, first.spans) == (1e6, 60, [Span(5, 5, "a")])
    assert (second.center_frequency, second.first_sample) == (2e6, 60)
    assert second.spans == [Span(10, 5, "b")]
    np.testing.assert_array_equal(first.read(55, 99), noise(100)[55:60])
    np.testing.assert_array_equal(second.read(0, 99), noise(100)[60:])
    assert first.time_at(10) == datetime(2026, 1, 1, 0, 0, 1, tzinfo=UTC)
    assert second.time_at(10) == datetime(2026, 1, 1, 1, 0, 5, 123456, tzinfo=UTC)


@pytest.mark.parametrize(
    ("marks", "spans", "emitter"),
    [
        ([mark(0, 100)], [], None),
        ([mark(0, 100, "a")], [], "a"),
        ([{"label": "a"}], [], "a"),
        ([mark(50, 10), mark(5, 10)], [Span(5, 10), Span(50, 10)], None),
        ([mark(5, 10, comment="gain raised"), {"sample_start": 50}], [], None),
        ([mark(0, 100, "a"), mark(5, 10)], [Span(5, 10)], "a"),
        ([{"sample_start": 60, "label": 7}], [Span(60, 40, "7")], None),
    ],
)
def test_which_annotations_mark_bursts(sigmf_pair, load, noise, marks, spans, emitter):
    (item,) = load(sigmf_pair(noise(100), [], marks))
    assert (item.spans, item.emitter) == (spans, emitter)


@pytest.mark.parametrize(
    "marks",
    [
        [mark(5, 20, "a"), mark(5, 20, "b")],
        [mark(0, 80, "a"), mark(10, 5, "a"), mark(40, 5, "b")],
        [mark(0, 100, "a"), mark(5, 20, "b")],
        [mark(0, 100, "a"), mark(0, 100, "b")],
    ],
)
def test_one_burst_under_two_labels(sigmf_pair, load, refused, noise, marks):
    path = sigmf_pair(noise(100), [], marks)
    refused(path, "'a'.*'b'", labeled=True)
    assert load(path)[0].samples == 100


def test_training_takes_each_labeled_burst_once(sigmf_pair, load, noise):
    marks = [mark(0, 20, "a"), mark(0, 20, "a"), mark(18, 20, "b"), mark(60, 20)]
    (item,) = load(sigmf_pair(noise(100), [], marks), labeled=True)
    assert item.spans == [Span(0, 20, "a"), Span(18, 20, "b")]
    assert "no label" in item.notes[0]


def test_any_name_of_a_pair_opens_it_once(sigmf_pair, load, noise):
    meta = sigmf_pair(noise(10), sample_rate=5)
    data = meta.with_suffix(".sigmf-data")
    for source in (meta, data, meta.with_suffix(""), meta.parent, [data, meta]):
        assert [item.sample_rate for item in load(source)] == [5]


def test_half_a_pair(sigmf_pair, refused, noise):
    sigmf_pair(noise(10), name="a").with_suffix(".sigmf-data").unlink()
    meta = sigmf_pair(noise(10), name="b")
    meta.unlink()
    refused(meta.with_stem("a"), "a.sigmf-data is missing")
    refused(meta.with_suffix(".sigmf-data"), "sigmf-meta file is missing")


def test_a_dataset_stays_in_its_folder(sigmf_pair, refused, noise):
    refused(sigmf_pair(noise(10), name="in/a", dataset="../b.bin"), "same folder")


def pack(path, folder, names):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name in names:
                archive.write(folder / name, name)
    else:
        with tarfile.open(path, "w:" + path.suffix[1:].replace("sigmf", "")) as archive:
            for name in names:
                archive.add(folder / name, name)
    return path


@pytest.mark.parametrize("suffix", ["", ".gz", ".xz", ".bz2", ".zip"])
def test_archives(tmp_path, monkeypatch, sigmf_pair, load, noise, suffix):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    sigmf_pair(noise(30, seed=1), name="r10/x")
    sigmf_pair(noise(20, seed=2), name="r2/x", dataset="own.name")
    (tmp_path / "r2/._x.sigmf-meta").write_bytes(b"\0\5")
    names = ["r10/x.sigmf-data", "r2/own.name", "r2/x.sigmf-meta", "r2/._x.sigmf-meta"]
    path = pack(tmp_path / f"all.sigmf{suffix}", tmp_path, [*names, "r10/x.sigmf-meta"])
    first, second = load(path)
    np.testing.assert_array_equal(first.read(0, 99), noise(20, seed=2))
    np.testing.assert_array_equal(second.read(5, 99), noise(30, seed=1)[5:])
    assert second.file == f"{path}#r10/x"
    assert [item.samples for item in load(second.file)] == [30]
    del first, second
    assert not list(scratch.iterdir())


def test_archives_with_parts_missing(tmp_path, sigmf_pair, refused, noise):
    sigmf_pair(noise(64), name="a")
    sigmf_pair(noise(64), name="b")
    path, names = tmp_path / "x.sigmf", ["a.sigmf-meta", "a.sigmf-data", "b.sigmf-data"]
    refused(pack(path, tmp_path, names[:1]), "data of a.sigmf-meta is missing")
    refused(pack(path, tmp_path, names[1:]), "no .sigmf-meta")
    refused(pack(path, tmp_path, names), "metadata of b.sigmf-data is missing")
    refused(f"{pack(path, tmp_path, names[:2])}#c", "no recording named 'c'")
    pack(path, tmp_path, [*names, "b.sigmf-meta"])
    with tarfile.open(path) as archive:
        between = archive.getmember("b.sigmf-data").offset
    path.write_bytes(path.read_bytes()[:between])
    refused(path, "cut or damaged")


def test_a_collection(tmp_path, sigmf_pair, load, refused, noise):
    sigmf_pair(noise(10), name="a")
    sigmf_pair(noise(20), name="b")
    path = tmp_path / "all.sigmf-collection"
    path.write_text(json.dumps({"collection": {"core:streams": [{"name": "b"}, ["a", "hash"]]}}))
    assert [item.samples for item in load(path)] == [20, 10]
    assert [item.samples for item in load(tmp_path)] == [10, 20]
    for streams in ([{"name": "c"}], [{"name": "../a"}], [5], None):
        path.write_text(json.dumps({"collection": {"core:streams": streams}}))
        refused(path, "core:streams must name")


def wrapped(path, count):
    path.parent.mkdir(parents=True, exist_ok=True)
    body = {"global": {"core:datatype": "cf32"}, "annotations": [{"core:sample_count": count}]}
    path.write_text(json.dumps({"_metadata": body}))


def test_oracle(tmp_path, load, refused, noise):
    for distance, serial, stored in (("2ft", "3123D52", "c16"), ("8ft", "3123D7B", "c8")):
        meta = tmp_path / distance / f"WiFi_air_X310_{serial}_{distance}_run1.sigmf-meta"
        wrapped(meta, 100)
        noise(100).astype(stored).tofile(meta.with_suffix(".sigmf-data"))
    recordings = load(tmp_path, labeled=True)
    assert [item.emitter for item in recordings] == ["3123D52", "3123D7B"]
    assert recordings[1].columns == {"distance": "8ft", "run": "1"}
    for item in recordings:
        np.testing.assert_array_equal(item.read(0, 999), noise(100))
    noise(70).astype("c16").tofile(meta.with_suffix(".sigmf-data"))
    refused(meta, "ORACLE.*cut")


def test_oregon_state(tmp_path, load, noise):
    for day, device in ((1, 2), (1, 10), (2, 2)):
        meta = tmp_path / f"Day{day}/Device{device}/IQ_1.sigmf-meta"
        wrapped(meta, 100)
        noise(100).tofile(meta.with_suffix(".dat"))
    found = [(item.columns["day"], item.emitter) for item in load(tmp_path, labeled=True)]
    assert found == [("1", "Device2"), ("1", "Device10"), ("2", "Device2")]


def test_powder(tmp_path, load, noise):
    noise(64).tofile(tmp_path / "4G_Day_2_honors_s3.bin")
    document = {
        "global": {"core:datatype": "cf32", "core:sample_rate": "7680000"},
        "annotations": {"core:sample_count": "64", "transmitter": {"core:location": "honors"}},
    }
    (tmp_path / "4G_Day_2_honors_s3.json").write_text(json.dumps(document))
    (item,) = load(tmp_path, labeled=True)
    assert (item.emitter, item.sample_rate, item.spans) == ("honors", 7.68e6, [])
    assert item.columns == {"protocol": "4G", "day": "2", "run": "3"}
