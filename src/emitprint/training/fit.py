"""From labeled and unlabeled bursts to a model, by any method."""

from typing import TYPE_CHECKING

import numpy as np

from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery import Gallery
from emitprint.model import Model
from emitprint.model.embedder import Embedder, SpectrumEmbedder
from emitprint.options import TrainOptions

if TYPE_CHECKING:
    from emitprint.model.encoder import Encoder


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
    names = tuple(sorted({name for name in labeled.emitters if name is not None}))
    everything = labeled if pool is None else labeled + pool
    embedder: Embedder = SpectrumEmbedder()
    history: dict[str, list[float]] = {}
    if options.method not in ("default", "spectrum"):
        from emitprint.methods import get_method
        from emitprint.training.neural import finetune, pretrain

        if encoder is None and get_method(options.method).pretrains:
            encoder = pretrain(everything, options)
        embedder, history = finetune(labeled, names, options, encoder)
    features = embedder([burst.samples for burst in labeled]).features
    labels = np.array([names.index(name) for name in labeled.emitters])
    gallery = Gallery.fit(names, features, labels, options.false_reject)
    seen = np.unique(everything.digests)
    return Model(labeled.framing, embedder, gallery, options.method, options.seed, history, seen)
