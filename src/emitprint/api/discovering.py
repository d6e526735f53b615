"""`discover`: group unlabeled bursts by emitter."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np

from emitprint.api.inputs import Sources, find_bursts, load_model
from emitprint.api.keywords import (
    FrameKeywords,
    check_keywords,
    check_values,
    flag,
    framing,
    framing_choices,
)
from emitprint.api.outputs import PathLike, check_output, check_picture
from emitprint.arrays import Flags, Ints
from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery.examples import members_of
from emitprint.model import Model
from emitprint.recordings.spreadsheet import manifest_name, write_csv

LEAST_GROUP = 5
TYPICAL = 10


@dataclass(frozen=True, slots=True)
class Sighting:
    """One line of `discover`."""

    file: str
    start: int
    length: int
    cluster: int | None
    """From 1, the largest group first; None for a burst in no group."""
    typical: bool
    """Whether it is one of its group's ten most typical bursts."""
    emitter: str | None = None
    """With a model, the enrolled emitter that it was accepted as."""


def discover(
    source: Sources,
    *,
    model: Model | PathLike | None = None,
    manifest: PathLike | None = None,
    plot: PathLike | None = None,
    seed: int = 0,
    **keywords: Unpack[FrameKeywords],
) -> list[Sighting]:
    """A group for each usable burst, in input order. Labels in `source` are ignored.

    With `model`, only its strangers are grouped. `manifest` is a CSV file to list each group's
    typical bursts in, to name and pass to `train` or `enroll`; `plot` a picture for the map.
    """
    check_keywords(keywords, FrameKeywords)
    check_values(seed=seed)
    check_output(manifest, source, model)
    check_picture(plot, source, model)
    if model is not None and (chosen := framing_choices(keywords)):
        raise InputError(f"The model says how bursts are cut. Leave {flag(min(chosen))} out.")
    model = None if model is None else load_model(model)
    bursts = find_bursts(source, framing(keywords) if model is None else model.framing, keywords)

    from emitprint.training.recipe.grouping import group_bursts

    groups, points, oddness = group_bursts(bursts, seed)
    known = [None] * len(bursts) if model is None else [v.emitter for v in model.judge(bursts)]
    clusters = _numbers(groups, np.array([name is None for name in known]))
    typical = np.zeros(len(bursts), bool)
    for members in members_of(clusters):
        typical[members[np.argsort(oddness[members])[:TYPICAL]]] = clusters[members[0]] > 0
    count = int(clusters.max())
    titles = [f"group-{cluster:0{len(str(count))}}" for cluster in range(count + 1)]
    if manifest is not None:
        _write_manifest(manifest, bursts, clusters, typical, titles)
    if plot is not None:
        from emitprint.evaluation.report.charts import scatter_map

        names = [titles[c] if c else name for c, name in zip(clusters, known, strict=True)]
        scatter_map(points, names, "Bursts by group", unnamed="no group", seed=seed).save(plot)
    return [
        Sighting(burst.file, burst.start, burst.length, int(cluster) or None, bool(chosen), name)
        for burst, cluster, chosen, name in zip(bursts, clusters, typical, known, strict=True)
    ]


def _numbers(groups: Ints, strange: Flags) -> Ints:
    """Each burst's cluster by size from 1, or 0. A known emitter's few rejects form none."""
    sizes = np.bincount(groups, strange)
    sizes[(sizes < LEAST_GROUP) | (sizes < np.bincount(groups) / 2)] = 0
    ranks = 1 + np.argsort(np.argsort(-sizes, kind="stable"))
    return (ranks * (sizes > 0))[groups] * strange


def _write_manifest(
    path: PathLike, bursts: BurstSet, clusters: Ints, typical: Flags, titles: list[str]
) -> None:
    chosen = np.flatnonzero(typical)
    chosen = chosen[np.argsort(clusters[chosen], kind="stable")]
    rows = (
        (manifest_name(burst.file, path), burst.start, burst.length, titles[cluster])
        for burst, cluster in zip(bursts.select(chosen), clusters[chosen], strict=True)
    )
    write_csv(path, ["file", "start", "length", "emitter"], rows)
