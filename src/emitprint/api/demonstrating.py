"""`demo`: the whole product on a simulated fleet, leaving files to try other commands on."""

import logging
from dataclasses import dataclass
from pathlib import Path

from emitprint.api.evaluating import evaluate
from emitprint.api.identifying import identify
from emitprint.api.learning import train
from emitprint.api.outputs import PathLike, check_folder
from emitprint.errors import InputError
from emitprint.evaluation.assessment import Evaluation
from emitprint.evaluation.report.sections import write_evaluation
from emitprint.model.verdict import Verdict
from emitprint.recordings import Span, write_sigmf
from emitprint.simulation import Fleet

KIND = "wifi"
ENROLLED = 6
STRANGER = "stranger"
SHOTS, CAPTURES, CAPTURE_BURSTS, TEST_BURSTS = 10, 5, 20, 60
"""For each radio. Several unlabeled captures let the threshold for whole files be calibrated."""

_MARK = ".emitprint-demo"

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    """What the demo found, and where its files are."""

    evaluation: Evaluation
    verdicts: dict[str, Verdict]
    """On each radio's test recording, by the radio's true name."""
    model: Path
    report: Path
    test: Path


def demo(output: PathLike = "emitprint-demo", *, seed: int = 0) -> Demo:
    """Simulate radios of one model and a stranger, train, identify, and write a report."""
    folder = Path(output)
    _claim(folder)
    fleet = Fleet(KIND, ENROLLED + 1, seed)
    names = [*fleet.names[:ENROLLED], STRANGER]
    model, report, test = folder / "demo.model", folder / "report.html", folder / "test"

    _log.info("Simulating %d Wi-Fi radios of one model, and a stranger like them.", ENROLLED)
    for index, name in enumerate(names):
        if name != STRANGER:
            _record(fleet, index, SHOTS, 0, folder / "labeled" / name / "first", name)
        _record(fleet, index, TEST_BURSTS, 1, test / name / "later", name)
        for number in range(index * CAPTURES, (index + 1) * CAPTURES):
            capture = folder / "unlabeled" / f"capture-{number:02}"
            _record(fleet, index, CAPTURE_BURSTS, 2 + number, capture, None)

    _log.info(
        "Training on %d labeled bursts of each radio and %d unlabeled ones, the stranger's too.",
        *(SHOTS, CAPTURES * CAPTURE_BURSTS * len(names)),
    )
    trained = train(folder / "labeled", model, unlabeled=folder / "unlabeled", seed=seed)

    _log.info("Identifying fresh bursts, and writing the report.")
    verdicts = dict(
        zip(names, identify(trained, [test / n for n in names], per="file"), strict=True)
    )
    evaluation = evaluate(trained, test)
    subtitle = (
        f"Simulated Wi-Fi radios of one model: {ENROLLED} enrolled from {SHOTS} labeled bursts "
        "each, and one stranger. Tested on fresh bursts of the same day."
    )
    write_evaluation(report, trained, evaluation, "emitprint demo", subtitle)
    return Demo(evaluation, verdicts, model, report, test)


def _claim(folder: Path) -> None:
    """The demo replaces only its own files, so it keeps out of a folder that holds others."""
    check_folder(folder)
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARK).exists():
        raise InputError(f"{folder}: holds other files. Choose a new or empty folder with -o.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARK).touch()


def _record(fleet: Fleet, radio: int, bursts: int, draw: int, path: Path, name: str | None) -> None:
    """One radio's bursts as a SigMF recording, with an annotation for each."""
    rows = [row for batch in fleet.batches(radio, bursts, seed=draw) for row in batch]
    write_sigmf(
        path,
        rows,
        sample_rate=fleet.sample_rate,
        center_frequency=fleet.center_frequency,
        spans=[Span(index * len(row), len(row), name) for index, row in enumerate(rows)],
        description="Simulated by emitprint demo",
    )
