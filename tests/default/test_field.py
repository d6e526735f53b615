"""`adapt` and `discover`."""

import csv

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import emitprint
from emitprint.cli import main
from emitprint.gallery.matching import match
from emitprint.simulation import Fleet

MOVED = {"echo": 0.25, "snr_db": 18}


def test_adapt_follows_a_new_place_and_keeps_the_stranger_out(model, send, known, measure):
    senders = [*known, "stranger"]
    later = send(senders, 60, 3, **MOVED)
    adapted, found, unassigned = emitprint.adapt(model, send(senders, 50, 2, **MOVED)[0])
    assert (found, unassigned, adapted.emitters) == (dict.fromkeys(known, 50), 50, model.emitters)
    after = measure(adapted, later)
    assert measure(model, later).accept_rate < 0.5 < 0.9 < after.accept_rate
    assert (after.accuracy, after.reject_rate) == (1, 1)


def test_absent_emitters_are_still_named(model, send, known, measure):
    few = np.vstack([send(["a"], 90, 2, **MOVED)[0], send(["b", "d"], 15, 3, **MOVED)[0]])
    adapted, found, _ = emitprint.adapt(model, few)
    assert found == {"a": 90, "b": 15, "d": 15}
    assert measure(adapted, send(known, 30, 4, **MOVED)).accuracy == 1


@pytest.mark.parametrize(
    ("names", "count", "snr_db"), [(["a"], 3, 18), (["far"], 60, 18), (["a", "b"], 40, -60)]
)
def test_weak_evidence_changes_nothing(model, send, caplog, names, count, snr_db):
    result = emitprint.adapt(model, send(names, count, 2, snr_db=snr_db, echo=0.4)[0])
    assert result.model is model
    assert "unchanged" in caplog.text


def test_radios_closer_than_a_days_drift_are_not_matched_wrongly():
    fleet = Fleet("adsb", 30, sample_rate=8e6)
    trained = emitprint.train(fleet.bursts(12), settings={"without": "noise"})
    x, labels = fleet.bursts(12, day=1)
    prints = emitprint.embed(trained, x).embeddings
    means = np.stack([prints[labels == int(name)].mean(0) for name in trained.emitters])
    owners = match(trained.gallery, means)
    assert ((owners == -1) | (owners == np.arange(30))).all()


def test_discover_finds_the_radios_and_its_manifest_trains(send, known, measure, tmp_path):
    x, names = send(known, 60)
    np.save(tmp_path / "pool.npy", x)
    table, picture = tmp_path / "groups.csv", tmp_path / "map.png"
    found = emitprint.discover(tmp_path / "pool.npy", manifest=table, plot=picture)
    assert adjusted_rand_score(names, [sighting.cluster for sighting in found]) == 1
    assert picture.read_bytes().startswith(b"\x89PNG")
    with table.open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 40
    group = {name: f"group-{s.cluster}" for name, s in zip(names, found, strict=True)}
    fresh, names = send(known, 20, 1)
    trained = emitprint.train(table, method="spectrum")
    assert measure(trained, (fresh, [group[name] for name in names])).accuracy == 1


def test_with_a_model_discover_groups_only_the_strangers(model, send, known):
    x, names = send([*known, "stranger", "far"], 40, 2)
    clusters = np.array([s.cluster or 0 for s in emitprint.discover(x, model=model)])
    assert not clusters[np.isin(names, known)].any()
    assert sorted(clusters[-80:].reshape(2, 40).tolist()) == [[1] * 40, [2] * 40]


def test_the_commands(model, send, known, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("old.model")
    np.save("room.npy", send(known, 30, 2, **MOVED)[0])
    assert main(["identify", "old.model", "room.npy"]) == 0
    assert "emitprint adapt" in capsys.readouterr().err
    assert main(["adapt", "old.model", "room.npy", "-o", "new.model", "--json"]) == 0
    assert '"changed": true' in capsys.readouterr().out
    assert main(["identify", "new.model", "room.npy"]) == 0
    assert "emitprint adapt" not in capsys.readouterr().err
    assert main(["discover", "room.npy", "--json"]) == 0
    assert capsys.readouterr().out.count('"cluster": 4') == 30
