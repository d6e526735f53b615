"""The exported file, run with nothing but ONNX Runtime and NumPy."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest

import emitprint

ENROLLED = ["alpha", "bravo", "charlie"]


def verdicts_of(path, feed):
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path)
    facts = {k: json.loads(v) for k, v in session.get_modelmeta().custom_metadata_map.items()}
    closest, score, accepted, scores = session.run(None, feed)
    assert (accepted == (score >= facts["threshold"])).all()
    assert (scores[np.arange(len(score)), closest] == score).all()
    return [facts["emitters"][index] for index in closest], score, accepted


def assert_same(model, rows, exported, tolerance):
    own = emitprint.identify(model, rows)
    closest, score, accepted = exported
    assert closest == [verdict.closest for verdict in own]
    np.testing.assert_allclose(score, [verdict.score for verdict in own], atol=tolerance)
    assert accepted.tolist() == [verdict.emitter is not None for verdict in own]
    return own


@pytest.fixture(scope="module")
def hard(bursts):
    """Known radios and a stranger, from clean to drowned, then two at once and a tone."""
    rows = np.concatenate([bursts(name, 30, 3) for name in [*ENROLLED, "zulu"]])
    noise = np.random.default_rng(0).normal(size=(*rows.shape, 2)) @ [1, 1j]
    levels = np.resize([0, 0, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5, 50], len(rows))[:, None]
    tone = 0.3 * np.exp(0.7j * np.arange(rows.shape[1]))
    return np.concatenate([rows + levels * noise, rows[:9] + rows[30:39], rows[:9] + tone]).astype(
        "c8"
    )


def test_the_default_model_scores_fingerprints_alike(data, bursts, hard, tmp_path, capfd):
    trained = emitprint.train(data / "train", shots=10)
    two_set_ups = emitprint.enroll(trained, bursts("zulu", 10, 8), name="bravo")
    alone = emitprint.enroll(trained, forget=["alpha", "bravo"])
    feed, reasons = {"fingerprint": emitprint.embed(trained, hard).embeddings}, set()
    for model in (trained, two_set_ups, alone):
        report = emitprint.export(model, path := tmp_path / "m.onnx")
        assert (report.agreement, report.verdict_agreement) == (1, 1)
        reasons |= {v.reason for v in assert_same(model, hard, verdicts_of(path, feed), 1e-4)}
    assert len(two_set_ups.gallery.owners) > len(ENROLLED)
    assert "onnxruntime" not in capfd.readouterr().err
    assert len(reasons) >= 4, "the bursts should reach most branches of the decision"


@pytest.fixture(scope="module")
def network(data):
    options = {"part": (0, 128), "finetune_epochs": 10, "settings": {"int8": False}}
    return emitprint.train(data / "train", method="scratch", shots=10, **options)


@pytest.mark.parametrize("length", [128, 100])
def test_a_network_scores_raw_windows_alike(network, bursts, hard, tmp_path, length):
    rows = 7 * hard[:, :length]
    padded = np.pad(rows, [(0, 0), (0, 128 - length)])
    feed = {"iq": np.stack([padded.real, padded.imag], axis=1)}
    for model in (network, emitprint.enroll(network, bursts("zulu", 10, 8), name="zulu")):
        emitprint.export(model, tmp_path / "m.onnx")
        assert_same(model, rows, verdicts_of(tmp_path / "m.onnx", feed), 2e-3)


def test_int8_reports_size_speed_and_agreement(run, network, data, tmp_path):
    network.save(tmp_path / "m")
    command = ["export", tmp_path / "m", data / "train", "-o", tmp_path / "m.onnx", "--int8"]
    [line] = run(*command, "--json").lines
    assert line["int8"] and line["bytes"] == (tmp_path / "m.onnx").stat().st_size
    assert line["bytes"] < line["float_bytes"]
    assert line["bursts_per_second"] > 0 and line["float_bursts_per_second"] > 0
    assert (line["trial_bursts"], line["agreement"]) == (180, pytest.approx(1, abs=0.05))
    assert line["largest_score_change"] > 0
    rows = np.load(data / "test/bravo/bursts.npy")[:, :128]
    closest, _, _ = verdicts_of(tmp_path / "m.onnx", {"iq": np.stack([rows.real, rows.imag], 1)})
    own = [verdict.closest for verdict in emitprint.identify(network, rows)]
    assert np.mean(np.equal(closest, own)) >= 0.9


def test_int8_without_a_network_says_that_it_changes_nothing(run, model, tmp_path):
    result = run("export", model, "-o", tmp_path / "m.onnx", "--int8", "--json")
    assert "no network" in result.err
    assert (result.lines[0]["int8"], result.lines[0]["input"]) == (False, "fingerprint")
    assert run("export", model, "-o", model).refused("also an input")
