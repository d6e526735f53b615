import os
import pickle

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from emitprint.recordings import array_layout, numpy_files

LAYOUTS = {
    "complex": lambda x: x,
    "complex128": lambda x: x.astype(">c16"),
    "fortran": np.asfortranarray,
    "planes": lambda x: np.stack([x.real, x.imag], axis=-2),
    "pairs": lambda x: np.stack([x.real, x.imag], axis=-1),
    "image": lambda x: np.stack([x.real, x.imag], axis=-2)[..., None],
}


def save_hdf5(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array


def save_mat_73(path, **arrays):
    """As MATLAB writes: axes reversed, complex as a compound, and texts as a cell of characters."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in arrays.items():
            array = np.atleast_2d(value).T
            if array.dtype.kind == "c":
                array = np.rec.fromarrays([array.real, array.imag], names="real,imag")
            elif array.dtype.kind == "O":
                for number, text in enumerate(value):
                    file[f"#refs#/{number}"] = np.array([[ord(c)] for c in text], "u2")
                    file[f"#refs#/{number}"].attrs["MATLAB_class"] = np.bytes_("char")
                references = [[file[f"#refs#/{n}"].ref] for n in range(len(value))]
                array = np.array(references, h5py.ref_dtype)
            file[name] = array


SAVERS = {
    "a.npz": np.savez,
    "packed.npz": np.savez_compressed,
    "a.h5": save_hdf5,
    "v5.mat": lambda path, **arrays: savemat(path, arrays, do_compression=True),
    "v73.mat": save_mat_73,
}


def emitters(recording):
    return [span.emitter for span in recording.spans]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(70,), (9, 20), (3, 70)])
def test_layouts_read_alike_across_blocks(tmp_path, monkeypatch, load, noise, layout, shape):
    monkeypatch.setattr(array_layout, "_BLOCK", 48)
    monkeypatch.setattr(array_layout, "_SCATTERED_BLOCK", 64)
    monkeypatch.setattr(numpy_files, "_MAPPED_BYTES", 200)
    x = noise(*shape)
    np.save(tmp_path / "a.npy", array := LAYOUTS[layout](x))
    for item in load([tmp_path / "a.npy", array]):
        assert item.row_length == (shape[1] if shape[1:] else None)
        np.testing.assert_array_equal(np.concatenate(list(item.chunks(37))), x.ravel())
        np.testing.assert_array_equal(item.read(3, 999), x.ravel()[3:])


def test_reading_never_hands_out_the_users_array(load, noise):
    x = noise(2, 20)
    (item,) = load(x)
    item.read(0, 40)[:] = 0
    np.testing.assert_array_equal(item.read(0, 40), noise(2, 20).ravel())
    np.testing.assert_array_equal(x, noise(2, 20))


def test_integers_are_scaled(load):
    assert load(np.full((20, 2), [16384, -8192], np.int16))[0].read(0, 1) == 0.5 - 0.25j


@pytest.mark.parametrize("name", SAVERS)
@pytest.mark.parametrize("layout", ["complex", "planes"])
def test_samples_labels_and_rate_in_one_file(tmp_path, load, noise, name, layout):
    x, labels = noise(3, 20), np.array([300.0, 7.0, 300.0])
    SAVERS[name](tmp_path / name, X=LAYOUTS[layout](x), Y=labels, day=[1, 1, 2], fs=2e6, snr=labels)
    (item,) = load(tmp_path / name, labeled=True)
    np.testing.assert_array_equal(item.read(0, 99), x.ravel())
    assert emitters(item) == ["300", "7", "300"]
    assert (item.spans[2].columns, item.sample_rate) == ({"day": "2"}, 2e6)


@pytest.mark.parametrize("name", SAVERS)
def test_several_variables_need_a_choice(tmp_path, load, refused, noise, name):
    path = tmp_path / name
    SAVERS[name](path, X_train=noise(2, 20), X_test=noise(3, 20), y_train=[1, 2], y_test=[3, 4, 5])
    refused(path, "(?=.*X_train)(?=.*X_test).*--variable")
    refused(path, "no variable 'z'", variable="z")
    assert emitters(load(path, variable="X_test")[0]) == ["3", "4", "5"]


@pytest.mark.parametrize("name", ["v5.mat", "v73.mat"])
def test_matlab_orientation(tmp_path, load, noise, name):
    path, x = tmp_path / name, noise(3, 20)
    SAVERS[name](path, x=x.T, labels=np.array(["é", "bb", "007"], object))
    (item,) = load(path)
    np.testing.assert_array_equal(item.read(0, 99), x.ravel())
    assert emitters(item) == ["é", "bb", "007"]
    for vector in (x[:1], x[:1].T):
        SAVERS[name](path, x=vector)
        assert [(item.samples, item.row_length) for item in load(path)] == [(20, None)]
    SAVERS[name](path, x=noise(40, 20))
    assert "transpose" in load(path)[0].notes[0]


def test_matlab_struct(tmp_path, load, noise):
    savemat(tmp_path / "a.mat", {"capture": {"iq": noise(30), "Fs": 1e6, "label": "radio"}})
    assert [(r.samples, r.sample_rate, r.emitter) for r in load(tmp_path)] == [(30, 1e6, "radio")]


@pytest.mark.parametrize(
    ("samples", "labels"),
    [
        ("X_train_10Class", "Y_train_10Class"),
        ("x", "y"),
        ("train_data", "train_labels"),
        ("Wifi-X", "Wifi-Y"),
        ("bursts", "labels"),
        ("day1", "day1_labels"),
    ],
)
def test_labels_beside_an_array(tmp_path, load, noise, samples, labels):
    np.save(tmp_path / samples, noise(300, 16))
    np.save(tmp_path / labels, np.arange(300)[:, None])
    for source in (tmp_path, sorted(tmp_path.iterdir())):
        (item,) = load(source, labeled=True)
        assert emitters(item) == [str(number) for number in range(300)]


def test_labels_in_memory(load, noise):
    x = noise(3, 20)
    assert emitters(load((x, ["a", " b", "a"]), labeled=True)[0]) == ["a", "b", "a"]
    assert emitters(load((x, np.eye(4)[[3, 0, 3]]))[0]) == ["3", "0", "3"]
    assert emitters(load((x, [1, np.nan, 2]), labeled=True)[0]) == ["1", "2"]
    pairs = [(x, "a"), (x[0], "b")]
    assert [item.emitter for item in load(pairs, labeled=True)] == ["a", "b"]


def test_bad_arrays(tmp_path, refused, noise):
    refused((noise(3, 20), [1, 2]), "3 bursts.*labels")
    refused((noise(3, 20), [0.5, 1, 2]), "fractions")
    refused(noise(3, 20), "no labels", labeled=True)
    refused(noise(3, 20).real, "does not hold IQ")
    refused(noise(2, 3, 20), "does not hold IQ")
    refused(noise(100, 4), "transpose")
    refused(noise(0, 20), "empty")
    refused([], "No input")
    np.save(path := tmp_path / "x.npy", noise(3, 20))
    np.save(tmp_path / "y.npy", np.array([{}, {}, {}]))
    refused(path, "y.npy.*Python objects")
    (tmp_path / "y.npy").unlink()
    content = path.read_bytes()
    path.write_bytes(content[:-1])
    refused(path, "is cut")
    path.write_bytes(content * 2)
    refused(path, "more than one array")


def test_hdf5_compounds_groups_and_attributes(tmp_path, load):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["run/samples"] = np.array([(-8192, 16384)] * 20, [("Q", "i2"), ("I", "i2")])
        file["run/samples"].attrs["center_frequency"] = 9e8
        file.attrs["sample_rate"] = 1e6
    (item,) = load(tmp_path)
    assert (item.read(19, 5), item.sample_rate, item.center_frequency) == (0.5 - 0.25j, 1e6, 9e8)


def test_hdf5_values_that_are_not_in_the_file(tmp_path, refused, noise):
    noise(20).tofile(tmp_path / "other")
    for options in (
        {"shape": (20,), "external": [(str(tmp_path / "other"), 0, 160)]},
        {"shape": (10**12, 1000), "chunks": (1, 1000)},
    ):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file.create_dataset("x", dtype="c8", **options)
        refused(tmp_path / "a.h5", "never written, or lie in another file")


def test_lora_rffi(tmp_path, load, noise):
    x = noise(3, 20)
    save_hdf5(tmp_path / "a.h5", data=np.hstack([x.real, x.imag]), label=[[31.0, 31.0, 32.0]])
    (item,) = load(tmp_path)
    np.testing.assert_array_equal(item.read(0, 99), x.ravel())
    assert emitters(item) == ["31", "31", "32"]


def wisig(cells, equalized=(1, 0)):
    pairs = [LAYOUTS["pairs"](cell) for cell in cells]
    pairs[3] = np.asfortranarray(pairs[3]).astype(float)
    data = [[[[-pairs[2 * tx + rx], pairs[2 * tx + rx]]] for rx in (0, 1)] for tx in (0, 1)]
    return {
        "tx_list": ["14-7", np.str_("1-10")],
        "rx_list": np.array(["1-1", "2-1"]),
        "capture_date_list": ["2021_03_01"],
        "equalized_list": list(equalized),
        "max_sig": np.int64(3),
        "data": data,
    }


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_wisig(tmp_path, monkeypatch, load, noise, protocol):
    monkeypatch.setattr(array_layout, "_BLOCK", 512)
    x = noise(6, 256)
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(wisig(np.split(x, [1, 1, 3])), protocol))
    (item,) = load(tmp_path, labeled=True)
    np.testing.assert_array_equal(item.read(0, 9999), x.ravel())
    assert emitters(item) == ["14-7"] + ["1-10"] * 5
    assert item.spans[-1].columns == {"receiver": "2-1", "day": "2021_03_01"}


def test_a_pickle_never_runs(tmp_path, refused, noise):
    class Command:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    path, content = tmp_path / "a.pkl", wisig(noise(4, 1, 256))
    for value, cause in (
        (content | {"max_sig": Command()}, "asks for.*mkdir"),
        (content | {"tx_list": ["a"]}, "does not match"),
        ([1, 2], "not a WiSig set"),
    ):
        path.write_bytes(pickle.dumps(value))
        refused(path, cause)
    assert not (tmp_path / "ran").exists()
