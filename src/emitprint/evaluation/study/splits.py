"""Dividing bursts into those that train and those that test, by recording or by burst."""

import math
import os
from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import TypeVar

import numpy as np

from emitprint.arrays import Flags
from emitprint.bursts import Burst, BurstSet
from emitprint.errors import InputError
from emitprint.recordings.filenames import natural_key

K = TypeVar("K", bound=Hashable)


def groups(keys: Iterable[K]) -> dict[K, list[int]]:
    """The positions of each key."""
    found = defaultdict(list)
    for index, key in enumerate(keys):
        found[key].append(index)
    return dict(found)


def recording_of(burst: Burst) -> tuple[str | None, ...]:
    """What tells recordings apart. One file of a research set may hold many days and receivers."""
    return burst.file, burst.columns.get("day"), burst.columns.get("receiver")


def hold_out(bursts: BurstSet, share: float, seed: int) -> tuple[BurstSet, BurstSet]:
    """Set `share` of each emitter's recordings aside. A lone recording gives its last bursts."""
    origins = list(map(recording_of, bursts))
    generator, test = np.random.default_rng(seed), np.zeros(len(bursts), bool)
    for _, own in sorted(groups(map(str, bursts.emitters)).items()):
        recordings = list(groups(origins[index] for index in own).values())
        if len(recordings) == 1:
            test[own[len(own) - part_of(len(own), share) :]] = True
            continue
        for chosen in generator.permutation(len(recordings))[: part_of(len(recordings), share)]:
            test[[own[place] for place in recordings[chosen]]] = True
    return bursts.select(~test), bursts.select(test)


def part_of(count: int, share: float) -> int:
    """`share` of `count`, but at least one, and never all."""
    return min(max(round(count * share), 1), count - 1)


def first_and_next(bursts: BurstSet, train: int, test: int) -> tuple[BurstSet, BurstSet]:
    """Each emitter's first `train` bursts and its next `test`, or fewer in that proportion."""
    first, following = [], []
    for own in groups(bursts.emitters).values():
        own = own[: train + test]
        edge = math.ceil(len(own) * train / (train + test))
        first += own[:edge]
        following += own[edge:]
    return bursts.select(first), bursts.select(following)


def by_column(bursts: BurstSet, column: str) -> dict[str, BurstSet]:
    """The bursts of each day or receiver, in natural order: day 2 comes before day 10."""
    values = groups(burst.columns.get(column.lower(), "") for burst in bursts)
    if "" in values or len(values) < 2:
        file = bursts[values.get("", [0])[0]].file
        cause = f"has no {column}" if "" in values else f"has the same {column} as all the others"
        raise InputError(
            f"{file}: {cause}, and this study trains on one {column} to test on another. Give a "
            f"manifest with a `{column}` column, or give the other {column} with --test."
        )
    return {value: bursts.select(values[value]) for value in sorted(values, key=natural_key)}


def leaks(test: BurstSet, train: BurstSet) -> Flags:
    """Which bursts of `test` are copies of one in `train`, or share samples of a file with one."""
    places = [(burst.file, burst.start, burst.length) for burst in train + test]
    real = {file: os.path.realpath(file) for file in {place[0] for place in places}}
    spans = np.array([(start, start + length) for _, start, length in places]).reshape(-1, 2)
    leaked = np.isin(test.digests, train.digests)
    for file, indices in groups(real[place[0]] for place in places).items():
        own = np.array(indices)
        trained, tested = spans[own[own < len(train)]], own[own >= len(train)]
        # Arrays in memory all have one name. An archive's member is named `archive#member`.
        if len(trained) and len(tested) and ("#" in file or Path(file).is_file()):
            begun = np.searchsorted(np.sort(trained[:, 0]), spans[tested, 1])
            ended = np.searchsorted(np.sort(trained[:, 1]), spans[tested, 0], "right")
            leaked[tested - len(train)] |= begun > ended
    return leaked
