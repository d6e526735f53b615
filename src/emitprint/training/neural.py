"""Pre-training and fine-tuning, for every method that learns a network."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice

import numpy as np
import torch

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery.examples import numbered
from emitprint.methods import METHODS
from emitprint.methods.supervised import Supervised
from emitprint.model.encoder import Encoder
from emitprint.model.network import NetworkEmbedder
from emitprint.networks import NETWORKS
from emitprint.networks.export import to_onnx
from emitprint.networks.heads import Classifier
from emitprint.networks.layers import as_channels
from emitprint.options import TrainOptions
from emitprint.training.devices import start_fabric
from emitprint.training.loop import Stage, seeded, train
from emitprint.training.setup import Setup, require_same
from emitprint.training.stepper import load_weights, weights_of
from emitprint.training.windows import Batches

_CPU = torch.device("cpu")
_SETTLING_BATCHES = 16
_AFTER_PRETRAINING = ("finetune_", "int8")


def pretrain(pool: BurstSet, options: TrainOptions) -> Encoder:
    """Learn an encoder from bursts, without their labels."""
    setup = Setup.of(options)
    label, settings = METHODS.label(setup.method), setup.settings
    if not setup.method.pretrains:
        raise InputError(f"--method {label} has no pre-training. Use it with `train` instead.")
    window = _window_of(pool)
    if pool.window_count < 2:
        raise InputError(f"{pool[0].file}: one burst is too few to pre-train on. Record more.")
    fabric = start_fabric(options.device, settings.precision)
    # Fine-tuning's settings are left out, so that changing them keeps a finished pre-training.
    own = {k: v for k, v in asdict(settings).items() if not k.startswith(_AFTER_PRETRAINING)}
    stage = Stage(
        name="pretrain",
        description="Pre-training",
        epochs=settings.epochs,
        learning_rate=settings.learning_rate,
        prefix="",
        cosine=False,
        weight_decay=settings.weight_decay,
        seed=options.seed,
        settings=repr((label, own, setup.network_settings)),
    )
    with seeded(stage.seed_for(), _CPU):
        method = setup.build(window)
    batches = Batches(pool, None, settings.batch_size, fabric.device)
    history = train(method, batches, stage, fabric, options.checkpoint)
    return Encoder(
        framing=pool.framing,
        method=label,
        network=NETWORKS.label(setup.network),
        network_settings=asdict(setup.network_settings),
        seed=options.seed,
        history=history,
        digests=np.unique(pool.digests),
        weights=weights_of(method.encoder),
    )


def finetune(
    labeled: BurstSet,
    names: Sequence[str],
    options: TrainOptions,
    encoder: Encoder | None = None,
    pool: BurstSet | None = None,
) -> tuple[NetworkEmbedder, dict[str, list[float]]]:
    """Train a classifier for `names` and all weights of the encoder, or of a new one.

    Nothing is learnt from `pool`: it only widens the trial of the network in int8.
    """
    labels = numbered(labeled.emitters, names)[1]
    setup = Setup.of(options, encoder)
    return learn_targets(labeled, labels, len(names), setup, options, encoder, pool)


def learn_targets(
    bursts: BurstSet,
    targets: Ints | Floats,
    classes: int,
    setup: Setup,
    options: TrainOptions,
    encoder: Encoder | None = None,
    pool: BurstSet | None = None,
) -> tuple[NetworkEmbedder, dict[str, list[float]]]:
    """Supervised training, on an index or a row of probabilities for each burst."""
    window, settings = _window_of(bursts), setup.settings
    fabric = start_fabric(options.device, settings.precision)
    stage = Stage(
        name="finetune",
        description="Fine-tuning" if encoder else "Training",
        epochs=settings.finetune_epochs,
        learning_rate=settings.finetune_learning_rate,
        prefix="finetune_",
        cosine=settings.finetune_schedule == "cosine",
        weight_decay=0.0,
        seed=options.seed,
        settings=repr((METHODS.label(setup.method), settings, setup.network_settings)),
    )
    with seeded(stage.seed_for(), _CPU):
        method = setup.build(window)
        classifier = Classifier(method.encoder, classes, settings.dropout, method.standardizes)
    if encoder is not None:
        require_same("--window", window, encoder.framing.window)
        try:
            load_weights(method.encoder, encoder.weights)
        except RuntimeError as error:
            raise InputError(
                f"The encoder's weights no longer fit {encoder.network}. Pre-train again."
            ) from error
    objective = Supervised(classifier, method.finetune_view)
    objective.capturable = method.capturable
    batches = Batches(bursts, targets, settings.finetune_batch_size, fabric.device)
    history = train(objective, batches, stage, fabric, options.checkpoint)
    _settle_batch_norm(objective, batches, stage.seed_for())
    embedder = NetworkEmbedder(to_onnx(classifier), window)
    if settings.int8 and method.encoder.prefers_int8 and classes > 1:
        from emitprint.model.quantize import quantize_if_faithful

        embedder = quantize_if_faithful(embedder, bursts + pool if pool else bursts)
    return embedder, {**(encoder.history if encoder else {}), **history}


def _settle_batch_norm(objective: Supervised, batches: Batches, seed: int) -> None:
    """Measure batch norm's statistics afresh: after a short run they trail the final weights."""
    objective.eval()
    norms = [module for module in objective.modules() if hasattr(module, "running_mean")]
    with seeded(seed, batches.device) as generator, torch.no_grad():
        for count, (x, _) in enumerate(islice(batches.epoch(seed), _SETTLING_BATCHES), 1):
            for norm in norms:
                norm.training, norm.momentum = True, 1 / count  # type: ignore[assignment]
            objective.classifier(as_channels(objective.view(x, generator)))


def _window_of(bursts: BurstSet) -> int:
    if not len(bursts) or bursts.framing.window is None:
        raise InputError("There are no usable bursts to learn from.")
    return bursts.framing.window
