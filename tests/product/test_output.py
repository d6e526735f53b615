"""Progress on stderr, and tables and JSON on stdout."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from emitprint import progress
from emitprint.cli.output import print_record, print_rows


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(progress, "_display", progress._Display())
    return clock


def work(clock, steps, seconds):
    for _ in progress.track(range(steps), "Working"):
        clock.now += seconds


def test_short_work_is_quiet(clock, capsys):
    work(clock, 100, 0.01)
    assert capsys.readouterr() == ("", "")


def test_a_log_gets_a_few_plain_lines_with_the_time_left(clock, capsys):
    work(clock, 60, 1)
    out, err = capsys.readouterr()
    assert out == ""
    assert err == "Working: 3%, 58 s left\nWorking: 37%, 38 s left\nWorking: 70%, 18 s left\n"


def test_a_terminal_gets_one_line_for_nested_work_and_is_left_clean(clock, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for _ in progress.track(range(2), "Study"):
        work(clock, 100, 3)
    err = capsys.readouterr().err
    assert "\rStudy: 50%, 8 min left | Working: 50%, 2 min left" in err
    assert "\n" not in err
    assert err.endswith(" \r")


def test_only_the_first_rank_speaks(clock, capsys, monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("RANK", "1")
    work(clock, 60, 1)
    print_record({"a": 1}, as_json=True)
    assert capsys.readouterr() == ("", "")


def test_json_is_strict(capsys):
    print_rows([{"a": np.float32("nan"), "b": [np.inf, np.int64(3)], "c": np.ones(1)}], True)
    assert json.loads(capsys.readouterr().out) == {"a": None, "b": [None, 3], "c": [1.0]}


def test_names_stay_text_in_a_table(capsys):
    print_rows([{"name": "[red]\x1b[2J\nZoë", "n": 5}, {"name": None, "n": np.float64(10)}], False)
    assert capsys.readouterr().out.splitlines() == [
        "name                n",
        "[red]\\x1b[2J\\nZoë   5",
        "-                  10",
    ]


def test_a_live_table_prints_a_row_before_it_asks_for_the_next(capsys):
    def rows():
        yield {"name": "first"}
        assert "first" in capsys.readouterr().out
        yield {"name": "second"}

    print_rows(rows(), False, live=True)
    assert "second" in capsys.readouterr().out
