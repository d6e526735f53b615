"""From labeled and unlabeled bursts to a model, by any method."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery import Gallery
from emitprint.gallery.calibration import needed
from emitprint.gallery.examples import deal_folds, numbered
from emitprint.model import Model
from emitprint.model.embedder import Embedder, SpectrumEmbedder
from emitprint.model.keepsakes import Keepsakes
from emitprint.options import TrainOptions
from emitprint.training.plain_gallery import file_numbers, plain_gallery

if TYPE_CHECKING:
    from emitprint.model.encoder import Encoder

_HELD_OUT_FOLDS = 8

_log = logging.getLogger(__name__)


def draw_shots(labeled: BurstSet, shots: int, seed: int) -> tuple[BurstSet, BurstSet]:
    """`shots` bursts of each emitter, and the others. More shots extend the same draw."""
    if shots < 1:
        raise InputError(f"--shots is {shots}, but must be at least 1.")
    drawn: dict[str, list[int]] = {}
    for index in np.random.default_rng(seed).permutation(len(labeled)).tolist():
        if (name := labeled.emitters[index]) is not None:
            drawn.setdefault(name, []).append(index)
    chosen = np.zeros(len(labeled), bool)
    for name, indices in sorted(drawn.items()):
        if len(indices) < shots:
            raise InputError(
                f"{labeled[indices[0]].file}: emitter {name} has {len(indices)} usable bursts, "
                f"fewer than the {shots} shots asked for. Lower --shots, or record more."
            )
        chosen[indices[:shots]] = True
    return labeled.select(chosen), labeled.select(~chosen)


def fit(
    labeled: BurstSet,
    pool: BurstSet | None,
    options: TrainOptions,
    encoder: "Encoder | None" = None,
) -> Model:
    """Learn from labeled bursts and a pool of others, whose labels are never read."""
    labeled = distinct(labeled)
    pool = distinct(labeled if pool is None else labeled + pool)[len(labeled) :]
    names, seen = numbered(labeled.emitters)[0], (labeled + pool).digests
    history: dict[str, list[float]] = {}
    method = options.method
    embedder: Embedder = SpectrumEmbedder()
    if encoder is not None or method not in ("default", "spectrum"):
        method, embedder, gallery, history = _fit_network(labeled, pool, names, options, encoder)
        seen = seen if encoder is None else np.concatenate([seen, encoder.digests])
    elif method == "default":
        _refuse_network_options(replace(options, settings={}))

        from emitprint.training import recipe

        embedder, gallery = recipe.learn(labeled, pool, options)
    else:
        _refuse_network_options(options)
        gallery = plain_gallery(embedder, labeled, names, None, options.false_reject, options.seed)
    model = Model(
        labeled.framing,
        embedder,
        gallery,
        method,
        options.seed,
        history,
        np.unique(seen),
        Keepsakes.of(labeled),
        len(labeled),
        uses_head=embedder.kind == "network",
    )
    if warning := model.calibration_warning():
        _log.warning(warning)
    return model


def distinct(bursts: BurstSet) -> BurstSet:
    """Without later copies of a burst, which would pass for fresh ones in calibration."""
    first = bursts.digests == 0  # bursts made in memory need not have a digest
    first[np.unique(bursts.digests, return_index=True)[1]] = True
    return bursts.select(first)


def _fit_network(
    labeled: BurstSet,
    pool: BurstSet,
    names: Sequence[str],
    options: TrainOptions,
    encoder: "Encoder | None",
) -> tuple[str, Embedder, Gallery, dict[str, list[float]]]:
    from emitprint.methods import METHODS
    from emitprint.training.neural import finetune, pretrain
    from emitprint.training.setup import Setup

    method = Setup.of(options, encoder).method
    if encoder is None and method.pretrains:
        encoder = pretrain(labeled + pool, options)
    enough = needed(options.false_reject)
    if len(pool) < enough <= len(labeled) // _HELD_OUT_FOLDS:
        labels = numbered(labeled.emitters, names)[1]
        held = deal_folds(labels, file_numbers(labeled), _HELD_OUT_FOLDS) == 0
        _log.info("%d labeled bursts are set aside to calibrate rejection.", held.sum())
        labeled, pool = labeled.select(~held), pool + labeled.select(held)
    embedder, history = finetune(labeled, names, options, encoder, pool or None)
    gallery = plain_gallery(embedder, labeled, names, pool, options.false_reject, options.seed)
    return METHODS.label(method), embedder, gallery, history


def _refuse_network_options(options: TrainOptions) -> None:
    """A choice that would change nothing is a mistake. Epochs pass, so that one script fits all."""
    for option, value in [("--network", options.network), ("--set", options.settings)]:
        if value:
            raise InputError(
                f"--method {options.method} has no network, so {option} does not apply. "
                "Leave it out, or choose a method such as caml."
            )
