"""A gallery for an embedder that was made some other way: a network, or the spectrum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emitprint.arrays import Ints
from emitprint.bursts import BurstSet
from emitprint.gallery import Gallery
from emitprint.gallery.building import build, calibrated, cross_validated
from emitprint.gallery.calibration import above_strangers
from emitprint.gallery.decisions import decide
from emitprint.gallery.examples import Examples, members_of, numbered
from emitprint.gallery.nuisances import Nuisances
from emitprint.gallery.screen import NOISE, Screen
from emitprint.model.embedder import Embedder
from emitprint.model.levels import add_noise, embed_all, embed_set

_FRESH_BURSTS, _NOISE_BURSTS, _NOISE_SAMPLES = 2000, 128, 1 << 15
_DROWNED_DB = -60.0
_NETWORK_SLACK = 0.01
_MAJORITY = 0.6


def plain_gallery(
    embedder: Embedder,
    labeled: BurstSet,
    names: Sequence[str],
    fresh: BurstSet | None,
    false_reject: float,
    seed: int,
) -> Gallery:
    """Shrinkage LDA on the labeled bursts' fingerprints.

    A network has memorised those, so its threshold comes from `fresh` bursts that it was given no
    labels for. Strangers among them that it cannot tell apart make the threshold more lenient.
    """
    rng = np.random.default_rng(seed)
    x, logits = embed_set(embedder, labeled)
    levels = [Examples.plain(x, numbered(labeled.emitters, names)[1])]
    variance = x.var(0, dtype=float) + 1e-3 * np.square(x).mean(dtype=float) / len(x)
    slack = np.eye(len(variance)) * (0 if logits is None else _NETWORK_SLACK * variance.mean())
    nuisances = Nuisances([np.diag(variance)], slack, np.zeros_like(slack))

    drowned = (
        add_noise(labeled[i].samples[:_NOISE_SAMPLES], _DROWNED_DB, rng)
        for i in rng.integers(len(labeled), size=_NOISE_BURSTS)
    )
    noise = embed_all(embedder, drowned, _NOISE_BURSTS, "Adding noise").features
    screen = Screen.fit([x], {NOISE: noise}, 0.1 * np.diag(variance) + slack)
    gallery = build(names, levels, nuisances, false_reject, screen)
    if logits is None:
        return cross_validated(gallery, levels, file_numbers(labeled), nuisances)
    if fresh:
        fresh = fresh.select(np.sort(rng.permutation(len(fresh))[:_FRESH_BURSTS]))
        trial = embed_set(embedder, fresh)
        sources, files = np.arange(len(fresh)), file_numbers(fresh)
    else:
        # Shifted and turned copies are the nearest thing to fresh bursts, but vouch for nothing.
        copies = (np.roll(b.samples, len(b.samples) // 5) * 1j for b in labeled)
        trial = embed_all(embedder, copies, len(labeled), "Calibrating")
        sources = files = np.full(len(labeled), -1)
    found = decide(replace(gallery, screen=None), *trial)
    own = above_strangers(found.scores, found.closest)
    gallery = replace(gallery, screen=screen.sparing(trial.features[own], false_reject / 10))
    scores = np.where(own, found.scores, np.nan)
    return calibrated(gallery, [scores], [sources], _files_of_one(files, found.closest))


def file_numbers(bursts: BurstSet) -> Ints:
    """A number for each burst's file, in order of appearance. The names go no further."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(burst.file, len(numbers)) for burst in bursts])


def _files_of_one(files: Ints, closest: Ints) -> Ints:
    """`files`, with -1 for those that seem to hold several emitters."""
    kept = files.copy()
    for members in members_of(files):
        if np.bincount(closest[members]).max() < _MAJORITY * len(members):
            kept[members] = -1
    return kept
