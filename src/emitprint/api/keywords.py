"""The keyword arguments that several functions share. Each is also a command-line option."""

import math
from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral
from typing import Any, TypedDict

from emitprint.bursts.burst import Framing
from emitprint.errors import InputError
from emitprint.options import TrainOptions
from emitprint.recordings.recording import ReadOptions


class ReadKeywords(TypedDict, total=False):
    """What a file does not say, or says wrongly."""

    datatype: str | None
    sample_rate: float | None
    center_frequency: float | None
    variable: str | None
    channel: int | None


class FrameKeywords(ReadKeywords, total=False):
    """Also which band, and which part of each burst, to use."""

    offset_hz: float
    bandwidth_hz: float | None
    part: tuple[int, int] | None


class LearnKeywords(FrameKeywords, total=False):
    """Also how to learn. None means the method's own default."""

    window: int | None
    seed: int
    device: str
    network: str | None
    epochs: int | None
    finetune_epochs: int | None
    settings: Mapping[str, Any]


_LEAST_WHOLE = {"channel": 0, "window": 1, "seed": 0, "epochs": 0, "finetune_epochs": 0, "shots": 1}


def flag(keyword: str) -> str:
    """The command-line option for a keyword, by which messages name it."""
    return "--" + keyword.removesuffix("_hz").replace("_", "-")


def check_keywords(keywords: Mapping[str, Any], allowed: type) -> None:
    """Refuse a misspelt keyword as a plain signature would, and a value that cannot be meant."""
    for name in keywords:
        if name not in allowed.__annotations__:
            raise TypeError(f"unexpected keyword argument {name!r}")
    check_values(**keywords)


def check_values(**values: Any) -> None:
    """Refuse a value outside the range of its keyword."""
    for name, value in values.items():
        if value is not None and (wanted := _unmet(name, value)):
            raise InputError(f"{flag(name)} is {value}, but must be {wanted}.")


def _unmet(name: str, value: Any) -> str | None:
    if name in _LEAST_WHOLE and not (
        isinstance(value, Integral) and _LEAST_WHOLE[name] <= int(value) < 2**32
    ):
        return f"a whole number from {_LEAST_WHOLE[name]} to {2**32 - 1}"
    if name in ("sample_rate", "bandwidth_hz") and not 0 < value < math.inf:
        return "a positive number of hertz, such as 2e6"
    if name in ("center_frequency", "offset_hz") and not math.isfinite(value):
        return "a number of hertz, such as 868.1e6"
    if name == "part" and not 0 <= value[0] < value[1]:
        return "START:STOP in samples, with START before STOP"
    if name == "false_reject" and not 0 < value < 1:
        return "a share between 0 and 1, such as 0.05 for 5%"
    if name == "per" and value not in ("burst", "file"):
        return "burst or file"
    return None


def read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """The keywords that concern reading."""
    return ReadOptions(**{f.name: keywords.get(f.name) for f in fields(ReadOptions)})


def framing(keywords: Mapping[str, Any]) -> Framing:
    """The keywords that concern cutting. The rate and frequency are left to come from the data."""
    return Framing(**framing_choices(keywords))


def framing_choices(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `Framing` that the caller chose."""
    return _given(keywords, ["window", "offset_hz", "bandwidth_hz", "part"])


def train_options(keywords: Mapping[str, Any], **others: Any) -> TrainOptions:
    """The keywords that concern learning, with `others` (the method, the checkpoint) added."""
    return TrainOptions(**_given({**keywords, **others}, [f.name for f in fields(TrainOptions)]))


def _given(keywords: Mapping[str, Any], names: list[str]) -> dict[str, Any]:
    return {name: keywords[name] for name in names if keywords.get(name) is not None}
