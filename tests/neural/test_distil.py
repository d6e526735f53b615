import json

import numpy as np
import pytest

import emitprint
from emitprint.cli import main
from emitprint.errors import InputError


def rows(bursts):
    return bursts.read_windows(range(len(bursts)))


def verdicts(model, bursts):
    return emitprint.identify(model, rows(bursts))


@pytest.fixture(scope="module")
def teacher(tones):
    labeled = tones(30)
    return emitprint.train(
        (rows(labeled), labeled.emitters),
        unlabeled=rows(tones(120, seed=1)),
        method="scratch",
        finetune_epochs=15,
    )


def test_the_command_writes_a_small_model_with_the_same_verdicts(teacher, tones, tmp_path, capsys):
    teacher.save(large := tmp_path / "large")
    np.save(pool := tmp_path / "pool.npy", rows(tones(360, seed=2)))
    command = ["distil", str(large), str(pool), "--epochs", "8", "--json", "-o"]
    small = tmp_path / "small"
    assert main([*command, str(small)]) == 0
    said = json.loads(capsys.readouterr().out)
    assert (said["agreement"], said["method"]) == (1.0, "scratch-distilled")
    assert small.stat().st_size < large.stat().st_size / 3
    fresh = tones(150, seed=3)
    found = verdicts(small, fresh)
    assert [verdict.closest for verdict in found] == fresh.emitters
    assert np.mean([verdict.emitter is not None for verdict in found]) > 0.85
    assert main([*command, str(large)]) == 2
    assert emitprint.Model.load(large).method == "scratch"


def test_strangers_stay_strangers_and_absent_emitters_are_remembered(teacher, tones):
    pool, fresh = tones(600, seed=2), tones(90, seed=3)
    without_b = pool.select([name != "b" for name in pool.emitters])
    student = emitprint.distil(teacher.without(["c"]), rows(without_b), epochs=10).model
    found = list(zip(verdicts(student, fresh), fresh.emitters, strict=True))
    assert all(verdict.closest == name for verdict, name in found if name != "c")
    assert all(verdict.emitter is None for verdict, name in found if name == "c")


def test_bursts_that_the_teacher_rejects_are_refused(teacher, tones):
    with pytest.raises(InputError, match=r"accepts \d of 30 bursts"):
        emitprint.distil(teacher, rows(tones(30)) * (-1) ** np.arange(128))
