"""Teaching the small network to give a larger model's verdicts."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from emitprint.arrays import Floats, Ints
from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.gallery.decisions import decide
from emitprint.gallery.examples import numbered
from emitprint.model import Model
from emitprint.model.levels import embed_set
from emitprint.options import TrainOptions
from emitprint.training.fit import distinct
from emitprint.training.neural import learn_targets
from emitprint.training.plain_gallery import plain_gallery
from emitprint.training.setup import Setup

TEMPERATURE = 2.0
_MOST_BURSTS, _FEWEST_BURSTS, _GALLERY_BURSTS = 50_000, 16, 2000
_HELD_OUT = 8
"""One burst in this many is kept from the student, to calibrate it and to compare the two."""
_KEPT_SHARE = 0.1
"""The teacher's own labeled bursts are repeated up to this share, for emitters that are absent."""
_STEPS, _BATCH, _LEARNING_RATE, _MOST_EPOCHS = 1500, 64, 5e-3, 100


class Distillation(NamedTuple):
    """The student, and how it compares with its teacher on bursts that it did not learn from."""

    model: Model
    agreement: float
    """The share of those bursts for which both give the same `closest`."""
    compared_bursts: int


def distil(teacher: Model, pool: BurstSet, options: TrainOptions) -> Distillation:
    """Learn from the bursts that the teacher accepts, so that no stranger is given a name."""
    pool, names = distinct(pool), teacher.emitters
    pool = pool.select(np.random.default_rng(options.seed).permutation(len(pool))[:_MOST_BURSTS])
    targets, scores = _lessons(teacher, pool)
    accepted = np.flatnonzero(scores >= teacher.threshold)
    if len(accepted) < _FEWEST_BURSTS:
        raise InputError(
            f"{pool[0].file}: the model accepts {len(accepted)} of {len(pool)} bursts, and "
            f"distilling needs {_FEWEST_BURSTS}. Give more recordings of its emitters."
        )
    false_reject = teacher.gallery.calibration.false_reject
    held = accepted[::_HELD_OUT]
    taught = np.setdiff1d(accepted, held)

    kept = teacher.keepsakes.bursts(teacher.framing)
    repeated = kept.select(np.arange(max(len(kept), int(_KEPT_SHARE * len(taught)))) % len(kept))
    bursts = repeated + pool.select(taught)
    truth = _one_hot(numbered(repeated.emitters, names)[1], len(names))
    options = _student_options(options, bursts.window_count)
    embedder, history = learn_targets(
        bursts, np.concatenate([truth, targets[taught]]), len(names), Setup.of(options), options
    )

    closest = targets.argmax(1)
    named = (replace(pool[i], emitter=names[closest[i]]) for i in taught[:_GALLERY_BURSTS])
    examples, fresh = kept + BurstSet.from_bursts(named, pool.framing), pool.select(held)
    student = replace(
        teacher,
        embedder=embedder,
        gallery=plain_gallery(embedder, examples, names, fresh, false_reject, options.seed),
        method=f"{teacher.method.removesuffix('-distilled')}-distilled",
        seed=options.seed,
        history=history,
        seen=np.union1d(teacher.seen, pool.digests),
        uses_head=True,
    )
    agreement = np.mean(_lessons(student, fresh)[0].argmax(1) == closest[held])
    return Distillation(student, float(agreement), len(held))


def _lessons(model: Model, bursts: BurstSet) -> tuple[Floats, Floats]:
    """Each burst's probabilities, softened if a head gives them, and its score."""
    features, logits = embed_set(model.embedder, bursts)
    decisions = decide(model.gallery, features, logits if model.uses_head else None)
    if model.uses_head:
        return softmax(decisions.evidence / TEMPERATURE, 1).astype(np.float32), decisions.scores
    return _one_hot(decisions.closest, len(model.emitters)), decisions.scores


def _one_hot(labels: Ints, classes: int) -> Floats:
    return (labels[:, None] == np.arange(classes)).astype(np.float32)


def _student_options(options: TrainOptions, windows: int) -> TrainOptions:
    """About the same number of steps for any amount of data, unless the user says otherwise."""
    settings = {
        "finetune_epochs": min(math.ceil(_STEPS * _BATCH / windows), _MOST_EPOCHS),
        "finetune_batch_size": _BATCH,
        "finetune_learning_rate": _LEARNING_RATE,
        "dropout": 0.0,
    }
    return replace(options, method="scratch", network="small", settings=settings)
