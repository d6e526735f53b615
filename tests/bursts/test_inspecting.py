import json

import numpy as np
import pytest
from matplotlib.image import imread

import emitprint
from emitprint.bursts import Burst
from emitprint.cli import main
from emitprint.evaluation.report.spectrogram import Spectrogram, spectrogram_chart


@pytest.fixture
def scene(air, tmp_path):
    clean, truth = air.scene(lambda: air.fsk(3000), (20_000, 30_000), 4)
    samples = air.noisy(clean, 20) + np.complex64(0.01 - 0.02j)
    samples[truth[1, 1] + 5000 :][:100], samples[truth[2, 1] + 5000 :][:3] = 0, np.nan
    path = tmp_path / "scene $1$_433.92M_250k.cf32"
    samples.tofile(path)
    return path, samples


def test_a_recording_is_described(scene):
    path, samples = scene
    (found,) = emitprint.inspect(path)
    wanted = {
        "file": str(path),
        "samples": len(samples),
        "sample_rate": 250e3,
        "center_frequency": 433.92e6,
        "duration_s": len(samples) / 250e3,
        "bursts": 4,
        "gaps": 2,
        "gap_samples": 103,
        "clipping": 0,
        "head": samples[:4].view(np.float32).reshape(4, 2).tolist(),
    }
    assert {key: found[key] for key in wanted} == wanted
    assert found["snr_db"] == pytest.approx(20, abs=0.5)
    mean, power = np.nanmean(samples), np.nanmean(np.abs(samples) ** 2)
    assert found["dc"] == pytest.approx([mean.real, mean.imag], rel=1e-3)
    assert found["dc_db"] == pytest.approx(10 * np.log10(abs(mean) ** 2 / power), abs=0.1)


def test_clipping_is_counted_once_though_windows_are_a_second_reading(air, tmp_path):
    parts = np.clip(np.round(80 * air.noise(100_000).view(np.float32)), -128, 127).astype(np.int8)
    parts.tofile(tmp_path / "loud.cs8")
    (found,) = emitprint.inspect(tmp_path / "loud.cs8")
    assert found["clipping"] == (np.abs(parts.astype(int)) >= 127).reshape(-1, 2).any(axis=1).mean()
    assert "clipped" in found["notes"][0]


def test_labels_are_counted_and_a_unit_tone_is_not_clipped(air):
    rows = np.array([air.tone(1000, 0.0123) for _ in range(3)], np.complex64)
    (found,) = emitprint.inspect((rows, ["a", "b", "a"]))
    assert (found["labels"], found["notes"]) == ({"a": 2, "b": 1}, [])


def test_a_bad_file_is_reported_and_the_rest_go_on(scene, tmp_path, capsys):
    np.zeros(5000, np.complex64).tofile(tmp_path / "silent.cf32")
    paths = [tmp_path / "silent.cf32", tmp_path / "missing.cf32", scene[0]]
    assert main(["inspect", *map(str, paths), "--json"]) == 2
    out, err = capsys.readouterr()
    assert [json.loads(line)["bursts"] for line in out.splitlines()] == [4]
    assert "silent.cf32: holds nothing" in err and "missing.cf32" in err and "2 stretches" in err


def test_models_and_recordings_may_be_mixed(air, scene, tmp_path, capsys):
    rows = np.array([air.noisy(air.tone(256, f), 20) for f in (0.1, 0.2) * 8])
    model = emitprint.train((rows, ["a", "b"] * 8), method="spectrum")
    model.save(tmp_path / "two.model")
    assert main(["inspect", str(tmp_path / "two.model"), str(scene[0])]) == 0
    out = capsys.readouterr().out
    assert out.index("spectrum") < out.index("snr_db")
    assert emitprint.inspect(tmp_path / "two.model")[0].items() >= model.describe().items()
    (tmp_path / "cut.model").write_bytes((tmp_path / "two.model").read_bytes()[:-50])
    with pytest.raises(emitprint.InputError, match=r"cut\.model: the model file is damaged"):
        emitprint.inspect(tmp_path / "cut.model")


def test_a_plot_is_written_even_of_a_tiny_recording(scene, air, tmp_path):
    emitprint.inspect([scene[0], air.noise(3), air.noise(70)], plot=tmp_path / "out.png")
    assert imread(tmp_path / "out.png").std() > 0.1
    with pytest.raises(emitprint.InputError, match="--plot needs"):
        emitprint.inspect(scene[0], plot=tmp_path / "out.cf32")


def test_the_plot_puts_a_burst_at_its_time_and_frequency(air):
    samples = air.noisy(np.r_[np.zeros(60_000), air.tone(20_000, 0.25), np.zeros(20_000)], 20)
    panel = Spectrogram(air.recording(samples))
    panel.mark(Burst("scene", 60_000, 20_000, samples[:0]))
    axes = spectrogram_chart([panel]).figure.axes[0]
    power = axes.images[0].get_array()
    row, column = np.unravel_index(power.argmax(), power.shape)
    assert row / power.shape[0] == 0.75 and 0.6 <= column / power.shape[1] <= 0.8
    times = axes.collections[0].get_paths()[0].vertices[:, 0]
    assert (times.min(), times.max()) == pytest.approx((0.06, 0.08))
