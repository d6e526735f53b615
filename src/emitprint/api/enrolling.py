"""`enroll`: change whom a model knows, without training again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from emitprint.api.inputs import Sources, find_bursts, labeled_bursts, load_model
from emitprint.api.keywords import ReadKeywords, check_keywords
from emitprint.api.outputs import PathLike, check_output
from emitprint.bursts import BurstSet
from emitprint.errors import InputError
from emitprint.model import Model


def enroll(
    model: Model | PathLike,
    labeled: Sources | None = None,
    *,
    name: str | None = None,
    forget: str | Sequence[str] = (),
    output: PathLike | None = None,
    **keywords: Unpack[ReadKeywords],
) -> Model:
    """Add or extend the emitters in `labeled`, and drop those in `forget`.

    `name` labels every burst as that one emitter. A name that is both forgotten and enrolled starts
    afresh. A model file is updated in place unless `output` is given; a `Model` is left as it is.
    """
    check_keywords(keywords, ReadKeywords)
    forgotten = {forget} if isinstance(forget, str) else set(forget)
    if labeled is None and (name is not None or not forgotten):
        raise InputError("There is nothing to enroll. Give labeled recordings, or --forget NAME.")
    if name is not None and not name.strip():
        raise InputError("--name is empty. Give the emitter a name.")
    if output is None and not isinstance(model, Model):
        output = model
    changed, bursts = load_model(model), None
    check_output(output, labeled)
    if labeled is not None and name is not None:
        found = find_bursts(labeled, changed.framing, keywords)
        renamed = (replace(burst, emitter=name.strip()) for burst in found)
        bursts = BurstSet.from_bursts(renamed, found.framing)
    elif labeled is not None:
        bursts = labeled_bursts(labeled, changed.framing, keywords)
    changed = changed.without(forgotten, then=bursts)
    if output is not None:
        changed.save(output)
    return changed
