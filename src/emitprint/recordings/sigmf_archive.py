"""Several SigMF recordings as one: an archive (tar or zip), or a collection that names them."""

import posixpath
from pathlib import Path

from emitprint.errors import InputError
from emitprint.recordings import binary, packed, sigmf
from emitprint.recordings.filenames import natural_key
from emitprint.recordings.recording import ReadOptions, Recording
from emitprint.recordings.sigmf_meta import read_json, read_meta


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


def open_collection(path: str, options: ReadOptions) -> list[Recording]:
    """The recordings that a collection names, which lie beside it."""
    document = read_json(binary.whole_file(path), path)
    try:
        streams = document["collection"]["core:streams"]
        names = [item["name"] if isinstance(item, dict) else item[0] for item in streams]
        metas = [Path(path).with_name(name.removesuffix(sigmf.META) + sigmf.META) for name in names]
    except (LookupError, TypeError, AttributeError, ValueError):
        metas = []
    if not metas or not all(meta.is_file() for meta in metas):
        raise InputError(
            f"{path}: core:streams must name recordings that lie in the same folder. Correct it, "
            "or pass the folder."
        )
    return [item for meta in metas for item in sigmf.open_sigmf(str(meta), options)]


def _is_wanted(name: str) -> bool:
    """Any file may be a core:dataset, except the `._name` that macOS packs beside each."""
    return not name.endswith("/") and not posixpath.basename(name).startswith("._")
