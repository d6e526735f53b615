"""`inspect`: what recordings, models and encoders hold."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from typing import Any, Unpack

from emitprint.api.inputs import OnError, Sources, find_recordings, tracked
from emitprint.api.keywords import FrameKeywords, check_keywords, framing
from emitprint.api.outputs import PathLike, check_picture
from emitprint.api.streams import reporting
from emitprint.bursts.survey import survey
from emitprint.errors import InputError
from emitprint.model import Model
from emitprint.model.container import is_container
from emitprint.model.encoder import Encoder

_MOST_PANELS = 12


def inspect(
    source: Sources | Model,
    *,
    plot: PathLike | None = None,
    on_error: OnError | None = None,
    **keywords: Unpack[FrameKeywords],
) -> list[dict[str, Any]]:
    """A description of each recording, model or encoder, in input order.

    `plot` is a picture to draw the spectrograms in, with the bursts marked. With `on_error`, a
    bad file is passed to it and the others are still described.
    """
    check_keywords(keywords, FrameKeywords)
    return list(iter_descriptions(source, plot, on_error, keywords))


def iter_descriptions(
    source: Sources | Model,
    plot: PathLike | None,
    on_error: OnError | None,
    keywords: Mapping[str, Any],
) -> Iterator[dict[str, Any]]:
    """`inspect`, a line at a time."""
    if plot is not None:
        from emitprint.evaluation.report.spectrogram import Spectrogram, spectrogram_chart

        check_picture(plot, source)
    cutting = framing(keywords)
    panels: list[Spectrogram] = []
    sources: list[Any] = source if isinstance(source, list) else [source]
    for are_models, group in groupby(sources, _is_model):
        if are_models:
            for model in group:
                with reporting(on_error):
                    yield _description(model)
            continue
        recordings = find_recordings(list(group), keywords, on_error=on_error)
        if plot is not None and len(panels) + len(recordings) > _MOST_PANELS:
            raise InputError(
                f"{plot}: one picture holds at most {_MOST_PANELS} recordings. Name fewer."
            )
        for parts in tracked(recordings, "Inspecting"):
            for recording in parts:
                with reporting(on_error):
                    panel = Spectrogram(recording) if plot is not None else None
                    yield survey(recording, cutting, panel.mark if panel else None)
                    panels += [panel] if panel else []
    if plot is not None:
        if not panels:
            raise InputError(f"{plot}: there is no usable recording to draw.")
        spectrogram_chart(panels).save(plot)


def _is_model(source: Any) -> bool:
    named = isinstance(source, str | os.PathLike)
    return isinstance(source, Model) or (named and is_container(source))


def _description(source: Any) -> dict[str, Any]:
    if isinstance(source, Model):
        return source.describe()
    try:
        return {"file": str(source), **Model.load(source).describe()}
    except InputError:
        with suppress(InputError):
            return {"file": str(source), **Encoder.load(source).describe()}
        raise
