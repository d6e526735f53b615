"""What only a real process shows: pipes, signals and imports."""

import fcntl
import json
import os
import signal
import subprocess
import sys
import threading

import pytest

COMMAND = [sys.executable, "-m", "emitprint"]


@pytest.fixture
def live(model, tmp_path):
    """`identify -` on a pipe that stays open. A watchdog turns a hang into a failure."""
    arguments = ["identify", model, "-", "--datatype", "cf32", "--json", "--csv", "log.csv"]
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    # A shell starts background jobs with Ctrl-C ignored, and children inherit that.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(
        COMMAND + arguments, cwd=tmp_path, env=environment, bufsize=0, **pipes
    )
    signal.signal(signal.SIGINT, previous)
    watchdog = threading.Timer(120, process.kill)
    watchdog.start()
    with process:
        yield process
        process.kill()
    watchdog.cancel()


def send(process, capture, name):
    process.stdin.write(capture([name], gap=100_000)[0].tobytes())


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_verdicts_come_as_bursts_end_and_a_signal_ends_cleanly(live, capture, tmp_path, stop):
    for name in ["charlie", "alpha"]:
        send(live, capture, name)
        assert json.loads(live.stdout.readline())["closest"] == name
    if sys.platform == "linux":
        assert fcntl.fcntl(live.stdin, fcntl.F_GETPIPE_SZ) == 1 << 20
    live.send_signal(stop)
    assert (live.wait(), live.stderr.read()) == (130, b"")
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 3


def test_a_closed_pipe_ends_cleanly(live, capture):
    live.stdout.close()
    samples = capture(["alpha"], gap=100_000)[0].tobytes()
    with pytest.raises(BrokenPipeError):
        while True:
            live.stdin.write(samples)
    assert (live.wait(), live.stderr.read()) == (0, b"")


def imported_by(*commands):
    script = (
        "import json, sys; from emitprint.cli import main\n"
        "for command in json.loads(sys.argv[1]): assert main(command) == 0, command\n"
        "print(json.dumps(list(sys.modules)))"
    )
    listed = json.dumps(commands, default=str)
    done = subprocess.run([sys.executable, "-c", script, listed], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(json.loads(done.stdout.splitlines()[-1]))


def test_help_loads_nothing_heavy():
    assert not imported_by(["--help"], ["train", "--help"]) & {"numpy", "rich", "torch"}


def test_using_a_model_loads_no_heavy_library(own_model, data, tmp_path):
    modules = imported_by(
        ["identify", own_model, data / "test"],
        ["evaluate", own_model, data / "test"],
        ["embed", own_model, data / "test", "-o", tmp_path / "out.npz"],
        ["enroll", own_model, data / "test"],
    )
    assert not modules & {"torch", "sklearn", "matplotlib", "h5py"}
