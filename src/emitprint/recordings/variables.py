"""Choosing the samples and their labels among the named arrays of one file."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

from emitprint.errors import InputError
from emitprint.recordings.array_layout import Variable, array_recording, find_axes
from emitprint.recordings.recording import ReadOptions, Recording

LABEL_NAMES = ("emitter", "emitters", "label", "labels", "y")
_SAMPLE_WORD = re.compile(r"(?<![^_-])(x|data|iq|samples|signals|bursts)(?![^_-])", re.IGNORECASE)
_COLUMNS = ("day", "receiver", "distance", "run")
_RATES = ("sample_rate", "samplerate", "samp_rate", "sampling_rate", "fs")
_FREQUENCIES = ("center_frequency", "centre_frequency", "center_freq", "fc")


def label_names(name: str) -> list[tuple[str, str, str]]:
    """The names that the labels of `name` may have, as (before, word, after).

    X_train has Y_train, train_data has train_labels, and bursts has bursts_labels.
    """
    places = [(name + "_", "")]
    if word := _SAMPLE_WORD.search(name):
        places.insert(0, (name[: word.start()], name[word.end() :]))
    return [(before, label, after) for before, after in places for label in LABEL_NAMES]


def choose_samples(file: str, variables: Mapping[str, Variable], options: ReadOptions) -> str:
    """The variable that the user named, or else the only complex one, or the only I and Q one."""
    listing = ", ".join(f"{name} {item.shape}" for name, item in list(variables.items())[:20])
    if options.variable is not None:
        name = options.variable.lstrip("/")
        if name not in variables:
            raise InputError(f"{file}: has no variable {name!r}. Choose from: {listing}.")
        return name
    usable = [name for name, item in variables.items() if item.size > 2 and find_axes(item)]
    found = [name for name in usable if variables[name].dtype.kind == "c"] or [
        name for name in usable if _leaf(name).split("_")[0] not in LABEL_NAMES
    ]
    if len(found) > 1:
        raise InputError(
            f"{file}: several variables hold samples: {', '.join(found[:20])}. Choose one with "
            "--variable."
        )
    if not found:
        raise InputError(
            f"{file}: no variable holds IQ samples; it has {listing or 'no arrays'}. Save them as "
            "complex numbers, or with I and Q along an axis of length 2."
        )
    return found[0]


def find_facts(file: str, variables: Mapping[str, Variable], name: str) -> dict[str, Variable]:
    """The labels and columns that lie beside the variable `name`."""
    beside = _beside(variables, name)
    facts = {column: beside[column] for column in _COLUMNS if column in beside}
    for names in (map("".join, label_names(_leaf(name))), LABEL_NAMES):
        found = [key for key in names if key in beside and beside[key].dtype.kind != "c"]
        if len(found) > 1 and not found[0].startswith("emitter"):
            raise InputError(
                f"{file}: both {found[0]} and {found[1]} could be the labels. Name the right one "
                "`emitter`."
            )
        if found:
            return facts | {"emitter": beside[found[0]]}
    return facts


def variable_recording(file: str, variables: Mapping[str, Variable], name: str) -> Recording:
    """The recording in the variable `name`, with the labels, rate and frequency beside it."""
    beside = _beside(variables, name)
    return replace(
        array_recording(file, variables[name], find_facts(file, variables, name)),
        sample_rate=_positive(beside, _RATES),
        center_frequency=_positive(beside, _FREQUENCIES),
    )


def _leaf(name: str) -> str:
    return name.rpartition("/")[2].lower()


def _beside(variables: Mapping[str, Variable], name: str) -> dict[str, Variable]:
    """The others of the same group, its own attributes, and the file's rate and frequency."""
    groups = (name.rpartition("/")[0], name)
    facts = {key: item for key, item in variables.items() if key in _RATES + _FREQUENCIES}
    return facts | {
        _leaf(other): item
        for other, item in variables.items()
        if other != name and other.rpartition("/")[0] in groups
    }


def _positive(beside: Mapping[str, Variable], names: tuple[str, ...]) -> float | None:
    for name in names:
        item = beside.get(name)
        if item is not None and item.size == 1 and item.dtype.kind in "fiu":
            value = float(item.load().item())
            return value if 0 < value < math.inf else None
    return None
