import struct
from datetime import datetime

import numpy as np
import pytest
import soundfile


def chunk(name, content, size=None):
    size = len(content) if size is None else size
    return name + struct.pack("<I", size) + content + bytes(len(content) % 2)


def riff(path, *chunks):
    head = chunk(b"fmt ", struct.pack("<HHIIHH", 3, 2, 250_000, 2_000_000, 8, 32))
    path.write_bytes(chunk(b"RIFF", b"WAVE" + head + b"".join(chunks)))
    return path


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_matches_soundfile(tmp_path, load, noise, container, subtype):
    path = tmp_path / "a.wav"
    soundfile.write(path, noise(101, 1).view("f4"), 250_000, subtype, format=container)
    (item,) = load(path)
    wanted = soundfile.read(path)[0].view(complex)[3:, 0] + (subtype == "PCM_U8") * (1 + 1j) / 256
    np.testing.assert_allclose(item.read(3, 999), wanted, atol=1e-7)
    assert (item.sample_rate, item.notes) == (250_000, ())


@pytest.mark.parametrize("declared", [0, 8, 400, 0xFFFFFFFF, 5000])
@pytest.mark.parametrize("closing", [b"", chunk(b"LIST", b"INFOabc")])
def test_a_wrong_size_loses_no_sample(tmp_path, load, noise, declared, closing):
    (item,) = load(
        riff(tmp_path / "a.wav", chunk(b"data", noise(100).tobytes(), declared), closing)
    )
    np.testing.assert_array_equal(item.read(0, 999), noise(100))
    assert bool(item.notes) == (declared != 0xFFFFFFFF)


@pytest.mark.parametrize("after", [bytes(800), chunk(b"LIST", b"odd") + chunk(b"cue ", bytes(40))])
def test_what_follows_the_samples_is_not_read(tmp_path, load, noise, after):
    (item,) = load(riff(tmp_path / "a.wav", chunk(b"data", noise(100).tobytes()), after))
    assert (item.samples, item.notes) == (100, ())


def test_auxi(tmp_path, load, noise):
    data = chunk(b"data", noise(10).tobytes())
    auxi = chunk(b"auxi", struct.pack("<8H16xI", 2026, 3, 3, 4, 19, 1, 2, 5, 433_920_123))
    for order in ((auxi, data), (data, auxi)):
        (item,) = load(riff(tmp_path / "HDSDR_433920kHz_RF.wav", *order))
        assert item.center_frequency == 433_920_123
        assert item.start_time == datetime(2026, 3, 4, 19, 1, 2, 5000)
    assert load(riff(tmp_path / "HDSDR_5800MHz_RF.wav", auxi, data))[0].center_frequency == 5.8e9
    xml = chunk(b"auxi", ('<?xml version="1.0"?>' * 3).encode("utf-16"))
    assert load(riff(tmp_path / "a.wav", xml, data))[0].center_frequency is None


def test_doubts_are_noted(tmp_path, load, refused, noise):
    path = riff(tmp_path / "a_868M_1024k.wav", chunk(b"data", noise(10).tobytes()))
    assert "--sample-rate" in load(path)[0].notes[0]
    assert load(path, sample_rate=1e6)[0].notes == ()
    soundfile.write(path := tmp_path / "b.wav", np.zeros(10), 48_000)
    assert "not IQ" in load(path)[0].notes[0]
    soundfile.write(path, np.zeros((10, 3)), 48_000)
    refused(path, "3 channels")
    soundfile.write(path, np.zeros((10, 2)), 48_000, "ULAW")
    refused(path, "encoding 7")
