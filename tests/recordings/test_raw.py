import io
import os
from pathlib import Path

import numpy as np
import pytest

from emitprint.errors import InputError
from emitprint.recordings import ReadOptions, stream_chunks
from emitprint.recordings.filenames import name_facts


@pytest.mark.parametrize(
    ("name", "datatype", "rate", "frequency"),
    [
        ("g001_433.92M_250k.cu8", "cu8", 250e3, 433.92e6),
        ("G001_868M_1024K.CS16", "cs16", 1024e3, 868e6),
        ("x_433,92M_250k.cu8", "cu8", 250e3, 433.92e6),
        ("x_915MHz_2.4Msps.cf32", "cf32", 2.4e6, 915e6),
        ("gqrx_20260101_120000_433920000_1800000_fc.raw", "cf32", 1.8e6, 433.92e6),
        ("gps_10ms_4MHz_cf32.iq", "cf32", None, None),
        ("board_at_10m.cf32", "cf32", None, None),
        ("first_10k.cfile", "cf32", None, None),
        ("x_868M_2.4M.cu8", "cu8", None, None),
        ("a.complex16s", "ci8", None, None),
        ("a.complex32u", "cu16", None, None),
        ("SDRSharp_20260101_120000Z_100000000Hz_IQ.wav", None, None, 100e6),
        ("HDSDR_20260101_120000Z_7100kHz_RF.wav", None, None, 7.1e6),
        ("model_16b_1050kHz.wav", None, None, None),
        ("folder_250k/capture.bin", None, None, None),
    ],
)
def test_names(name, datatype, rate, frequency):
    facts = name_facts(name)
    assert (facts.datatype, facts.sample_rate, facts.center_frequency) == (
        datatype,
        rate,
        frequency,
    )


def test_options_override_the_name(tmp_path, load):
    path = tmp_path / "a_433M_250k.cu8"
    path.write_bytes(bytes([64, 192]))
    (item,) = load(path, datatype="cs8", sample_rate=1e6, center_frequency=2e6)
    assert (item.read(0, 9)[0], item.sample_rate, item.center_frequency) == (0.5 - 0.5j, 1e6, 2e6)


def test_a_cut_sample_is_noted(tmp_path, load, noise):
    (tmp_path / "a.cf32").write_bytes(noise(64).tobytes()[:-3])
    (item,) = load(tmp_path / "a.cf32")
    np.testing.assert_array_equal(item.read(60, 10), noise(64)[60:63])
    assert "cut" in item.notes[0]
    assert len(item.read(100, 10)) == 0


@pytest.mark.parametrize(
    ("name", "stored", "scale", "zero", "cause"),
    [
        ("a.cu8", "i1", 60, 0, "look signed"),
        ("a.cs8", "u1", 60, 128, "look unsigned"),
        ("a.cfile", "<f8", 1.1, 0, "make no sense"),
        ("a.cfile", ">f4", 1, 0, "make no sense"),
        ("a.cfile", "<i2", 200, 0, "make no sense"),
        ("a.cfile", "<i2", 50_000, 0, "make no sense"),
        ("a.cf64", "<i2", 200, 0, "make no sense"),
    ],
)
def test_values_that_contradict_the_name(
    tmp_path, refused, noise, name, stored, scale, zero, cause
):
    (noise(2000).view("f4").astype(float) * scale + zero).astype(stored).tofile(tmp_path / name)
    refused(tmp_path / name, cause)


@pytest.mark.parametrize("gain", [0, 1, 127, 200, 10_000])
def test_quiet_strong_and_clipped_signals_are_not_taken_for_another_type(tmp_path, load, gain):
    tone = (gain * np.exp(0.37j * np.arange(2000))).view(float)
    np.clip(tone + 127.5, 0, 255).astype("u1").tofile(tmp_path / "a.cu8")
    np.clip(tone, -128, 127).astype("i1").tofile(tmp_path / "b.cs8")
    tone.astype("f4").tofile(tmp_path / "c.cf32")
    assert [item.samples for item in load(tmp_path)] == [2000] * 3


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"abc", "empty"),
        (b"0.1,0.2\n" * 50, "text"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x93NUMPY" + bytes(200), "rename it to .npy"),
        (b"\x1f\x8b\x08\x00" + bytes(200), "gzip"),
    ],
)
def test_other_content(tmp_path, refused, content, cause):
    (tmp_path / "a.cfile").write_bytes(content)
    refused(tmp_path / "a.cfile", f"a.cfile.*{cause}")


def test_paths_that_are_no_file(tmp_path, refused):
    refused(tmp_path / "none.cu8", "none.cu8.*no such file")
    os.mkfifo(tmp_path / "pipe.cu8")
    refused(tmp_path / "pipe.cu8", "not a regular file")


def test_a_file_that_shrinks(tmp_path, load, noise):
    noise(100).tofile(tmp_path / "a.cf32")
    (item,) = load(tmp_path)
    noise(50).tofile(tmp_path / "a.cf32")
    with pytest.raises(InputError, match="shorter"):
        item.read(0, 100)


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")
def test_recordings_hold_no_file_or_mapping(tmp_path, load, noise):
    for number in range(20):
        noise(64).tofile(tmp_path / f"{number}.cf32")
        np.save(tmp_path / f"{number}.npy", noise(2, 64))
    before = len(list(Path("/proc/self/fd").iterdir()))
    recordings = load(tmp_path)
    assert sum(len(item.read(0, 64)) for item in recordings) == 40 * 64
    assert len(list(Path("/proc/self/fd").iterdir())) <= before
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()


def test_a_stream_yields_what_has_arrived(caplog):
    source, sink = os.pipe()
    with os.fdopen(source, "rb") as reader:
        chunks = stream_chunks(reader, ReadOptions(datatype="ci8"))
        os.write(sink, bytes([64, 0, 0]))
        assert next(chunks).tolist() == [0.5]
        os.write(sink, bytes([192, 1]))
        assert next(chunks).tolist() == [-0.5j]
        os.close(sink)
        assert list(chunks) == []
    assert "cut" in caplog.text


@pytest.mark.parametrize(
    ("datatype", "cause"), [(None, "--datatype"), ("cu8", "empty"), ("x", "not a")]
)
def test_a_bad_stream(datatype, cause):
    with pytest.raises(InputError, match=cause):
        list(stream_chunks(io.BytesIO(), ReadOptions(datatype=datatype)))
