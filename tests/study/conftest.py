import csv

import numpy as np
import pytest

WINDOW = 144


@pytest.fixture(scope="session")
def make_radios():
    """Write a file for each burst of four radios, and a manifest with a day and a receiver.

    Radios differ in carrier offset by `spacing` and in level by `loudness_db`.
    """

    def make(folder, *, seed=0, bursts=16, spacing=0.1, loudness_db=0.0):
        generator, rows = np.random.default_rng(seed), []
        for radio, name in enumerate(["a", "b", "c", "d"]):
            (folder / name).mkdir(parents=True, exist_ok=True)
            for number in range(bursts):
                turns = (0.02 + spacing * radio) * np.arange(WINDOW) + generator.random()
                noise = generator.normal(0, 0.05, 2 * WINDOW).view(complex)
                x = (np.exp(2j * np.pi * turns) + noise) * 0.01 * 10 ** (loudness_db * radio / 20)
                x.astype(np.complex64).tofile(folder / name / f"{number}.cfile")
                rows.append([f"{name}/{number}.cfile", name, (2, 10)[number % 2], number // 8])
        with (folder / "bursts.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([["file", "emitter", "day", "receiver"], *rows])
        return folder / "bursts.csv"

    return make


@pytest.fixture(scope="session")
def radios(make_radios, tmp_path_factory):
    return make_radios(tmp_path_factory.mktemp("radios"))


@pytest.fixture
def without_charts(monkeypatch):
    """Drawing takes most of a tiny study's time, and test_outputs.py covers it."""
    monkeypatch.setattr("emitprint.evaluation.study.report.plots", lambda result: [])
    monkeypatch.setattr("emitprint.evaluation.study.report._one_model", lambda protocol, cell: [])


@pytest.fixture
def write_study(tmp_path):
    def write(text):
        (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
        return tmp_path / "mine.toml"

    return write
