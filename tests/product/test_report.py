import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

import emitprint
from emitprint.evaluation.report import charts

AWKWARD = {"alpha": "<script>x</script>", "bravo": r"$\frac{1$", "charlie": "_无线电 & {{7*7}}"}


class Page(HTMLParser):
    """A report's tags, its own text, and the text in each chart."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.charts = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if source := dict(attributes).get("src"):
            self.charts.append(texts(source))

    def handle_data(self, data):
        self.text.append(data)


def texts(data_uri):
    svg = base64.b64decode(data_uri.removeprefix("data:image/svg+xml;base64,"), validate=True)
    return [element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.filterwarnings("error")
def test_names_stay_text_in_a_page_that_needs_nothing_else(bursts, tmp_path):
    def labeled(names, count, seed):
        return [(bursts(key, count, seed), [name] * count) for key, name in names.items()]

    settings = dict(matplotlib.rcParams.copy())
    model = emitprint.train(labeled(AWKWARD, 20, 0), method="spectrum")
    emitprint.evaluate(model, labeled(AWKWARD | {"zulu": "z"}, 8, 1), report=tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert not page.tags & {"script", "link", "a", "iframe"}
    confusion, fingerprint_map, histogram, roc, snr, shots = page.charts[:6]
    for place in (page.text, confusion, fingerprint_map):
        assert set(AWKWARD.values()) <= set(place)
    assert confusion.count("8") == 3
    assert "strangers" in histogram and "Strangers accepted" in roc
    assert "SNR of the added noise (dB)" in snr and "Accuracy" in shots
    assert "100.0%" in page.text
    assert any("single recording" in text for text in page.text)
    assert dict(matplotlib.rcParams.copy()) == settings


@pytest.mark.parametrize("name", ["alpha", "zulu"])
@pytest.mark.parametrize("per", ["burst", "file"])
def test_a_single_burst_makes_a_report(model, bursts, tmp_path, name, per):
    emitprint.evaluate(model, (bursts(name, 1, 9), [name]), per=per, report=tmp_path / "r.html")
    assert ("Strangers rejected" in Page(tmp_path / "r.html").text) == (name == "zulu")


def test_a_large_confusion_matrix_thins_its_labels():
    names = [f"emitter-{index}" for index in range(150)]
    labels = texts(charts.confusion_matrix(np.eye(150, dtype=int), names, "").data_uri())
    assert sum(label in names for label in labels) == 2 * 75


def test_training_curves_are_drawn_for_what_has_a_history():
    curves = charts.training_curves({"pretrain_loss": [3.0, 2.0, 1.5], "once": [1.0]})
    assert [chart.caption for chart in curves] == ["Pretrain loss"]


def test_the_demo_names_its_radios_and_turns_the_stranger_away(run, tmp_path):
    (tmp_path / "mine.txt").touch()
    assert run("demo", "-o", tmp_path).refused("holds other files")

    result = run("demo", "-o", tmp_path / "demo", "--json")
    assert result.status == 0, result.err
    assert "warning" not in result.err
    summary = json.loads(result.out)
    assert summary["accuracy"] > 0.95 and summary["reject_rate"] > 0.9
    assert summary["left_out"] == 0
    assert len(Page(tmp_path / "demo/report.html").charts) >= 6
    lines = run("identify", summary["model"], tmp_path / "demo/test", "--per=file", "--json").lines
    assert [line["emitter"] for line in lines] == [*summary["emitters"], None]
