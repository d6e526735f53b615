"""Members of zip and tar archives as stretches of bytes. Nothing is unpacked under its own name."""

import io
import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from emitprint.errors import InputError
from emitprint.recordings.binary import Extent, Scratch, whole_file

MAX_MEMBERS = 200_000
_ERRORS = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, OSError, RuntimeError, ValueError, OverflowError, MemoryError),
)


@contextmanager
def archive_errors(path: str) -> Iterator[None]:
    """Turn the many ways in which the standard library rejects an archive into one message."""
    try:
        yield
    except InputError:
        raise
    except _ERRORS as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(
            f"{path}: the archive is cut or damaged ({cause}). Download or save it again."
        ) from error


def zip_member(path: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Extent:
    """A stored member is read in place, and a compressed one from an unpacked copy."""
    with archive.open(member) as packed:
        if member.compress_type != zipfile.ZIP_STORED:
            return Extent(Scratch(packed, member.file_size, path), 0, member.file_size)
    with Extent(path, member.header_offset, 30).open() as stream:
        name_size, extra_size = struct.unpack("<26xHH", stream.read(30))
    start = member.header_offset + 30 + name_size + extra_size
    if start + member.file_size > whole_file(path).size:
        raise EOFError(f"{member.filename} runs past the end")
    return Extent(path, start, member.file_size)


def members(path: str, wanted: Callable[[str], bool]) -> dict[str, Extent]:
    """The regular files in a zip or tar archive whose names are wanted."""
    found: dict[str, Extent] = {}
    with archive_errors(path):
        with whole_file(path).open() as stream:
            is_zip = stream.read(4) == b"PK\x03\x04"
        for name, extent in (_zip if is_zip else _tar)(path, wanted):
            if name in found:
                raise InputError(f"{path}: holds two files named {name!r}. Remove one.")
            if len(found) == MAX_MEMBERS:
                raise InputError(f"{path}: holds over {MAX_MEMBERS:,} files. Unpack it.")
            found[name] = extent
    return found


def _zip(path: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Extent]]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if wanted(member.filename):
                yield member.filename, zip_member(path, archive, member)


def _tar(path: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, Extent]]:
    with tarfile.open(path) as archive:
        stream = archive.fileobj
        in_place = isinstance(stream, io.BufferedReader)
        for member in archive:
            if member.size < 0:
                raise tarfile.ReadError(f"{member.name} has a negative size")
            if not member.isfile() or not wanted(member.name):
                continue
            if in_place and not member.issparse():
                yield member.name, Extent(path, member.offset_data, member.size)
            elif (packed := archive.extractfile(member)) is not None:
                yield member.name, Extent(Scratch(packed, member.size, path), 0, member.size)
        # tarfile takes a cut or damaged header for the end, and leaves gzip's checksum unread.
        stream.seek(archive.offset)
        if stream.read(1 << 20)[: tarfile.BLOCKSIZE] != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end mark is missing")
