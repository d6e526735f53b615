import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from emitprint.bursts import BurstSet
from emitprint.bursts.burst import Burst, Framing


@pytest.fixture(autouse=True)
def _seeded():
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        yield


@pytest.fixture(scope="session")
def plain():
    """The plain networks and steps that the benchmark times."""
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks" / "plain.py"))


@pytest.fixture(scope="session")
def tones():
    """Makes bursts of emitters a, b and c, which differ in carrier offset."""

    def make(count, seed=0, length=128, window=128):
        rng = np.random.default_rng(seed)
        bursts = []
        for index in range(count):
            cycles = 0.07 * (index % 3 + 1) * np.arange(length) + rng.random()
            samples = np.exp(2j * np.pi * cycles) + 0.1 * rng.normal(size=(length, 2)) @ [1, 1j]
            facts = {"digest": int(rng.integers(2**63)), "emitter": "abc"[index % 3]}
            bursts.append(Burst("tones", index, length, samples.astype(np.complex64), **facts))
        return BurstSet.from_bursts(bursts, Framing(window))

    return make
