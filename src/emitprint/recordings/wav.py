"""WAV and RF64, whose two channels are I and Q.

The chunks are walked here because audio libraries trust the data size, which a recorder that was
stopped, or that passed 4 GiB, leaves too small.
"""

import re
import struct
from dataclasses import replace
from datetime import datetime
from typing import IO

import numpy as np

from emitprint.errors import InputError
from emitprint.recordings import binary
from emitprint.recordings.datatypes import Datatype, parse_datatype
from emitprint.recordings.filenames import name_facts
from emitprint.recordings.recording import ReadOptions, Recording

_MAX_CHUNKS = 1000
_UNKNOWN_SIZE = 0xFFFFFFFF
_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_NUMBERS = {
    (_PCM, 8): "u8",
    (_PCM, 16): "i16",
    (_PCM, 24): "i32",
    (_PCM, 32): "i32",
    (_FLOAT, 32): "f32",
    (_FLOAT, 64): "f64",
}
_CHUNK_NAME = re.compile(rb"[A-Za-z0-9_ ]{4}")
_TAIL_BYTES = 1 << 16
_AUDIO_RATES = (8000, 11025, 22050, 44100)


def open_wav(path: str, options: ReadOptions) -> list[Recording]:
    """The recording in a WAV file. With four or more channels, each pair is one IQ channel."""
    file = binary.whole_file(path)
    with file.open() as stream:
        chunks, start, declared = _walk_to_data(path, stream, file.size)
        datatype, channels, rate = _format(path, chunks.get(b"fmt ", b""))
        size, notes = _data_size(stream, start, declared, file.size, chunks)
    channel, unread = binary.choose_channel(path, channels, options.channel)
    samples, cut = binary.count_samples(path, size, datatype.size * channels)
    facts = name_facts(path)
    frequency, time = _auxi(chunks.get(b"auxi", b""))
    if frequency is None or (facts.center_frequency or 0) >= 2**32:  # too high for auxi's 32 bits
        frequency = facts.center_frequency
    if options.sample_rate is None:
        if facts.sample_rate not in (None, rate):
            notes += (
                f"the header says {rate} samples a second and the name {facts.sample_rate:.0f}; "
                "the header's is used unless you pass --sample-rate",
            )
        elif rate in _AUDIO_RATES and datatype.parts == 2:
            notes += (f"{rate} Hz is an audio rate; if the header is wrong, pass --sample-rate",)
    recording = Recording(
        path,
        datatype.name,
        samples,
        binary.SampleReader(path, path, datatype, samples, ((0, start),), channels, channel),
        float(rate) or None,
        frequency,
        facts.start_time or time,
        notes=notes + cut + unread + binary.real_note(datatype),
    )
    return [recording]


def _walk_to_data(path: str, stream: IO[bytes], end: int) -> tuple[dict[bytes, bytes], int, int]:
    """The start of each chunk before the samples, where those begin, and their declared size."""
    head = stream.read(12)
    if head[:4] not in (b"RIFF", b"RF64", b"BW64") or head[8:] != b"WAVE":
        raise InputError(
            f"{path}: does not start as a WAV or RF64 file. If it holds raw samples, rename it "
            "to .iq and pass --datatype."
        )
    chunks: dict[bytes, bytes] = {}
    position = 12
    for _ in range(_MAX_CHUNKS):
        if position + 8 > end:
            break
        stream.seek(position)
        name, size = struct.unpack("<4sI", stream.read(8))
        if name == b"data":
            if size == _UNKNOWN_SIZE and len(sizes := chunks.get(b"ds64", b"")) >= 16:
                size = int.from_bytes(sizes[8:16], "little")
            return chunks, position + 8, size
        chunks[name] = stream.read(min(size, 64))
        position += 8 + size + size % 2
    raise InputError(f"{path}: the header is cut or damaged, and no samples follow. Copy it again.")


