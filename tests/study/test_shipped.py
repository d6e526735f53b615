"""Every shipped study runs, at a tiny budget."""

import json
from pathlib import Path

import numpy as np
import pytest

import emitprint
from emitprint.evaluation.study import sources
from emitprint.evaluation.study.controls import CONTROLS
from emitprint.evaluation.study.findings import findings
from emitprint.evaluation.study.spec import load_study, shipped_names, study_file
from emitprint.simulation.kinds import Size

pytestmark = pytest.mark.usefixtures("without_charts")
TINY = {"budget": 0.001}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for all, so that studies share the cells that they have in common."""
    return tmp_path_factory.mktemp("results")


def check_complete(result, name):
    study = result.protocol.study
    assert study.rows[-4:] == list(CONTROLS)
    assert len(study.rows) == len(load_study(study_file(name)).rows) + 4
    assert not result.failures
    for row in study.rows[:-3]:
        for condition in result.protocol.conditions:
            for metric in study.metrics:
                assert 0 <= result.find(row.name, condition, study.shots[0], metric).mean <= 1


@pytest.mark.parametrize("name", sorted(set(shipped_names()) - {"oracle"}))
def test_shipped_study(name, radios, folder):
    result = emitprint.study(name, radios, output=folder, shots=[2], **TINY)
    check_complete(result, name)
    assert bool(result.costs) == (name == "encoders")


def test_every_shipped_study_is_in_the_manual():
    page = (Path(__file__).parents[2] / "docs" / "studies.md").read_text(encoding="utf-8")
    assert [name for name in shipped_names() if f"`{name}`" not in page] == []


def write_oracle(folder, windows):
    """The public release's layout: complex128 declared as cf32, and SigMF inside a wrapper."""
    generator, count = np.random.default_rng(0), windows * 4000 + 123
    for distance, run in [("62ft", 1), ("62ft", 2), ("2ft", 1)]:
        (folder / distance).mkdir(parents=True, exist_ok=True)
        for radio, serial in enumerate(["3123D7B", "3124E4A"]):
            tone = np.exp(2j * np.pi * 0.1 * (radio + 1) * np.arange(count))
            stem = folder / distance / f"WiFi_air_X310_{serial}_{distance}_run{run}"
            x = 0.1 * tone + generator.normal(0, 0.01, 2 * count).view(complex)
            x.tofile(stem.with_suffix(".sigmf-data"))
            meta = {
                "global": {"core:datatype": "cf32", "core:sample_rate": 5e6},
                "captures": [{"core:sample_start": 0}],
                "annotations": [{"core:sample_start": 0, "core:sample_count": count}],
            }
            stem.with_suffix(".sigmf-meta").write_text(json.dumps({"_metadata": meta}))


def test_oracle_on_a_stand_in(tmp_path):
    write_oracle(tmp_path / "KRI-16Devices-RawData", windows=18)
    result = emitprint.study(
        "oracle",
        tmp_path / "KRI-16Devices-RawData",
        output=tmp_path / "out",
        part=(0, 128),
        **TINY,
    )
    check_complete(result, "oracle")
    train, test = result.protocol.train, result.protocol.tests["held out"]
    assert all(burst.file.split(".")[-2].endswith("62ft_run1") for burst in train + test)
    assert [b.start for b in train + test if b.emitter == "3123D7B"] == [*range(0, 72000, 4000)]
    assert (len(train), len(test)) == (20, 16)
    table = (tmp_path / "out" / "results.md").read_text(encoding="utf-8")
    assert "| CAML-SEI (published) | 96.37 ± 2.20 |" in table
    assert "| BYOL (published) | 13.66 ± 3.46 |" in table
    said = " ".join(findings(result))
    for caution in ["were not measured here", "only 18 in all", "single recording", "25 shots"]:
        assert caution in said


def test_oracle_refuses_other_data(radios, tmp_path):
    with pytest.raises(emitprint.InputError, match="no recording with distance 62ft and run 1"):
        emitprint.study("oracle", radios, output=tmp_path)


@pytest.mark.parametrize("name", ["oracle", "days"])
def test_simulated_data_is_called_so_and_never_beside_published(
    name, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(sources, "_FEWEST_BURSTS", 1)
    monkeypatch.setattr(sources, "_size_of", lambda kind: Size(radios=2, bursts=100))
    result = emitprint.study(
        name, output=tmp_path, methods=["amae"], shots=[10], part=(0, 128), **TINY
    )
    table = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "simulated" in caplog.text
    assert "simulated data" in table
    assert "(published)" not in table
    assert len(result.protocol.conditions) == (2 if name == "days" else 1)
