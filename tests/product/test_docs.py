"""The tutorial's commands run, and the reference describes what exists."""

import csv
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import emitprint
from emitprint.cli import COMMANDS

DOCS = Path(__file__).parents[2] / "docs"


def test_the_tutorial(run, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    printed = {}
    text = (DOCS / "tutorial.md").read_text(encoding="utf-8")
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.S):
        if language == "python":
            exec(block, {})
            printed["python"] = capsys.readouterr().out
            continue
        for line in block.splitlines():
            program, *arguments = shlex.split(line)
            if program == "emitprint":
                result = run(*arguments)
                assert result.status == 0, f"{line}\n{result.err}"
                printed.setdefault(arguments[0], result.out)
            else:
                line = line.replace("emitprint", shlex.join([sys.executable, "-m", "emitprint"]))
                printed[program] = subprocess.check_output(line, shell=True, text=True)

    verdicts = [row.split()[3] for row in printed["identify"].splitlines()[1:]]
    assert verdicts == ["door", "gate", "-"]
    with Path("verdicts.csv").open(encoding="utf-8-sig") as table:
        assert len(list(csv.DictReader(table))) >= 75
    live = [json.loads(line)["emitter"] for line in printed["cat"].splitlines()]
    assert live.count("gate") >= 20
    assert printed["python"].count("door") >= 20
    assert emitprint.Model.load("home.model").emitters == ("door", "gate", "shed")
    assert re.search(r"found +door: \d+, gate: \d+\n", printed["adapt"])
    assert len(emitprint.Model.load("found.model").emitters) == 3
    assert "spectrum" in printed["study"]
    assert all(Path(name).exists() for name in ["captures.png", "home.html", "marked/door"])


def test_the_reference_names_each_command_and_no_option_that_it_lacks(run):
    text = (DOCS / "reference.md").read_text(encoding="utf-8")
    sections = dict(re.findall(r"^### (\S+)\n(.*?)(?=^##)", text, re.S | re.M))
    for command in COMMANDS:
        listed = re.findall(r"^\| `(--[a-z0-9-]+)", sections[command], re.M)
        assert set(listed) <= set(re.findall(r"--[a-z0-9-]+", run(command, "--help").out))


def test_every_link_leads_to_a_page_and_a_heading():
    for page in [DOCS.parent / "README.md", *DOCS.glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
                slugs = {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
                assert anchor in slugs, (page.name, name, anchor)
