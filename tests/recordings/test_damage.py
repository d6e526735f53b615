"""Whatever is done to a file, it either reads consistently or is refused by name."""

import io
import json
import pickle
import tarfile

import h5py
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from emitprint.errors import InputError
from emitprint.recordings import Span, open_recordings, write_sigmf

QUICK = settings(derandomize=True, deadline=None, database=None, max_examples=60)
OUR_PARSERS = ["a.wav", "a.rf64", "a.npy", "a.npz", "packed.npz", "a.pkl", "a.sigmf", "a.sigmf.gz"]
TEXTS = ["a.sigmf-meta", "a.csv"]
ABSURD = [b"\xff\xff\xff\xff", b"\xff\xff\xff\x7f", bytes(4), b"99999999999999999999", b"-1"]
VALUES = st.one_of(
    st.sampled_from([None, True, "", "x", "1e400", "\0", [], {}, [1], -1, 0, 0.5, 1e-320, 10**400]),
    st.integers(0, 100),
    st.floats(),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, noise):
    folder, x = tmp_path_factory.mktemp("damage"), noise(2, 16)
    pairs = x[..., None].view("f4")
    soundfile.write(folder / "a.wav", pairs[0], 250_000)
    soundfile.write(folder / "a.rf64", pairs[0], 250_000, "FLOAT")
    np.save(folder / "a.npy", x)
    np.savez(folder / "a.npz", x=x, y=[1, 2])
    np.savez_compressed(folder / "packed.npz", x=x, y=[1, 2])
    lists = dict.fromkeys(["tx_list", "rx_list", "capture_date_list", "equalized_list"], (0,))
    (folder / "a.pkl").write_bytes(pickle.dumps(lists | {"data": [[[[pairs]]]]}))
    write_sigmf(folder / "a", x, sample_rate=1, center_frequency=2, spans=[Span(0, 16, "a")])
    for name, mode in (("a.sigmf", "w"), ("a.sigmf.gz", "w:gz")):
        with tarfile.open(folder / name, mode) as archive:
            for member in ("a.sigmf-meta", "a.sigmf-data"):
                content, header = (folder / member).read_bytes(), tarfile.TarInfo(member)
                header.size = len(content)
                archive.addfile(header, io.BytesIO(content))
    (folder / "a.csv").write_text("file,emitter,start,length\na.npy,a,0,16\na.wav,b,,\n")
    savemat(folder / "a.mat", {"x": x})
    with h5py.File(folder / "a.h5", "w") as file:
        file["x"] = x
    (folder / "damaged.sigmf-data").write_bytes(x.tobytes())
    return folder


def reads_or_is_refused(path, content):
    path.write_bytes(content)
    try:
        for item in open_recordings(path):
            assert 0 < item.samples == sum(map(len, item.chunks()))
            assert all(0 <= s.start < s.start + s.length <= item.samples for s in item.spans)
            item.time_at(item.samples)
    except InputError as error:
        assert str(path.parent) in str(error)
        return False
    return True


def damaged(folder, name):
    return folder / ("damaged." + name.partition(".")[2])


@pytest.mark.parametrize("name", [*OUR_PARSERS, *TEXTS, "a.mat", "a.h5"])
def test_cut(folder, name):
    content = (folder / name).read_bytes()
    assert reads_or_is_refused(damaged(folder, name), content)
    sizes = np.linspace(0, min(len(content) - 2, 2100), 40, dtype=int)
    read = [reads_or_is_refused(damaged(folder, name), content[:size]) for size in sizes]
    assert not any(read) or name in ("a.wav", "a.rf64", "a.csv")


@pytest.mark.parametrize("name", [*OUR_PARSERS, *TEXTS, "a.mat"])
@QUICK
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=2) | st.sampled_from(ABSURD)),
        min_size=1,
        max_size=3,
    )
)
def test_altered(folder, name, edits):
    content = bytearray((folder / name).read_bytes())
    for place, patch in edits:
        start = int(place * min(len(content), 1600))
        content[start : start + len(patch)] = patch
    reads_or_is_refused(damaged(folder, name), content)


def test_matlab_tags_that_would_crash_scipy(folder):
    content = (folder / "a.mat").read_bytes()
    for kind in (0, 8, 14, 255):
        altered = content[:176] + bytes([kind]) + content[177:]
        assert not reads_or_is_refused(folder / "damaged.mat", altered)


@settings(QUICK, max_examples=200)
@given(
    head=st.dictionaries(
        st.sampled_from(["sample_rate", "num_channels", "offset", "trailing_bytes", "dataset"]),
        VALUES,
        max_size=1,
    ),
    items=st.lists(
        st.dictionaries(
            st.sampled_from(
                ["sample_start", "sample_count", "header_bytes", "frequency", "datetime", "label"]
            ),
            VALUES,
            max_size=2,
        ),
        max_size=2,
    ),
)
def test_sigmf_fields_of_any_value(folder, head, items):
    head, *items = ({f"core:{key}": item[key] for key in item} for item in (head, *items))
    head["core:datatype"] = "cf32_le"
    document = {"global": head, "captures": items, "annotations": items}
    reads_or_is_refused(folder / "damaged.sigmf-meta", json.dumps(document).encode())