def _format(path: str, chunk: bytes) -> tuple[Datatype, int, int]:
    """The datatype, the number of IQ channels and the sample rate."""
    if len(chunk) < 16:
        raise InputError(f"{path}: the header's format chunk is missing or cut. Copy it again.")
    encoding, channels, rate, _, frame, bits = struct.unpack_from("<HHIIHH", chunk)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(chunk[24:26], "little")
    if (encoding, bits) not in _NUMBERS:
        raise InputError(
            f"{path}: encoding {encoding} with {bits} bits cannot be read. Save it as PCM of 8, "
            "16, 24 or 32 bits, or as float."
        )
    if frame != channels * bits // 8 or (channels != 1 and channels % 2):
        raise InputError(
            f"{path}: the header gives {channels} channels of {bits} bits in {frame} bytes, which "
            "are not pairs of I and Q. Save it with two channels."
        )
    form = "r" if channels == 1 else "c"
    datatype = parse_datatype(form + _NUMBERS[encoding, bits], path)
    if bits == 24:
        datatype = replace(datatype, name=f"{form}i24_le", size=3 * datatype.parts)
    return datatype, channels // datatype.parts, rate


def _data_size(
    stream: IO[bytes], start: int, declared: int, end: int, chunks: dict[bytes, bytes]
) -> tuple[int, tuple[str, ...]]:
    """The declared size holds only if nothing but chunks or zero padding follows it."""
    if declared == _UNKNOWN_SIZE or declared > end - start:
        size = _samples_end(stream, start, end, chunks) - start
        note = f"is cut: the header says {declared:,} bytes, and {size:,} are there"
        return size, (note,) * (declared != _UNKNOWN_SIZE)
    after = start + declared
    if any(_are_chunks(stream, after + pad, end, chunks) for pad in {0, declared % 2}):
        return declared, ()
    if declared and _is_padding(stream, after):
        return declared, ()
    size = _samples_end(stream, after, end, chunks) - start
    return size, (f"the header says {declared:,} bytes, but {size:,} are there and are all read",)


def _are_chunks(stream: IO[bytes], position: int, end: int, chunks: dict[bytes, bytes]) -> bool:
    """Whether chunks run from here to the end of the file; if so they join `chunks`."""
    found: dict[bytes, bytes] = {}
    for _ in range(_MAX_CHUNKS):
        if position == end:
            chunks.update(found)
            return True
        stream.seek(position)
        head = stream.read(8)
        size = int.from_bytes(head[4:], "little")
        if not _CHUNK_NAME.match(head) or position + 8 + size > end:
            break
        found[head[:4]] = stream.read(min(size, 64))
        position = min(end, position + 8 + size + size % 2)
    return False


def _is_padding(stream: IO[bytes], position: int) -> bool:
    """Recorders that reserve space leave zeros behind the samples."""
    stream.seek(position)
    while block := stream.read(1 << 20):
        if np.frombuffer(block, np.uint8).any():
            return False
    return True


def _samples_end(stream: IO[bytes], position: int, end: int, chunks: dict[bytes, bytes]) -> int:
    """The end of the file, or the start of the chunks that close it."""
    position = max(position, end - _TAIL_BYTES)
    stream.seek(position)
    for match in re.finditer(rb"LIST|auxi|id3 |ID3 ", stream.read(_TAIL_BYTES)):
        if _are_chunks(stream, position + match.start(), end, chunks):
            return position + match.start()
    return end


def _auxi(chunk: bytes) -> tuple[float | None, datetime | None]:
    """The centre frequency and the start. SDR Console keeps XML under the same chunk name."""
    if len(chunk) < 36 or b"<?xml" in chunk.replace(b"\0", b""):
        return None, None
    year, month, _, day, hour, minute, second, milli, frequency = struct.unpack_from(
        "<8H16xI", chunk
    )
    try:
        time = datetime(year, month, day, hour, minute, second, milli * 1000)
    except ValueError:
        time = None
    return float(frequency) or None, time
