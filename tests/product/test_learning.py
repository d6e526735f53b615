"""`pretrain`, `train`, `evaluate` and `enroll`, as a user meets them."""

import shutil

import numpy as np
import pytest

import emitprint
from emitprint.model.encoder import Encoder

QUICK = ["--method", "spectrum"]
TINY = ["--window", "128", "--part", "0:128", "--epochs", "1"]


def test_evaluate_prints_the_contract_line(run, model, data):
    [line] = run("evaluate", model, data / "test", "--json").lines
    assert (line["accuracy"], line["macro_f1"], line["macro_recall"]) == (1, 1, 1)
    assert (line["bursts"], line["strangers"], line["left_out"]) == (80, 20, 0)
    assert (line["auroc"], line["eer"], line["reject_rate"]) == (1, 0, 1)
    assert line["confusion"] == (20 * np.eye(3)).tolist()
    assert "100.0%" in run("evaluate", model, data / "test").out


def test_evaluate_per_file(run, model, data):
    [line] = run("evaluate", model, data / "test", "--per", "file", "--json").lines
    assert (line["files"], line["bursts"], line["accuracy"], line["strangers"]) == (4, 80, 1, 1)


def test_evaluate_leaves_out_what_was_learnt_even_under_another_name(run, model, data, tmp_path):
    shutil.copytree(data / "test/alpha", tmp_path / "alpha")
    np.load(data / "train/alpha/bursts.npy")[3].tofile(tmp_path / "alpha/copy.cf32")
    result = run("evaluate", model, tmp_path, "--json")
    assert (result.lines[0]["bursts"], result.lines[0]["left_out"]) == (20, 1)
    assert "auroc" not in result.lines[0]
    assert "1 of the 21 bursts are left out" in result.err
    assert run("evaluate", model, data / "train").refused(data / "train", "trained on all 180")


def test_evaluate_on_strangers_alone_says_so(model, bursts, caplog):
    summary = emitprint.evaluate(model, (bursts("zulu", 5), ["zulu"] * 5)).summary()
    assert (summary["accuracy"], summary["reject_rate"]) == (None, 1)
    assert "none of its emitters is enrolled" in caplog.text


def test_shots_and_the_pool_reach_training_apart(run, data, tmp_path, monkeypatch):
    from emitprint.training import fit

    calls, real = [], fit.fit
    monkeypatch.setattr(fit, "fit", lambda *given: calls.append(given) or real(*given))
    options = [
        "--shots",
        7,
        "--unlabeled",
        data / "test/zulu",
        "--seed",
        3,
        "--false-reject",
        "10%",
    ]
    result = run("train", data / "train", "-o", tmp_path / "new/m.model", *QUICK, *options)
    assert result.status == 0, result.err
    [(labeled, pool, chosen, _)] = calls
    assert (len(labeled), len(pool)) == (21, 180 - 21 + 20)
    assert (chosen.seed, chosen.false_reject) == (3, 0.1)
    assert emitprint.Model.load(tmp_path / "new/m.model").emitters == ("alpha", "bravo", "charlie")


def test_frequencies_are_read_as_radio_users_type_them(run, data, tmp_path):
    tuning = ["--sample-rate", "250k", "--center-frequency", "433.92MHz"]
    [line] = run("train", data / "train", "-o", tmp_path / "m", *QUICK, *tuning, "--json").lines
    assert (line["sample_rate"], line["center_frequency"]) == (250e3, 433.92e6)


def test_the_model_remembers_the_part(run, data, tmp_path):
    run("train", data / "train", "-o", tmp_path / "m", *QUICK, "--part", "64:320")
    assert emitprint.Model.load(tmp_path / "m").framing.part == (64, 320)
    assert run("evaluate", tmp_path / "m", data / "test", "--json").lines[0]["accuracy"] == 1


def test_only_the_first_rank_writes(data, tmp_path, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    emitprint.train(data / "train", tmp_path / "m", method="spectrum")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_run_resumes_and_its_encoder_trains(run, data, tmp_path, monkeypatch):
    from emitprint.training import checkpoint

    output, file = tmp_path / "e.encoder", data / "test/alpha"
    command = ["pretrain", file, "-o", output, *TINY, "--set", "batch-size=10"]
    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "save", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert run(*command).status == 130
    assert [path.name for path in tmp_path.iterdir()] == ["e.encoder.checkpoint"]
    found, load = [], checkpoint.load
    monkeypatch.setattr(checkpoint, "load", lambda *given: found.append(load(*given)) or found[-1])
    assert run(*command).status == 0
    assert found[0] is not None
    assert list(tmp_path.iterdir()) == [output]

    command = ["train", data / "train", "--encoder", output, "--shots", 4, "-o", tmp_path / "m"]
    assert run(*command, "--window", 256).refused(output, "--window 128")
    assert run(*command, "--finetune-epochs", 1).status == 0
    trained = emitprint.Model.load(tmp_path / "m")
    assert (trained.method, trained.framing.part) == ("caml", (0, 128))
    assert run("evaluate", tmp_path / "m", data / "test", "--json").lines[0]["left_out"] == 20


def test_enroll_adds_and_forgets_in_place(run, own_model, data, bursts, tmp_path):
    np.save(tmp_path / "new.npy", bursts("zulu", 30, 4))
    result = run("enroll", own_model, tmp_path / "new.npy", "--name", "007", "--forget", "bravo")
    assert result.status == 0, result.err
    lines = run("identify", own_model, data / "test", "--per", "file", "--json").lines
    assert [line["emitter"] for line in lines] == ["alpha", None, "charlie", "007"]


def test_enroll_to_another_file_can_start_a_name_afresh(own_model, data, bursts, tmp_path):
    before = own_model.read_bytes()
    labeled = (bursts("zulu", 30, 4), ["alpha"] * 30)
    emitprint.enroll(own_model, labeled, forget="alpha", output=tmp_path / "new.model")
    assert own_model.read_bytes() == before
    verdicts = emitprint.identify(tmp_path / "new.model", data / "test", per="file")
    assert [verdict.emitter for verdict in verdicts] == [None, "bravo", "charlie", "alpha"]


def test_a_refused_enrolment_changes_nothing(run, own_model, data):
    before = own_model.read_bytes()
    assert run("enroll", own_model).refused("nothing to enroll")
    assert run("enroll", own_model, data / "test", "--forget", "delta").refused("delta")
    assert own_model.read_bytes() == before


def test_a_misspelt_keyword_is_a_type_error(model, data):
    with pytest.raises(TypeError, match="samplerate"):
        emitprint.identify(model, data / "test", samplerate=2e6)
