"""`pretrain` and `train`: from recordings to an encoder or a model."""

from pathlib import Path
from typing import Unpack

from emitprint.api.inputs import Sources, find_bursts, split_labeled
from emitprint.api.keywords import (
    LearnKeywords,
    check_keywords,
    check_values,
    flag,
    framing,
    framing_choices,
    train_options,
)
from emitprint.api.outputs import PathLike, check_folder, check_output
from emitprint.bursts import Framing
from emitprint.errors import InputError
from emitprint.model import Model
from emitprint.model.encoder import Encoder
from emitprint.options import TrainOptions
from emitprint.progress import is_first_process
from emitprint.training import checkpoint


def pretrain(
    source: Sources,
    output: PathLike | None = None,
    *,
    method: str = "caml",
    **keywords: Unpack[LearnKeywords],
) -> Encoder:
    """Learn an encoder from unlabeled bursts, for `train(encoder=...)` to fine-tune.

    With `output`, the encoder is saved there, and repeating a call that was cut short resumes it.
    """
    check_keywords(keywords, LearnKeywords)
    check_output(output, source)
    options = train_options(keywords, method=method, checkpoint=_checkpoint(output))
    pool = find_bursts(source, framing(keywords), keywords)

    from emitprint.training import neural

    encoder = neural.pretrain(pool, options)
    _save(encoder, output, options)
    return encoder


def train(
    labeled: Sources,
    output: PathLike | None = None,
    *,
    unlabeled: Sources | None = None,
    encoder: Encoder | PathLike | None = None,
    method: str | None = None,
    shots: int | None = None,
    false_reject: float = 0.05,
    **keywords: Unpack[LearnKeywords],
) -> Model:
    """Learn to name the emitters in `labeled`, with the help of any `unlabeled` bursts.

    `shots` keeps that many labels for each emitter, and uses the other bursts as unlabeled.
    `false_reject` is the share of an enrolled emitter's bursts that may be turned away.
    With `output`, the model is saved there, and repeating a call that was cut short resumes it.
    """
    check_keywords(keywords, LearnKeywords)
    check_values(shots=shots, false_reject=false_reject)
    check_output(output, labeled, unlabeled, encoder)
    cutting = framing(keywords)
    if encoder is not None:
        name = "The encoder" if isinstance(encoder, Encoder) else str(encoder)
        encoder = encoder if isinstance(encoder, Encoder) else Encoder.load(encoder)
        _check_agreement(name, encoder.framing, keywords)
        cutting, method = encoder.framing, method or encoder.method
    options = train_options(
        keywords, method=method, false_reject=false_reject, checkpoint=_checkpoint(output)
    )
    found = find_bursts(labeled, cutting, keywords, labeled=True)
    named, pool = split_labeled(found, labeled)

    from emitprint.training.fit import draw_shots, fit

    if shots is not None:
        named, rest = draw_shots(named, shots, options.seed)
        pool += rest
    if unlabeled is not None:
        pool += find_bursts(unlabeled, found.framing, keywords)
    model = fit(named, pool or None, options, encoder)
    _save(model, output, options)
    return model


def _check_agreement(name: str, learnt: Framing, keywords: LearnKeywords) -> None:
    """An encoder only knows bursts that are cut as they were for its pre-training."""
    for key, value in framing_choices(keywords).items():
        if value != getattr(learnt, key):
            raise InputError(
                f"{name}: was pre-trained with {flag(key)} {getattr(learnt, key)}, not {value}. "
                f"Leave {flag(key)} out, or pre-train again with it."
            )


def _checkpoint(output: PathLike | None) -> Path | None:
    """The folder beside the output in which a run keeps its state."""
    if output is None:
        return None
    check_folder(folder := Path(f"{Path(output)}.checkpoint"))
    return folder


def _save(result: Model | Encoder, output: PathLike | None, options: TrainOptions) -> None:
    """Write the result, and only then drop the checkpoint that could make it again."""
    if output is not None and options.checkpoint is not None and is_first_process():
        result.save(output)
        checkpoint.discard(options.checkpoint)
