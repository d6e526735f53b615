"""Raw samples from a pipe, as they arrive."""

import logging
from collections.abc import Iterator
from typing import IO

import numpy as np

from emitprint.arrays import Iq
from emitprint.errors import InputError
from emitprint.recordings.datatypes import parse_datatype
from emitprint.recordings.recording import ReadOptions

log = logging.getLogger(__name__)

_NAME = "standard input"
_MOST_SAMPLES = 1 << 18


def stream_chunks(binary_file: IO[bytes], options: ReadOptions) -> Iterator[Iq]:
    """Yield whatever whole samples have arrived, without waiting for more, until the end."""
    if options.datatype is None:
        raise InputError(
            f"{_NAME}: the datatype is unknown. Pass it with --datatype, such as cu8 for rtl_sdr."
        )
    datatype = parse_datatype(options.datatype, _NAME)
    read = getattr(binary_file, "read1", binary_file.read)
    rest, empty = b"", True
    while arrived := read(_MOST_SAMPLES * datatype.size):
        data = bytearray(rest)
        data += arrived
        whole = len(data) - len(data) % datatype.size
        rest = bytes(data[whole:])
        if whole:
            empty = False
            yield datatype.decode(np.frombuffer(data, np.uint8, whole))
    if empty:
        raise InputError(f"{_NAME}: is empty. Check that the program before the pipe is running.")
    if rest:
        log.warning("%s: the last sample is cut and is left out", _NAME)
