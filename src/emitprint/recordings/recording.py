"""A lazy run of IQ samples, with what its file says about it."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from emitprint.arrays import Iq
from emitprint.errors import InputError


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about files. Each overrides what a file says itself."""

    datatype: str | None = None
    sample_rate: float | None = None
    center_frequency: float | None = None
    variable: str | None = None
    channel: int | None = None

    def __post_init__(self) -> None:
        if self.sample_rate is not None and not 0 < self.sample_rate < math.inf:
            raise InputError(f"The sample rate must be above zero, not {self.sample_rate}.")
        if self.center_frequency is not None and not math.isfinite(self.center_frequency):
            raise InputError(f"The centre frequency must be a number, not {self.center_frequency}.")


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch that a file or manifest marks: an annotation, a manifest row, an array's row."""

    start: int
    length: int
    emitter: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Recording:
    """Samples that are read on demand. An array of bursts reads as its rows end to end."""

    file: str
    datatype: str
    samples: int
    read: Callable[[int, int], Iq]
    """`read(start, count)`: complex64 at a full scale of 1, fewer than `count` at the end."""
    sample_rate: float | None = None
    center_frequency: float | None = None
    start_time: datetime | None = None
    spans: Sequence[Span] = ()
    """Marked stretches, in order. Without any, bursts have to be found."""
    row_length: int | None = None
    """Set for an array of bursts, which has one span for each row."""
    emitter: str | None = None
    """The label of the whole recording; a span's own label comes first."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Facts to split by, such as `day` and `receiver`."""
    notes: tuple[str, ...] = ()
    """What the user should know about the file, such as a cut last sample."""
    first_sample: int = 0
    """Where sample 0 lies in `file`. A file that retunes is one recording for each frequency."""
    clock: Sequence[tuple[int, datetime]] = ()
    """Later (sample, time) marks, in order, where the recorder paused or set its clock again."""
    plain_file: str | None = None
    """The file that holds these samples as `datatype` and nothing else, if there is one."""

    def time_at(self, sample: int) -> datetime | None:
        """When a sample was received, if the file says enough."""
        marks = bisect_right(self.clock, sample, key=lambda mark: mark[0])
        start, time = self.clock[marks - 1] if marks else (0, self.start_time)
        if time is None or sample == start:
            return time
        if self.sample_rate is None:
            return None
        try:
            return time + timedelta(seconds=(sample - start) / self.sample_rate)
        except OverflowError:
            return None

    def chunks(self, size: int = 1 << 18) -> Iterator[Iq]:
        """All samples in order, `size` at a time."""
        for start in range(0, self.samples, size):
            yield self.read(start, size)
