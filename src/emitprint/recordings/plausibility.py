"""Bytes that are plainly not what their name or header says."""

import numpy as np

from emitprint.errors import InputError
from emitprint.recordings.binary import Extent
from emitprint.recordings.datatypes import Datatype

PROBE_BYTES = 4096
_TEXT = bytes(range(32, 127)) + b"\t\r\n"
_CONTAINERS = {
    b"\x93NUMPY": "a NumPy array; rename it to .npy",
    b"\x89HDF\r\n": "an HDF5 file; rename it to .h5",
    b"MATLAB ": "a MATLAB file; rename it to .mat",
    b"RIFF": "a WAV file; rename it to .wav",
    b"RF64": "a WAV file; rename it to .wav",
    b"PK\x03\x04": "a zip archive; unpack it",
    b"\x1f\x8b\x08\x00": "compressed with gzip; unpack it",
    b"\x1f\x8b\x08\x08": "compressed with gzip; unpack it",
    b"\xfd7zXZ": "compressed with xz; unpack it",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it",
}
_SIGNATURES = tuple(_CONTAINERS)


def read_probe(data: Extent) -> bytes:
    """The first bytes of the samples."""
    with data.open() as stream:
        return stream.read(min(PROBE_BYTES, data.size))


def refuse_placeholder(file: str, probe: bytes) -> None:
    """Refuse what a failed download leaves in a file's place."""
    if not probe:
        raise InputError(f"{file}: is empty. Record or copy it again.")
    if probe.startswith(b"version https://git-lfs"):
        raise InputError(f"{file}: is a Git LFS pointer, not samples. Run `git lfs pull`.")


def refuse_other_content(file: str, probe: bytes) -> None:
    """Refuse text, or a known container, under the name of raw samples."""
    refuse_placeholder(file, probe)
    if probe.startswith(_SIGNATURES):
        what = next(what for start, what in _CONTAINERS.items() if probe.startswith(start))
        raise InputError(f"{file}: does not hold raw samples. It is {what}.")
    if probe.isascii() and b"\n" in probe and not probe.translate(None, _TEXT):
        raise InputError(f"{file}: holds text, not samples. Save the samples in binary form.")


def refuse_wrong_datatype(file: str, probe: bytes, datatype: Datatype) -> None:
    """Refuse values that no receiver would give as `datatype`."""
    number = datatype.number
    values = np.frombuffer(probe, number, len(probe) // number.itemsize)
    if len(values) < 64:
        return
    if number.kind == "f":
        if _absurd(values):
            raise InputError(
                f"{file}: the values make no sense as {datatype.name}, so the samples are of "
                "another type. Pass it with --datatype."
            )
    elif number.itemsize == 1 and _centred_on_the_other_zero(values):
        looks, other = ("signed", "i8") if number.kind == "u" else ("unsigned", "u8")
        raise InputError(
            f"{file}: the values look {looks}, which {datatype.name} is not. Pass --datatype "
            f"{datatype.name[0]}{other}, or --datatype {datatype.name} if that is right."
        )


def _absurd(values: np.ndarray) -> bool:
    """Other types read as floats are huge or denormal. NaN alone is only gap fill."""
    sizes = np.abs(values)
    with np.errstate(invalid="ignore"):
        if 1e-30 < sizes.max() < 1e15:
            return False
        sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return bool(
        np.count_nonzero(sizes > 1e15) > len(values) / 20
        or np.count_nonzero(sizes < 1e-30) > max(len(values) / 4, len(sizes) / 2)
    )


def _centred_on_the_other_zero(values: np.ndarray) -> bool:
    """Noise crowds around zero. The two end codes are left out, as clipping crowds there too."""
    codes = values.view(np.uint8) ^ np.uint8(128 if values.dtype.kind == "i" else 0)
    counts = np.bincount(codes, minlength=256)
    near_ends = counts[1:24].sum() + counts[232:255].sum()
    return bool(near_ends > max(len(values) / 4, 8 * counts[64:192].sum()))
