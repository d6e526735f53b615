"""Progress on stderr, with the time left. Short work stays quiet."""

import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2.0
REDRAW_SECONDS = 0.2
PLAIN_LINE_SECONDS = 20.0
"""A log file gets a whole line this often, since it cannot be redrawn."""


def is_first_process() -> bool:
    """Whether this process speaks and writes for the job: under torchrun, only rank 0 does."""
    return "WORLD_SIZE" not in os.environ or os.environ.get("RANK", "0") == "0"


def duration(seconds: float) -> str:
    """A length of time as a person would say it."""
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h"


@dataclass(eq=False)
class _Task:
    description: str
    total: float | None
    started: float
    done: float = 0

    def describe(self, now: float) -> str:
        elapsed = now - self.started
        if not self.total or not self.done:
            return f"{self.description}: {self.done:,.0f} done in {duration(elapsed)}"
        share = min(self.done / self.total, 1.0)
        return f"{self.description}: {share:.0%}, {duration(elapsed * (1 - share) / share)} left"


class _Display:
    """The one line that nested loops share, outermost first."""

    def __init__(self) -> None:
        self.tasks: list[_Task] = []
        self.due = 0.0
        self.drawn = 0

    def update(self) -> None:
        now = time.monotonic()
        if now < self.due:
            return
        shown = [task for task in self.tasks if now - task.started >= QUIET_SECONDS]
        if not shown or not is_first_process():
            return
        line = printable(" | ".join(task.describe(now) for task in shown))
        if sys.stderr.isatty():
            line = line[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:<{self.drawn}}", end="", file=sys.stderr, flush=True)
            self.drawn, self.due = len(line), now + REDRAW_SECONDS
        else:
            print(line, file=sys.stderr, flush=True)
            self.due = now + PLAIN_LINE_SECONDS


_display = _Display()


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clear() -> None:
    """Take the progress line off the terminal, before something else is printed there."""
    if _display.drawn:
        print(f"\r{'':<{_display.drawn}}\r", end="", file=sys.stderr, flush=True)
        _display.drawn = 0


@contextmanager
def meter(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much of `total` is done, for work that is not one loop."""
    task = _Task(description, total, time.monotonic())

    def reach(done: float) -> None:
        task.done = max(task.done, done)
        _display.update()

    _display.tasks.append(task)
    try:
        yield reach
    finally:
        _display.tasks.remove(task)
        if time.monotonic() - task.started >= QUIET_SECONDS:
            clear()


def track(
    iterable: Iterable[T],
    description: str,
    total: float | None = None,
    *,
    weight: Callable[[T], float] | None = None,
) -> Iterator[T]:
    """Yield from `iterable`, showing how far it has come. Items count 1, or `weight(item)`."""
    if total is None and weight is None and isinstance(iterable, Sized):
        total = len(iterable)
    done = 0.0
    with meter(description, total) as reach:
        for item in iterable:
            yield item
            done += weight(item) if weight else 1
            reach(done)
