"""The examples of docs/extending.md, run as they are written."""

import re
import shlex
from pathlib import Path

import emitprint
from emitprint.cli import main

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")


def test_examples(make_radios, tmp_path, monkeypatch, capsys, without_charts):
    monkeypatch.chdir(tmp_path)
    make_radios(tmp_path / "radios", bursts=4).unlink()
    files = re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL)
    for name, code in files:
        Path(name).write_text(code)
    commands = re.findall(r"^emitprint (.*)$", PAGE, re.MULTILINE)
    assert (len(files), len(commands)) == (2, 3)
    for command in commands:
        brief = " --shots 2 --draws 1" if command.startswith("study") else ""
        assert main(shlex.split(f"{command} --epochs 2 --finetune-epochs 2{brief}")) == 0
    assert re.search(r"^GuessTheShift +\d", capsys.readouterr().out, re.MULTILINE)
    for name, _ in files:
        Path(name).unlink()
    for model in ("mine.model", "two.model"):
        assert len(emitprint.identify(model, "radios")) == 16
