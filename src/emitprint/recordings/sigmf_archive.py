"""A SigMF archive: one or more recordings in a tar or zip file."""

import posixpath

from emitprint.errors import InputError
from emitprint.recordings import packed, sigmf
from emitprint.recordings.filenames import natural_key
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.sigmf_meta import read_meta


def open_archive(path: str, options: ReadOptions) -> list[Recording]:
    """The recordings in order of name. Where there are several, each is named `path#member`."""
    members = packed.members(path, _is_wanted)
    metas = sorted((name for name in members if name.endswith(sigmf.META)), key=natural_key)
    if not metas:
        raise InputError(f"{path}: holds no {sigmf.META} file, so it is not a SigMF archive.")
    recordings, unused = [], {name for name in members if name.endswith(sigmf.DATA)}
    for name in metas:
        base = sigmf.base_of(name)
        file = path if len(metas) == 1 else f"{path}#{posixpath.normpath(base)}"
        meta = read_meta(members[name], file)
        data = base + sigmf.DATA
        if meta.dataset is not None:
            data = posixpath.join(posixpath.dirname(name), meta.dataset)
        if data not in members:
            raise InputError(f"{path}: the data of {name} is missing. Pack {data} with it.")
        unused.discard(data)
        recordings += sigmf.join(file, meta, members[data], options)
    if unused:
        raise InputError(f"{path}: the metadata of {min(unused)} is missing. Pack it too.")
    return recordings


def _is_wanted(name: str) -> bool:
    """Any file may be a core:dataset, except the `._name` that macOS packs beside each."""
    return not name.endswith("/") and not posixpath.basename(name).startswith("._")
