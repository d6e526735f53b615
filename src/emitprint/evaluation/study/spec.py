"""What a study compares, on which splits, as its TOML file says."""

import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emitprint.errors import InputError
from emitprint.simulation.kinds import KINDS

SHIPPED = Path(__file__).with_name("shipped")
METRICS = {
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "macro_recall": "Macro recall",
    "auroc": "AUROC",
    "eer": "Equal error rate",
    "accept_rate": "Enrolled accepted",
    "reject_rate": "Strangers rejected",
}
MAX_DRAWS = 1000


@dataclass(frozen=True)
class Row:
    """One line of a comparison. None means the study's choice, or else the method's own."""

    name: str
    method: str
    network: str | None = None
    epochs: int | None = None
    finetune_epochs: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    pool_share: float = 1.0
    pool_of: str = "all"
    window_share: float = 1.0


@dataclass(frozen=True)
class Data:
    """Which bursts train and which test. docs/studies.md explains each key."""

    test_share: float = 0.3
    across: str | None = None
    strangers: float = 0.0
    unseen: float = 0.0
    where: Mapping[str, Any] = field(default_factory=dict)
    cut: int | None = None
    bursts: list[int] | None = None
    snr_db: float | None = None
    simulate: str = "wifi"
    simulated_window: int | None = None


@dataclass(frozen=True)
class Published:
    """A paper's own figures: for each row's name, a mean and deviation in percent by `shots`."""

    source: str
    shots: list[int]
    accuracy: Mapping[str, list[list[float]]]


@dataclass(frozen=True)
class Study:
    """Every row is trained at each number of shots in each draw, and put to every test."""

    title: str
    rows: list[Row]
    question: str = ""
    shots: list[int] = field(default_factory=lambda: [10])
    draws: int = 3
    epochs: int | None = None
    finetune_epochs: int | None = None
    snr_db: list[float] = field(default_factory=list)
    metrics: list[str] = field(default_factory=lambda: ["accuracy"])
    costs: bool = False
    data: Data = field(default_factory=Data)
    published: Published | None = None


Test = Callable[[Any], bool]
Rules = Mapping[str, tuple[str, Test]]


def _number(low: float, high: float) -> Test:
    return lambda value: type(value) in (int, float) and low <= value <= high


def _whole(low: int, high: int = 10**9) -> Test:
    return lambda value: type(value) is int and low <= value <= high


def _list_of(test: Test, length: int | None = None) -> Test:
    return lambda value: (
        (isinstance(value, list) and 0 < len(value) == (length or len(value)))
        and all(map(test, value))
    )


_TEXT = ("text in quotes", lambda value: isinstance(value, str) and bool(value.strip()))
_TABLE = ("a table", lambda value: isinstance(value, dict))
_EPOCHS = ("a whole number, 0 or more", _whole(0))
_SHOTS = ("a list of whole numbers, such as [10, 25]", _list_of(_whole(1)))
_SHARE = ("a number from 0.01 to 1", _number(0.01, 1))
_PART = ("a number from 0.01 to 0.99", _number(0.01, 0.99))
_SAMPLES = ("a whole number of samples, 128 or more", _whole(128))
_DECIBELS = _number(-100, 200)
_ROW: Rules = {
    "name": _TEXT,
    "method": _TEXT,
    "network": _TEXT,
    "epochs": _EPOCHS,
    "finetune_epochs": _EPOCHS,
    "settings": _TABLE,
    "pool_share": _SHARE,
    "pool_of": ('"all", "enrolled" or "others"', lambda v: v in ("all", "enrolled", "others")),
    "window_share": _SHARE,
}
_DATA: Rules = {
    "test_share": _PART,
    "across": _TEXT,
    "strangers": _PART,
    "unseen": _PART,
    "where": _TABLE,
    "cut": _SAMPLES,
    "bursts": ("two whole numbers, [to train, to test]", _list_of(_whole(1), 2)),
    "snr_db": ("a number of decibels", _DECIBELS),
    "simulate": (f"one of {', '.join(KINDS)}", lambda value: value in list(KINDS)),
    "simulated_window": _SAMPLES,
}
_STUDY: Rules = {
    "title": _TEXT,
    "question": _TEXT,
    "rows": ("a list of tables, each with a `method`", _list_of(_TABLE[1])),
    "shots": _SHOTS,
    "draws": (f"a whole number from 1 to {MAX_DRAWS}", _whole(1, MAX_DRAWS)),
    "epochs": _EPOCHS,
    "finetune_epochs": _EPOCHS,
    "snr_db": ("a list of decibels, such as [0, 10]", _list_of(_DECIBELS)),
    "metrics": (f"a list from {', '.join(METRICS)}", _list_of(lambda v: v in list(METRICS))),
    "costs": ("true or false", lambda value: isinstance(value, bool)),
    "data": _TABLE,
    "published": _TABLE,
}


