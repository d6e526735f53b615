"""Radios of one model that differ in carrier offset, and a default model that knows four."""

import numpy as np
import pytest

import emitprint

LENGTH, SYMBOL = 256, 4
OFFSETS = {"a": -0.03, "b": -0.01, "c": 0.012, "d": 0.03, "stranger": 0.001, "far": 0.06}
KNOWN = ["a", "b", "c", "d"]


def send(names, count, seed=0, *, snr_db=25, echo=0.0, shift=0.0, message=None):
    """Rows and their labels. `message(name)` numbers the payload that a radio repeats."""
    rng, rows = np.random.default_rng(seed), []
    for name in names:
        source = rng if message is None else np.random.default_rng(message(name))
        symbols = source.integers(4, size=(1 if message else count, LENGTH // SYMBOL))
        x = np.exp(0.5j * np.pi * symbols).repeat(SYMBOL, axis=1)
        turns = (OFFSETS[name] + shift) * np.arange(LENGTH) + rng.random((count, 1))
        x = x * np.exp(2j * np.pi * turns)
        x = x + echo * np.exp(1j * list(OFFSETS).index(name)) * np.roll(x, 2, axis=1)
        rows.append(x + rng.normal(0, 10 ** (-snr_db / 20) / 2**0.5, (*x.shape, 2)) @ [1, 1j])
    return np.concatenate(rows).astype("c8"), np.repeat(names, count)


@pytest.fixture(scope="session", name="send")
def send_fixture():
    return send


@pytest.fixture(scope="session")
def known():
    return KNOWN


@pytest.fixture(scope="session")
def model():
    """Five shots each, and a pool that also holds a stranger."""
    return emitprint.train(send(KNOWN, 5), unlabeled=send([*KNOWN, "stranger"], 80, 1)[0])


@pytest.fixture(scope="session")
def measure():
    return lambda model, labeled: emitprint.evaluate(model, labeled).metrics
