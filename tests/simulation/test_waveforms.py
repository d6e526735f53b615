"""Each waveform, read by a receiver written from its standard."""

import numpy as np
import pyModeS
import pytest

from emitprint.simulation import adsb, lora, psk, wifi


def sent(module):
    payload = module.payloads(np.random.default_rng(0), 1)[:, 0]
    return payload[0], module.modulate(payload)[0].numpy()


@pytest.mark.parametrize("module", [wifi, lora, psk])
def test_waveforms_have_unit_power(module):
    assert np.mean(np.abs(sent(module)[1]) ** 2) == pytest.approx(1, abs=0.05)


def test_wifi_training_fields_have_the_standards_samples():
    x = sent(wifi)[1][::2] * 52**0.5 / 64  # the scale of the worked example in 802.11a, annex G
    short = [0.046 + 0.046j, -0.132 + 0.002j, -0.013 - 0.079j, 0.143 - 0.013j, 0.092]
    long = [0.156, -0.005 - 0.120j, 0.040 - 0.111j, 0.097 + 0.083j, 0.021 + 0.028j]
    np.testing.assert_allclose(x[16:21], short, atol=1e-3)
    np.testing.assert_allclose(x[192:197], long, atol=1e-3)
    np.testing.assert_allclose(x[:144], x[16:160], atol=1e-6)
    np.testing.assert_allclose(x[160:256], x[224:320], atol=1e-6)


def test_wifi_symbols_have_a_prefix_pilots_and_a_readable_signal_field():
    symbols = sent(wifi)[1][640::2].reshape(-1, 80)
    carriers = np.fft.fft(symbols[:, 16:]) * 52**0.5 / 64
    np.testing.assert_allclose(symbols[:, :16], symbols[:, 64:], atol=1e-6)
    polarity = [1, 1, 1, 1, -1, -1, -1, 1, -1, -1, -1, -1, 1, 1, -1, 1]
    pilots = np.outer(polarity, [1, 1, 1, -1])
    np.testing.assert_allclose(carriers[:16, [-21, -7, 7, 21]], pilots, atol=1e-5)
    data = carriers[:, [k for k in range(-26, 27) if abs(k) not in (0, 7, 21)]]
    assert set(np.round(data[1:].real.ravel() * 10**0.5)) == {-3, -1, 1, 3}

    coded = [int(data[0, 3 * (k % 16) + k // 16].real > 0) for k in range(48)]
    bits = [0] * 6
    for first in coded[::2]:  # the generator 133 (octal), undone
        bits.append(first ^ bits[-2] ^ bits[-3] ^ bits[-5] ^ bits[-6])
    octets = sum(bit << place for place, bit in enumerate(bits[11:23]))
    assert bits[6:10] == [1, 0, 0, 1]
    assert np.ceil((16 + 8 * octets + 6) / 96) == len(symbols) - 1
    assert sum(bits[6:24]) % 2 == 0


def test_lora_symbols_come_back_by_dechirping():
    payload, x = sent(lora)
    chips = np.arange(128)
    up = np.exp(1j * np.pi * (chips**2 / 128 - chips))

    def symbols(samples, chirp):
        return np.abs(np.fft.fft(samples[::2].reshape(-1, 128) / chirp)).argmax(-1).tolist()

    assert symbols(x[:2560], up) == [0] * 8 + [8, 16]
    assert symbols(x[2560:3072], up.conj()) == [0, 0]
    assert symbols(x[3136:], up) == payload.tolist()
    assert np.abs(np.angle(x[1:] / x[:-1])).max() <= np.pi / 2 + 1e-3  # no jump in phase


def test_psk_symbols_come_back_through_a_matched_filter():
    payload, x = sent(psk)
    t = np.arange(-160, 161) / 8 + 1e-6
    pulse = np.sin(np.pi * t * 0.65) + 1.4 * t * np.cos(np.pi * t * 1.35)
    pulse /= np.pi * t * (1 - (1.4 * t) ** 2)
    symbols = np.convolve(x, pulse / 8, "same")[::8]
    expected = np.exp(1j * np.pi * (payload / 2 + 0.25))
    np.testing.assert_allclose(symbols[20:-20], expected[20:-20], atol=5e-3)


def test_adsb_frames_are_valid_for_an_independent_decoder():
    for aircraft in adsb.payloads(np.random.default_rng(0), 20):
        messages = [np.packbits(frame).tobytes().hex() for frame in aircraft]
        name, _, position = decoded = pyModeS.decode(messages, timestamps=[0, 1, 2])
        assert all(each["crc_valid"] and each["df"] == 17 for each in decoded)
        assert len({each["icao"] for each in decoded}) == 1
        assert name["callsign"][:3].isalpha() and name["callsign"][3:].isdigit()
        assert abs(position["latitude"]) <= 70 and 1000 <= position["altitude"] <= 41_000


def test_adsb_positions_are_encoded_as_published():
    # The example of Junzi Sun's "The 1090 Megahertz Riddle".
    north, east = adsb._compact_position(
        np.array([52.25720214843750]), np.array([3.91937255859]), 0
    )
    assert (north[0], east[0]) == (93000, 51372)
