"""Samples that lie in a file as plain bytes, read on demand.

A read opens the file, copies what was asked for and closes it. So a recording holds neither a
descriptor nor mapped pages, however large it is and however many there are.
"""

import os
import shutil
import tempfile
import weakref
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from emitprint.arrays import Iq
from emitprint.errors import InputError
from emitprint.recordings.datatypes import Datatype

MAX_CHANNELS = 1024
SHRUNK = "it became shorter while it was being read"
_BLOCK_BYTES = 1 << 23


class MissingFileError(InputError):
    """A path that leads nowhere."""


class Scratch:
    """An unpacked copy of compressed data, deleted with the last recording that reads it."""

    def __init__(self, packed: IO[bytes], size: int, file: str) -> None:
        if size > shutil.disk_usage(tempfile.gettempdir()).free:
            raise InputError(
                f"{file}: unpacks to {size:,} bytes, more than the temporary folder has free. "
                "Set TMPDIR to a larger disk."
            )
        handle, self.path = tempfile.mkstemp(prefix="emitprint-")
        weakref.finalize(self, _remove, self.path, os.getpid())
        with os.fdopen(handle, "wb") as copy:
            shutil.copyfileobj(packed, copy, 1 << 20)

    def __fspath__(self) -> str:
        return self.path


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked worker must leave its parent's copy alone
        Path(path).unlink(missing_ok=True)


@dataclass(frozen=True, slots=True)
class Extent:
    """A stretch of bytes: a whole file, or a member of an archive."""

    path: str | Scratch
    offset: int
    size: int

    def open(self) -> IO[bytes]:
        """The file, unbuffered and positioned at the stretch."""
        stream = open(self.path, "rb", buffering=0)  # noqa: PTH123, SIM115
        if self.offset:
            stream.seek(self.offset)
        return stream


def whole_file(path: str) -> Extent:
    """All the bytes of a file."""
    return Extent(path, 0, os.path.getsize(path))  # noqa: PTH202


@dataclass(frozen=True, slots=True)
class SampleReader:
    """The `read` of a recording whose samples lie in one or more runs of a file."""

    file: str
    path: str | Scratch
    datatype: Datatype
    samples: int
    runs: Sequence[tuple[int, int]]
    """(first sample, byte offset) of each unbroken run, in order, from sample 0."""
    channels: int = 1
    channel: int = 0

    def __call__(self, start: int, count: int) -> Iq:
        count = max(0, min(count, self.samples - start))
        size = self.datatype.size
        frame = size * self.channels
        data = np.empty((count, size), np.uint8)
        run, done = bisect_right(self.runs, start, key=lambda run: run[0]) - 1, 0
        try:
            with open(self.path, "rb", buffering=0) as stream:  # noqa: PTH123
                while done < count:
                    first, offset = self.runs[run]
                    end = self.runs[run + 1][0] if run + 1 < len(self.runs) else self.samples
                    take = min(count - done, end - start - done, _BLOCK_BYTES // frame)
                    part = data[done : done + take]
                    frames = part if frame == size else np.empty((take, frame), np.uint8)
                    stream.seek(offset + (start + done - first) * frame)
                    if take and stream.readinto(frames.data) != frames.size:
                        raise OSError(SHRUNK)
                    if frame != size:
                        part[:] = frames[:, self.channel * size : (self.channel + 1) * size]
                    done += take
                    run += start + done == end
        except OSError as error:
            raise unreadable(self.file, error) from error
        return self.datatype.decode(data.ravel())


def unreadable(file: str, error: OSError) -> InputError:
    """The message for a file that the system will not give us."""
    if isinstance(error, FileNotFoundError):
        return MissingFileError(f"{file}: there is no such file or folder. Check the path.")
    return InputError(f"{file}: cannot be read ({error.strerror or error}).")


def count_samples(file: str, size: int, frame: int) -> tuple[int, tuple[str, ...]]:
    """The whole samples in `size` bytes, and a note if the last one is cut."""
    samples, rest = divmod(size, frame)
    if samples <= 0:
        raise InputError(f"{file}: is empty: it holds no samples. Record or copy it again.")
    return samples, (f"the last sample is cut ({rest} of {frame} bytes) and is left out",) * (
        rest > 0
    )


def choose_channel(file: str, channels: int, wanted: int | None) -> tuple[int, tuple[str, ...]]:
    """The channel to read, and a note if others are left unread without the user's say."""
    if not 1 <= channels <= MAX_CHANNELS:
        raise InputError(f"{file}: declares {channels} channels; 1 to {MAX_CHANNELS} can be read.")
    if wanted is None:
        note = f"has {channels} channels, and channel 0 is read; choose another with --channel"
        return 0, (note,) * (channels > 1)
    if not 0 <= wanted < channels:
        raise InputError(f"{file}: has no channel {wanted}. Choose from 0 to {channels - 1}.")
    return wanted, ()


def real_note(datatype: Datatype) -> tuple[str, ...]:
    """A note for samples that have no Q."""
    return ("holds a real signal, such as audio, not IQ; Q is read as 0",) * (datatype.parts == 1)
