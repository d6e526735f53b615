"""Small radios that differ in carrier offset, their files, and a model that knows three of them."""

import json
import shutil
from dataclasses import dataclass

import numpy as np
import pytest

import emitprint
from emitprint.cli import main

LENGTH = 512
OFFSETS = {"alpha": -0.05, "bravo": 0.0, "charlie": 0.05, "zulu": 0.025}


def _bursts(name, count, seed=0):
    generator = np.random.default_rng([seed, list(OFFSETS).index(name)])
    symbols = np.exp(0.5j * np.pi * generator.integers(4, size=(count, LENGTH // 8)))
    turns = OFFSETS[name] * np.arange(LENGTH) + generator.random((count, 1))
    noise = generator.normal(0, 0.04, (count, LENGTH, 2)) @ [1, 1j]
    return (0.3 * (symbols.repeat(8, axis=1) * np.exp(2j * np.pi * turns) + noise)).astype("c8")


@pytest.fixture(scope="session")
def bursts():
    """`bursts(name, count, seed)`: rows from one radio."""
    return _bursts


@pytest.fixture(scope="session")
def capture():
    """`capture(names)`: an uncut recording with one burst from each, and where each starts."""

    def make(names, gap=12_000):
        noise = np.random.default_rng(5).normal(0, 0.012, (gap * (len(names) + 1), 2)) @ [1, 1j]
        starts = [gap * (index + 1) for index in range(len(names))]
        for index, (name, start) in enumerate(zip(names, starts, strict=True)):
            noise[start : start + LENGTH] = _bursts(name, 1, 100 + index)[0]
        return noise.astype("c8"), starts

    return make


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """`train/` holds three radios, and `test/` fresh bursts from them and from a stranger."""
    folder = tmp_path_factory.mktemp("data")
    for part, names, count, seed in [("train", list(OFFSETS)[:3], 60, 0), ("test", OFFSETS, 20, 1)]:
        for name in names:
            (folder / part / name).mkdir(parents=True)
            np.save(folder / part / name / "bursts.npy", _bursts(name, count, seed))
    return folder


@pytest.fixture(scope="session")
def model(data):
    path = data / "radios.model"
    emitprint.train(data / "train", path, method="spectrum")
    return path


@pytest.fixture
def own_model(model, tmp_path):
    """A copy that a test may change."""
    return shutil.copy(model, tmp_path / "own.model")


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        def refuse(constant):
            raise ValueError(f"{constant} is not JSON")

        return [json.loads(line, parse_constant=refuse) for line in self.out.splitlines()]

    def refused(self, *words):
        """Whether it ended as bad input should, with a message that holds these words."""
        assert (self.status, self.out) == (2, ""), self.err
        return all(str(word) in self.err for word in words)


@pytest.fixture
def run(capsys):
    """The command line, in this process."""

    def invoke(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return invoke
