"""The default method. docs/default-method.md explains each part."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery import Gallery
from emitprint.gallery.building import build, calibrated, cross_validated
from emitprint.gallery.examples import Examples, numbered, split_modes
from emitprint.gallery.screen import Screen
from emitprint.model.embedder import Embedder
from emitprint.model.levels import NOISE_LEVELS_DB, embed_set, noise_levels
from emitprint.model.statistical import StatisticsEmbedder
from emitprint.options import TrainOptions
from emitprint.statistics.waveform import Waveform
from emitprint.training.plain_gallery import file_numbers
from emitprint.training.recipe.pool import Adoption, adopt
from emitprint.training.recipe.survey import Survey

PARTS = ("pool", "conditions", "flaws", "site", "content", "noise", "waveform")
"""What an ablation can leave out."""

_POOL_BURSTS, _POOL_SAMPLES = 20_000, 400_000_000
_WAVEFORM_BURSTS = 600
_CLEAR, _DOUBTFUL = 0.95, 0.7

_log = logging.getLogger(__name__)


def learn(labeled: BurstSet, pool: BurstSet, options: TrainOptions) -> tuple[Embedder, Gallery]:
    """The embedder and calibrated gallery for these bursts."""
    without, seed = _left_out(options.settings), options.seed
    names, labels = numbered(labeled.emitters)
    pool = sample(pool[:0] if "pool" in without else pool, seed, len(names))
    bursts, labels = labeled + pool, np.concatenate([labels, np.full(len(pool), -1)])
    survey, files = Survey.of(bursts, seed), file_numbers(bursts)
    adoption = adopt(survey, labels, files)
    embedder = survey.embedder
    if isinstance(embedder, StatisticsEmbedder) and not {"noise", "waveform"} & set(without):
        waveform = _waveform(
            bursts, np.where(adoption.groups < len(names), adoption.groups, -1), seed
        )
        embedder = replace(embedder, waveform=waveform)
        # The waveform reads the message too, so it serves at every level only where it must.
        if waveform and max(waveform.share, adoption.accuracy) < _CLEAR:
            coherent = Survey(embedder, bursts, embed_set(embedder, bursts).features, seed)
            if (second := adopt(coherent, labels, files)).accuracy > adoption.accuracy:
                survey, adoption = coherent, second
    if (adoption.groups < 0).any():
        _log.info("The unlabeled bursts made held-out shots harder to name, so they are not used.")
    if adoption.accuracy < _DOUBTFUL:
        _log.warning(
            "Only %.0f%% of held-out labeled bursts were named rightly, so this model will often "
            "be wrong. Check the labels, or record more, longer or cleaner bursts.",
            100 * adoption.accuracy,
        )
    levels = 1 if "noise" in without else 1 + len(NOISE_LEVELS_DB)
    return embedder, gallery_of(
        names, embedder, survey, adoption, files, levels, options.false_reject, without
    )


def sample(pool: BurstSet, seed: int, emitters: int = 0) -> BurstSet:
    """As much of a pool as is worth the time, in its own order."""
    if not pool:
        return pool
    count = min(_POOL_BURSTS, _POOL_SAMPLES // pool.lengths.mean())
    chosen = np.random.default_rng(seed).permutation(len(pool))[: max(int(count), 20 * emitters)]
    return pool.select(np.sort(chosen))


def gallery_of(
    names: Sequence[str],
    embedder: Embedder,
    survey: Survey,
    adoption: Adoption,
    files: Ints,
    level_count: int,
    false_reject: float,
    without: Collection[str] = (),
    known_change: Floats | float = 0.0,
) -> Gallery:
    """A calibrated gallery of the groups that have names. `embedder` extends the survey's own."""
    groups, _, rehearsal = adoption
    member = (groups >= 0) & (groups < len(names))
    bursts, x = survey.bursts.select(member), survey.x[member]
    if embedder is not survey.embedder and getattr(embedder, "waveform", None):
        x = embed_set(embedder, bursts).features.astype(float)
    labels = groups[member]
    clean = Examples.plain(x, labels)._replace(modes=split_modes(labels, survey.kinds[member]))
    levels = noise_levels(embedder, bursts, clean, level_count, survey.seed)
    nuisances = survey.nuisances(groups, levels, without)
    nuisances = replace(nuisances, tolerated=nuisances.tolerated + known_change)
    width = survey.x.shape[1]
    sway = survey.probe.content(groups) + survey.probe.channels["mild"]
    screen = Screen.fit([level.x[:, :width] for level in levels], survey.probe.faults(), sway)
    gallery = build(names, levels, nuisances, false_reject, screen)
    gallery = cross_validated(gallery, levels, files[member], nuisances)
    if rehearsal is None:
        return gallery
    scores = rehearsal.compare(survey.x, nuisances).scores.max(1) + np.log(gallery.exact[0].limit)
    return calibrated(gallery, [scores], [np.arange(len(scores))], np.full(len(scores), -1))


def _waveform(bursts: BurstSet, labels: Ints, seed: int) -> Waveform | None:
    """From a sample of the bursts, those with labels first."""
    order = np.random.default_rng(seed).permutation(len(bursts))
    chosen = order[np.argsort(labels[order] < 0, kind="stable")][:_WAVEFORM_BURSTS]
    return Waveform.learn(
        [bursts[i].samples[: Waveform.LONGEST].copy() for i in chosen], labels[chosen]
    )


def _left_out(settings: Mapping[str, Any]) -> set[str]:
    """The parts named by `--set without=a,b`, which is the only setting."""
    parts = {part.strip() for part in str(settings.get("without", "")).split(",")} - {""}
    if unknown := sorted(settings.keys() - {"without"}) or sorted(parts - set(PARTS)):
        raise InputError(
            f"--set: the default method does not know {unknown[0]!r}. Its one setting, for "
            f"ablations, is without=PART[,PART] with any of {', '.join(PARTS)}."
        )
    return parts
