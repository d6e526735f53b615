"""A lazy run of IQ samples, with what its file says about it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from emitprint.arrays import Iq


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about files. Each overrides what a file says itself."""

    datatype: str | None = None
    sample_rate: float | None = None
    center_frequency: float | None = None
    variable: str | None = None
    channel: int | None = None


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

    def chunks(self, size: int = 1 << 18) -> Iterator[Iq]:
        """All samples in order, `size` at a time."""
        for start in range(0, self.samples, size):
            yield self.read(start, size)
