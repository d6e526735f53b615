import json

import numpy as np
import pytest

from emitprint.errors import InputError
from emitprint.recordings import ReadOptions, open_recordings


@pytest.fixture(scope="session")
def noise():
    """noise(*shape): complex64 samples well inside full scale."""

    def make(*shape, seed=0):
        parts = np.random.default_rng(seed).normal(0, 0.1, (*shape, 2)).astype(np.float32)
        return parts.view(np.complex64)[..., 0]

    return make


@pytest.fixture(scope="session")
def load():
    """load(source, labeled=False, **options): a list of recordings."""

    def run(source, labeled=False, **options):
        return list(open_recordings(source, ReadOptions(**options), labeled=labeled))

    return run


@pytest.fixture(scope="session")
def refused(load):
    """refused(source, pattern, ...): opening must fail with a message that matches."""

    def run(source, pattern, **options):
        with pytest.raises(InputError, match=pattern):
            for recording in load(source, **options):
                recording.read(0, 16)

    return run


@pytest.fixture
def sigmf_pair(tmp_path):
    """sigmf_pair(data, captures, annotations, name, **core): the path of new metadata."""

    def write(data, captures=(), annotations=(), name="a", **head):
        def core(item):
            return {f"core:{key}": value for key, value in item.items()}

        document = {
            "global": core({"datatype": "cf32_le", "version": "1.2.0"} | head),
            "captures": [core(item) for item in captures],
            "annotations": [core(item) for item in annotations],
        }
        path = tmp_path / f"{name}.sigmf-meta"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(document))
        (path.parent / head.get("dataset", path.stem + ".sigmf-data")).write_bytes(bytes(data))
        return path

    return write
