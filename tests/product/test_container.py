import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

from emitprint import InputError
from emitprint.model import container
from emitprint.model.container import is_container, read_container, write_container

META = {"names": ["é", "007"], "threshold": -1.5, "part": None}
TENSORS = {
    "transposed": np.arange(6, dtype=np.complex64).reshape(2, 3).T * 1j,
    "scalar": np.array(2.5),
    "empty": np.zeros((0, 4), np.float32),
    "digests": np.array([2**64 - 1], np.uint64),
}


@pytest.fixture
def path(tmp_path):
    write_container(tmp_path / "a.model", "model", META, TENSORS)
    return tmp_path / "a.model"


def assert_unchanged(meta, tensors):
    assert meta == META
    assert tensors.keys() == TENSORS.keys()
    for name, array in TENSORS.items():
        np.testing.assert_array_equal(tensors[name], array, strict=True)


def test_what_is_written_is_read_back(path):
    assert_unchanged(*read_container(path, "model"))
    assert is_container(path)


def test_no_cut_or_changed_byte_is_misread(path):
    whole = path.read_bytes()
    for index in range(len(whole)):
        path.write_bytes(whole[:index])
        with pytest.raises(InputError, match=r"a\.model"):
            read_container(path, "model")
        path.write_bytes(whole[:index] + bytes([whole[index] ^ 1]) + whole[index + 1 :])
        try:
            assert_unchanged(*read_container(path, "model"))
        except InputError as error:
            assert "a.model" in str(error)


def test_other_files_are_named_for_what_they_are(path, monkeypatch):
    with pytest.raises(InputError, match="is an emitprint model file"):
        read_container(path, "encoder")
    with monkeypatch.context() as newer:
        newer.setattr(container, "FORMAT_VERSION", container.FORMAT_VERSION + 1)
        write_container(path, "model", META, TENSORS)
    with pytest.raises(InputError, match="Upgrade"):
        read_container(path, "model")
    for write in (lambda: path.write_bytes(pickle.dumps(META)), lambda: save_file({}, path)):
        write()
        with pytest.raises(InputError, match="is not an emitprint model"):
            read_container(path, "model")
    with pytest.raises(InputError, match="no such model"):
        read_container(path.with_name("missing"), "model")


def test_a_failed_write_leaves_the_old_file(path):
    with pytest.raises(Exception, match=r"(?i)dtype|object|type"):
        write_container(path, "model", {}, {"objects": np.array([object()])})
    assert_unchanged(*read_container(path, "model"))
    assert list(path.parent.iterdir()) == [path]