def shipped_names() -> list[str]:
    """The studies that come with the package."""
    return sorted(file.stem for file in SHIPPED.glob("*.toml"))


def study_file(name: str | os.PathLike[str]) -> Path:
    """The file of the shipped study called `name`, or else the user's own."""
    if (shipped := str(name).lower().replace("_", "-")) in shipped_names():
        return SHIPPED / f"{shipped}.toml"
    if not Path(name).is_file():
        raise InputError(
            f"{name}: is neither a study file nor a shipped study. Give a .toml file, or one of "
            f"{', '.join(shipped_names())}."
        )
    return Path(name)


def load_study(file: Path) -> Study:
    """Read a study, refusing any key or value that it could not mean."""
    try:
        content = tomllib.loads(file.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(f"{file}: cannot be read as TOML ({error}). Fix the file.") from error
    _check(content, _STUDY, f"{file}:", "rows")
    rows = [_row(row, file, number) for number, row in enumerate(content["rows"], 1)]
    data = Data(**_check(content.get("data", {}), _DATA, f"{file}: in [data],"))
    if "published" in content:
        content["published"] = _published(content["published"], file)
    if not data.unseen and any(row.pool_of != "all" for row in rows):
        raise InputError(f"{file}: `pool_of` needs `unseen` in [data]. Add one, or drop the other.")
    return Study(**{"title": file.stem, **content, "rows": rows, "data": data})


def _check(table: dict[str, Any], rules: Rules, place: str, *required: str) -> dict[str, Any]:
    for key, value in table.items():
        if key not in rules:
            raise InputError(f"{place} `{key}` is unknown. Use one of {', '.join(rules)}.")
        if not rules[key][1](value):
            raise InputError(f"{place} `{key}` is {value!r}, but must be {rules[key][0]}.")
    for key in required:
        if key not in table:
            raise InputError(f"{place} `{key}` is missing. It must be {rules[key][0]}.")
    return table


def _row(table: dict[str, Any], file: Path, number: int) -> Row:
    _check(table, _ROW, f"{file}: in row {number},", "method")
    # A study names its own methods and networks relative to itself, as a manifest names files.
    own = {
        key: str(file.parent / table[key])
        for key in ("method", "network")
        if ".py:" in table.get(key, "")
    }
    return Row(**{"name": row_name(table["method"]), **table, **own})


def row_name(method: str) -> str:
    """What to call a row that has no name: its method, less any file."""
    return method.rpartition(":")[2]


def _published(table: dict[str, Any], file: Path) -> Published:
    pairs = _list_of(_list_of(_number(0, 100), 2))
    rules: Rules = {
        "source": _TEXT,
        "shots": _SHOTS,
        "accuracy": (
            "a table that gives a row's name one [mean, deviation] for each number of shots",
            lambda value: isinstance(value, dict) and all(map(pairs, value.values())),
        ),
    }
    published = Published(**_check(table, rules, f"{file}: in [published],", *rules))
    if any(len(figures) != len(published.shots) for figures in published.accuracy.values()):
        raise InputError(f"{file}: in [published], `accuracy` must be {rules['accuracy'][0]}.")
    return published
