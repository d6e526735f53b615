from pathlib import Path

import numpy as np
import pytest

from emitprint.recordings import open_recordings, source_files


@pytest.fixture
def tree(tmp_path, noise):
    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            noise(64).tofile(tmp_path / name)
        return tmp_path

    return make


def test_natural_order_and_stray_files(tree, load, caplog):
    folder = tree(
        *("u10/1.cf32", "u2/day/10.cf32", "u2/day/9.cf32", "README", "u2/.DS_Store"),
        *("u2/._1.cf32", "u2/Thumbs.db", "__MACOSX/u2/1.cf32", ".git/a.bin", "u2/notes.txt"),
    )
    (folder / "u2/loop").symlink_to(folder)
    found = [(item.emitter, Path(item.file).name) for item in load(folder, labeled=True)]
    assert found == [("u2", "9.cf32"), ("u2", "10.cf32"), ("u10", "1.cf32")]
    assert not caplog.text
    assert {item.emitter for item in load(folder)} == {None}


def test_unknown_files_are_reported_or_read_as_told(tree, load, caplog):
    folder = tree("a.cf32", "b.001", "README")
    assert len(load(folder)) == 1
    assert "b.001" in caplog.text
    assert len(load(folder, datatype="cf32")) == 2


def test_folders_without_recordings_or_labels(tree, refused):
    refused(tree("README"), "no recordings")
    refused(tree("a/1.cf32", "loose.cf32"), "loose.cf32.*no labels", labeled=True)


def test_a_batch_goes_on_past_bad_files(tree):
    folder, errors = tree("1.cf32", "2.bin", "3.cf32", "4.npy"), []
    found = list(open_recordings([folder / "none", folder], on_error=errors.append))
    assert [Path(item.file).name for item in found] == ["1.cf32", "3.cf32"]
    assert [Path(str(error).split(":")[0]).name for error in errors] == ["none", "2.bin", "4.npy"]


@pytest.mark.parametrize(
    ("labels", "outcome"),
    [
        (("a", None), ["a", "b"]),
        (("x", "y"), ["x", "y"]),
        (("b", "a"), "folder of 'a'.*labeled 'b'"),
        (("wifi", "wifi"), "unclear"),
        (("wifi", None), "unclear"),
    ],
)
def test_subfolders_against_labels_inside(
    tmp_path, sigmf_pair, load, refused, noise, labels, outcome
):
    for folder, label in zip("ab", labels, strict=True):
        sigmf_pair(noise(64), [], [{"sample_count": 9, "label": label}], name=f"{folder}/1")
    if isinstance(outcome, str):
        refused(tmp_path, outcome, labeled=True)
    else:
        assert [item.spans[0].emitter for item in load(tmp_path, labeled=True)] == outcome


def test_source_files_include_what_is_read_through_others(tmp_path, sigmf_pair, noise):
    sigmf_pair(noise(64), dataset="other.dat")
    np.save(tmp_path / "x.npy", noise(2, 20))
    np.save(tmp_path / "y.npy", [1, 2])
    (tmp_path / "m.csv").write_text("file\na.sigmf-meta\nx.npy\n")
    assert source_files([tmp_path / "m.csv", noise(20)]) == set(tmp_path.iterdir())
