"""Files written by other people's tools, and files that have tripped other readers."""

import json

import numpy as np

CAUSES = {
    "declared_too_wide.sigmf-meta": "holds 32 samples.*needs 64",
    "really_signed.cu8": "look signed.*--datatype ci8",
    "no_type.bin": "datatype is unknown.*--datatype",
    "wisig_cut.pkl": "truncated",
}


def head(recording, count=4):
    return recording.read(0, count).view(np.float32).reshape(-1, 2)


def test_cases(shared, load, refused):
    folder = shared / "formats/cases"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        if "error" in case:
            refused(folder / name, f"{name}.*{CAUSES[name]}")
            continue
        for recording, wanted in zip(
            load(folder / name), case.get("recordings", [case]), strict=True
        ):
            found = {
                **vars(recording),
                "bursts": len(recording.spans),
                "burst_length": recording.row_length,
                "emitters": [span.emitter for span in recording.spans],
            }
            for key in wanted.keys() - {"what", "head"}:
                assert found[key] == wanted[key], (name, key)
            if "head" in wanted:
                step = 1 / 128 if recording.datatype == "cu8" else 1e-4
                np.testing.assert_allclose(head(recording), wanted["head"], atol=step, err_msg=name)


def test_public_files(shared, load, refused):
    folder = shared / "formats/public"
    for case in json.loads((folder / "expected.json").read_text()):
        path = folder / case["file"]
        if "vars" in case:
            case |= case.get("cell_content") or case["vars"]["imaginary"]
            case["n"] = max(case.get("shape") or case["h5py_shape"])
        if "first" not in case:
            if path.suffix != ".sigmf-data":
                refused(path, "Git LFS" if path.suffix == ".cfile" else "data file .* is missing")
            continue
        untyped = path.suffix == ".iq"
        (recording,) = load(path, datatype=case["datatype"] if untyped else None)
        assert recording.samples == case["n"], path
        assert recording.sample_rate == (None if untyped else case.get("rate")), path
        first = np.reshape(case["first"], (4, -1))
        half_step = 0.5 / 128 if recording.datatype == "cu8" else 0
        found = head(recording)[:, : first.shape[1]] - half_step
        np.testing.assert_allclose(found, first, rtol=1e-6, err_msg=str(path))
        if "rms" in case:
            samples = np.concatenate(list(recording.chunks(50_000))) - half_step * (1 + 1j)
            assert np.isclose(np.sqrt(np.mean(abs(samples) ** 2)), case["rms"], rtol=1e-4)
            assert np.isclose(samples[case["peak"]["index"]], complex(*case["peak"]["value"]))


def test_real_sets_open_with_their_labels(shared, load):
    lora = load(shared / "data/lora/later.csv", labeled=True)
    assert len(lora) == 1200
    assert all(item.emitter in item.file and item.samples == 1024 for item in lora)
    sensors = load(shared / "data/sensors/test", labeled=True)
    assert len(sensors) == 87
    assert all(item.emitter in item.file and item.sample_rate == 250e3 for item in sensors)
