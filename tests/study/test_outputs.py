"""The tables, the findings and the page."""

import csv
import json
import statistics

import pytest

import emitprint
from emitprint.cli import main
from emitprint.evaluation.study.costs import Costs
from emitprint.evaluation.study.findings import findings
from emitprint.evaluation.study.protocol import Condition

HELD_OUT = Condition("held out")
NAME = "=<b>R&D_50%|$x$"
SPECTRUM_ONLY = 'shots = [4]\nrows = [{ name = "mine", method = "spectrum" }]'


def test_every_format_holds_the_cells_mean_and_deviation(radios, write_study, tmp_path, capsys):
    file = write_study(f"""
        shots = [2, 4]
        draws = 3
        snr_db = [-15, -10]
        rows = [{{ name = "{NAME}", method = "cvnn", finetune_epochs = 2 }}]
    """)
    out = tmp_path / "out"
    assert main(["study", str(file), str(radios), "-o", str(out), "--json"]) == 0
    saved = [json.loads(cell.read_text()) for cell in out.glob("cells/carrier-offset/*.json")]
    draws = [cell["scores"][1]["accuracy"] for cell in saved if cell["shots"] == 4]
    mean, deviation = statistics.mean(draws), statistics.stdev(draws)
    assert deviation > 0

    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    with (out / "results.csv").open(encoding="utf-8") as stream:
        written = list(csv.DictReader(stream))
    for records, name in ((printed, NAME), (written, f"'{NAME}")):
        keys = [[str(r[key]) for key in ("row", "shots", "snr_db", "metric")] for r in records]
        assert records[0]["row"] == name
        record = records[keys.index(["carrier offset", "4", "-10", "accuracy"])]
        figures = [float(record[key]) for key in ("mean", "deviation", "draws")]
        assert figures == pytest.approx([mean, deviation, 3])

    figure = f"{100 * mean:.1f} ± {100 * deviation:.1f}"
    for name, shown, row in (
        ("results.md", figure, r"| =\<b\>R\&D\_50%\|\$x\$ |"),
        ("results.tex", figure.replace("±", r"$\pm$"), r"R\&D\_50\%\textbar{}\$x\$ &"),
        ("report.html", figure, "<td>=&lt;b&gt;R&amp;D_50%|$x$</td>"),
    ):
        text = (out / name).read_text(encoding="utf-8")
        assert shown in text
        assert row in text
        assert "<b>" not in text
    for part in ["t-SNE", "Accuracy on held out at 4 shots", "How it was made", "(control)"]:
        assert part in text
    assert len(list((out / "plots").glob("mine-*.png"))) == 4


@pytest.mark.parametrize(
    ("cue", "guilty", "innocent"),
    [
        ({"spacing": 0.0, "loudness_db": 3.0}, "received power", "carrier offset"),
        ({"spacing": 0.1}, "carrier offset", "received power"),
    ],
)
def test_a_control_finds_its_own_cue_and_no_other(
    cue, guilty, innocent, make_radios, write_study, tmp_path, without_charts
):
    radios = make_radios(tmp_path / "radios", **cue)
    result = emitprint.study(write_study(SPECTRUM_ONLY), radios, output=tmp_path / "out")
    assert result.find(guilty, HELD_OUT, 4, "accuracy").mean == 1
    assert result.find(innocent, HELD_OUT, 4, "accuracy").mean < 0.5
    (said,) = findings(result)
    if guilty == "carrier offset":
        assert "Carrier offset alone scores 100.0%, which can explain the score of mine." in said
        assert "Received power" not in said
        assert result.find("random encoder", HELD_OUT, 4, "accuracy").mean > 0.9
    else:
        assert result.find("random encoder", HELD_OUT, 4, "accuracy").mean < 0.5


def test_separate_test_sets_are_columns(
    radios, make_radios, write_study, tmp_path, capsys, without_charts
):
    later = make_radios(tmp_path / "x", seed=1, bursts=3).rename(tmp_path / "x" / "later.csv")
    alike = make_radios(tmp_path / "y", seed=2, bursts=3, spacing=0).with_name("bursts.csv")
    command = ["study", write_study(SPECTRUM_ONLY), radios, "--test", later, "--test", alike]
    assert (
        main([*map(str, command), "--shots", "1", "--shots", "1", "-o", str(tmp_path / "o")]) == 0
    )
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["Method", "later", "bursts"] in lines
    assert ["carrier", "offset", "(control)", "100.0", "±", "0.0", "25.0", "±", "0.0"] in lines


def test_multiply_adds_match_a_count_from_the_layout(radios, write_study, tmp_path):
    file = write_study('rows = [{ method = "scratch", network = "vgg" }]\nfinetune_epochs = 0')
    protocol = emitprint.study(file, radios, output=tmp_path, dry_run=True).protocol
    lengths = [144] + [72] * 2 + [36] * 3 + [18] * 3 + [9] * 3
    expected = 2 * 64 * 3 * 144 + 64 * 64 * 3 * sum(lengths) + 64 * 4 * 480
    assert Costs(protocol, "cpu").of(protocol.study.rows[0]).multiply_adds == expected
