"""Cells are computed once, by any process, and never taken for those of other data or settings."""

import logging
import multiprocessing

import pytest

import emitprint
from emitprint.evaluation.study import cells, runner
from emitprint.evaluation.study.findings import findings

pytestmark = pytest.mark.usefixtures("without_charts")
STUDY = """
shots = [2, 3]
draws = 2
epochs = 1
finetune_epochs = 1
rows = [{ method = "cssl" }]
"""


@pytest.fixture
def calls(monkeypatch):
    """The arguments of each pre-training, and of each fit of the study's method."""
    made = {"pretrain": [], "fit": []}

    def spy(name):
        original = getattr(cells, name)

        def call(*args):
            if name == "pretrain" or args[2].method != "spectrum":
                made[name].append(args)
            return original(*args)

        monkeypatch.setattr(cells, name, call)

    spy("pretrain")
    spy("fit")
    return made


def test_an_interrupted_study_resumes_to_the_same_result(
    radios, write_study, tmp_path, calls, monkeypatch, caplog
):
    file, assess = write_study(STUDY), cells.assess
    whole = emitprint.study(file, radios, output=tmp_path / "whole")
    assert (len(calls["pretrain"]), len(calls["fit"])) == (1, 4)
    assert 0 < len(caplog.messages) == len(set(caplog.messages))
    tested = set(whole.protocol.tests["held out"].digests)
    for trained in [calls["pretrain"][0][0], *(args[0] + args[1] for args in calls["fit"])]:
        assert len(trained) == len(whole.protocol.train)
        assert not tested & set(trained.digests)

    def interrupt(*args):
        if len(calls["fit"]) == 4 + 3:
            raise KeyboardInterrupt
        return assess(*args)

    monkeypatch.setattr(cells, "assess", interrupt)
    with pytest.raises(KeyboardInterrupt):
        emitprint.study(file, radios, output=tmp_path / "cut")
    with caplog.at_level(logging.INFO, "emitprint"):
        resumed = emitprint.study(file, radios, output=tmp_path / "cut")
    assert "18 of 20 cells are to do, which will take about" in caplog.text
    assert (len(calls["pretrain"]), len(calls["fit"])) == (2, 4 + 3 + 2)
    assert resumed.scores == whole.scores


def test_other_data_or_settings_get_cells_of_their_own(make_radios, write_study, tmp_path):
    file, radios = write_study(STUDY), make_radios(tmp_path / "radios", bursts=6)
    tests = {"new": make_radios(tmp_path / "new", seed=1, bursts=2)}

    def missing(data=radios, **changes):
        """Whether the first cell, and its pre-training, would have to be computed."""
        arguments = {"output": tmp_path / "out", "tests": tests, "dry_run": True, **changes}
        protocol = emitprint.study(file, data, **arguments).protocol
        cell = cells.list_cells(protocol, tmp_path / "out")[0]
        return not cell.file.exists(), not cell.encoder.exists()

    assert missing() == (True, True)
    assert not (tmp_path / "out").exists()
    assert missing(dry_run=False, shots=[2], draws=1) == (False, False)
    assert missing(settings={"batch_size": 32}) == (False, False)
    assert missing(finetune_epochs=2) == (True, False)
    assert missing(tests={"new": make_radios(tmp_path / "newer", seed=2, bursts=2)}) == (
        True,
        False,
    )
    for change in [{"seed": 1}, {"epochs": 2}, {"window": 128}, {"settings": {"momentum": 0.5}}]:
        assert missing(**change) == (True, True)
    assert missing(unlabeled=make_radios(tmp_path / "more", seed=4, bursts=2)) == (True, True)
    assert missing(settings={"activation": "zrelu"}) == (True, True)
    radios.write_text(radios.read_text().replace("a/0.cfile,a", "a/0.cfile,b"))
    assert missing() == (True, True)
    assert missing(make_radios(tmp_path / "radios", bursts=6)) == (False, False)
    assert missing(make_radios(tmp_path / "radios", seed=3, bursts=6)) == (True, True)


def test_variants_of_the_default_get_cells_of_their_own(radios, write_study, tmp_path):
    other = '{ name = "less", method = "default", settings = { without = "pool" } }'
    file = write_study(f'draws = 1\nrows = [{{ method = "default" }}, {other}]')
    protocol = emitprint.study(file, radios, output=tmp_path, dry_run=True).protocol
    whole, less, *_ = cells.list_cells(protocol, tmp_path)
    assert whole.file != less.file
    assert cells.options_of(less.row).settings == {"without": "pool"}


def test_a_failing_method_is_reported_and_an_edit_of_it_runs_again(radios, write_study, tmp_path):
    code = """
from emitprint.methods import Method, Step
class Mine(Method):
    network = "complexnet"
    def step(self, x):
        features = self.embed(x)
        return Step(features.square().mean() * float("nan"), features)
"""
    file = write_study(STUDY.replace("cssl", "own.py:Mine"))
    (tmp_path / "own.py").write_text(code)
    result = emitprint.study(file, radios, output=tmp_path / "out", draws=1)
    assert any(text.startswith("Mine: 2 of its 2 cells failed") for text in findings(result))
    assert "| Mine | failed | failed |" in (tmp_path / "out" / "results.md").read_text("utf-8")
    (tmp_path / "own.py").write_text(code.replace(' * float("nan")', ""))
    assert not emitprint.study(file, radios, output=tmp_path / "out", draws=1).failures


def test_a_second_process_takes_cells_and_gets_the_same(radios, write_study, tmp_path, monkeypatch):
    file = write_study(STUDY)
    alone = emitprint.study(file, radios, output=tmp_path / "alone", draws=1)
    # This process claims nothing, so all that it reports is the other one's work.
    monkeypatch.setattr(runner, "_attempt", lambda *_: not multiprocessing.active_children())
    shared = emitprint.study(file, radios, output=tmp_path / "shared", draws=1, jobs=2)
    assert shared.scores == alone.scores
    assert not multiprocessing.active_children()


def test_a_claimed_cell_is_left_until_its_owner_lets_go(radios, write_study, tmp_path):
    file = write_study(STUDY.replace("cssl", "cvnn"))
    protocol = emitprint.study(file, radios, output=tmp_path, dry_run=True).protocol
    first, second = cells.list_cells(protocol, tmp_path)[-2:]
    work = runner.finish([first, second], cells.Worker(protocol, "cpu"))
    with runner._claim(first.file):
        assert next(work) == second
        assert not first.is_done()
    assert list(work) == [first]
    assert first.is_done()
