"""Bad input ends with status 2 and a message that names the file and the cause."""

import errno
import io
import re

import numpy as np
import pytest

import emitprint
from emitprint.cli import COMMANDS

QUICK = ["--method", "spectrum"]


def cut_array():
    whole = io.BytesIO()
    np.save(whole, np.ones((4, 512), "c8"))
    return whole.getvalue()[:-3000]


BAD_FILES = {
    "empty.cf32": (b"", "empty"),
    "cut.npy": (cut_array(), "cut|short"),
    "nan.cf32": (np.full(4096, np.nan, "c8").tobytes(), "NaN|no signal|finite"),
    "silence.cf32": (bytes(8 * 4096), "silen|zero|no signal"),
    "tiny.cf32": (np.exp(1j * np.arange(6)).astype("c8").tobytes(), "short"),
}


@pytest.mark.parametrize("name", BAD_FILES)
@pytest.mark.parametrize("command", ["train", "identify", "evaluate", "embed", "enroll"])
def test_a_bad_recording(run, own_model, tmp_path, command, name):
    content, cause = BAD_FILES[name]
    folder, output, before = tmp_path / "in", tmp_path / "out", own_model.read_bytes()
    (folder / "alpha").mkdir(parents=True)
    (folder / "alpha" / name).write_bytes(content)
    arguments = {
        "train": [folder, "-o", own_model, "--window", 512, *QUICK],
        "embed": [own_model, folder, "-o", output],
    }.get(command, [own_model, folder])
    result = run(command, *arguments)
    assert result.refused(name)
    assert re.search(cause, result.err.replace(str(folder / "alpha" / name), "")), result.err
    assert own_model.read_bytes() == before
    assert not output.exists()


def test_no_labels_and_too_few_bursts(run, data, model, tmp_path):
    bare, output = data / "train/alpha/bursts.npy", ["-o", tmp_path / "m", *QUICK]
    assert run("train", bare, *output).refused(bare, "label")
    assert run("evaluate", model, bare).refused(bare, "label")
    assert run("train", data / "train", "--shots", 61, *output).refused("alpha", "60", "shots")


@pytest.mark.parametrize("command", ["identify", "evaluate", "enroll"])
def test_a_damaged_model(run, own_model, data, command):
    own_model.write_bytes(own_model.read_bytes()[:-9])
    assert run(command, own_model, data / "test").refused(own_model, "damaged")


@pytest.mark.parametrize(
    "option",
    [
        "--shots=0",
        "--false-reject=5",
        "--false-reject=nan",
        "--seed=-1",
        "--window=0",
        "--epochs=-1",
        "--sample-rate=0",
        "--sample-rate=2,4M",
        "--bandwidth=-1",
        "--offset=inf",
        "--part=9:3",
        "--part=preamble",
        "--set=novalue",
        "--shots=many",
    ],
)
def test_a_bad_option(run, data, tmp_path, option):
    result = run("train", data / "train", "-o", tmp_path / "m", *QUICK, option)
    assert result.refused(option.partition("=")[0])


def test_an_output_is_checked_before_any_work(run, data, model, tmp_path, monkeypatch):
    monkeypatch.setattr("emitprint.api.inputs.open_recordings", None)
    inside, link = data / "train/alpha/bursts.npy", tmp_path / "link"
    link.symlink_to(inside)
    for output, cause in [
        (tmp_path, "is a folder"),
        (inside / "below", "cannot be written"),
        (inside, "also an input"),
        (link, "also an input"),
    ]:
        assert run("train", data / "train", "-o", output).refused(output, cause)
        assert run("pretrain", data / "train", "-o", output).refused(output, cause)
        assert run("embed", model, data / "train", "-o", output).refused(output, cause)
        assert run("evaluate", model, data / "train", "--report", output).refused(output, cause)
        assert run("identify", model, data / "train", "--csv", output).refused(output, cause)
    assert run("embed", model, data / "train", "-o", model).refused(model, "also an input")


def test_a_full_disk_behind_stdout_is_one_line(run, model, data, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("emitprint.cli.output.print_text", full)
    result = run("identify", model, data / "test")
    assert (result.status, result.err) == (1, "error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_a_function_of_its_name(run, command):
    result = run(command, "--help")
    assert result.status == 0
    assert f"emitprint {command}" in result.out
    assert getattr(emitprint, command.replace("-", "_")).__doc__


def test_type_checkers_see_every_export():
    source = emitprint.__loader__.get_source("emitprint")
    declared = re.findall(r"from emitprint\.(\S+) import (\w+) as \2", source)
    assert {name: module for module, name in declared} == emitprint._EXPORTS
