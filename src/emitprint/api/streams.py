"""Bursts from many files or a live stream, in batches and in constant memory."""

import queue
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice

from emitprint.api.inputs import OnError, tracked
from emitprint.bursts import Burst, Framing, iter_bursts
from emitprint.errors import InputError
from emitprint.recordings.recording import Recording
from emitprint.statistics.batches import chunks

_WAITING_BURSTS = 256
_FLAWED_HELD = 1000
"""A recording's flawed bursts wait for a usable one, up to this many."""


def batched(bursts: Iterable[Burst]) -> Iterator[list[Burst]]:
    """Batches that span files, since a model's cost for each call dwarfs that of a short burst."""
    return chunks(bursts, lambda burst: len(burst.samples))


@contextmanager
def reporting(on_error: OnError | None) -> Iterator[None]:
    """Hand an `InputError` to `on_error`, if there is one, instead of raising it."""
    try:
        yield
    except InputError as error:
        if on_error is None:
            raise
        on_error(error)


def bursts_of(parts: Sequence[Recording], framing: Framing) -> Iterator[Burst]:
    """A file's bursts, flawed ones included. A file with nothing usable is an `InputError`."""
    bursts = (burst for part in parts for burst in iter_bursts(part, framing))
    held = []
    for burst in islice(bursts, _FLAWED_HELD):
        held.append(burst)
        if burst.flaw is None:
            break
    else:
        if len(held) < _FLAWED_HELD:
            cause = held[0].flaw if held else "no burst stands out from the noise"
            raise InputError(
                f"{parts[0].file}: holds no usable burst ({cause}). "
                "`emitprint inspect` shows what it holds."
            )
    return chain(held, bursts)


def recorded_bursts(
    recordings: Sequence[Recording], framing: Framing, work: str, on_error: OnError | None
) -> Iterator[Burst]:
    """The bursts of all recordings in order, showing the progress of `work`."""
    for parts in tracked(recordings, work):
        with reporting(on_error):
            yield from bursts_of(parts, framing)


def as_they_arrive(bursts: Iterable[Burst]) -> Iterator[list[Burst]]:
    """Batches of whatever has arrived, so that a lone burst never waits and a rush is not slow.

    A thread reads the stream meanwhile, which also keeps the radio's pipe from filling up.
    """
    waiting: queue.Queue[Burst | Exception | None] = queue.Queue(_WAITING_BURSTS)
    abandoned = threading.Event()

    def read() -> None:
        try:
            for burst in bursts:
                waiting.put(burst)
                if abandoned.is_set():
                    return
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True, name="emitprint-stream").start()
    try:
        while True:
            arrived = [waiting.get(), *_drain(waiting)]
            yield from batched(item for item in arrived if isinstance(item, Burst))
            if isinstance(arrived[-1], Exception):
                raise arrived[-1]
            if arrived[-1] is None:
                return
    finally:
        abandoned.set()
        _drain(waiting)


def _drain(waiting: "queue.Queue[Burst | Exception | None]") -> list[Burst | Exception | None]:
    return [waiting.get() for _ in range(waiting.qsize())]
