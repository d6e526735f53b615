"""Every method on one encoder, and every encoder under one method: learn, save, load, identify."""

import numpy as np
import pytest

import emitprint
from emitprint.methods import METHODS
from emitprint.networks import NETWORKS

WINDOW = 128
CHECKED_METHODS = [
    "ae",
    "amae",
    "byol",
    "caml",
    "cssl",
    "cvnn",
    "dcgan",
    "mae",
    "rdan",
    "rrn",
    "rssl",
    "sa2sei",
    "scratch",
    "simclr",
]
CHECKED_NETWORKS = ["complexnet", "csernet", "cvcnn", "efficientnet", "resnet", "vgg"]


def tones(per_emitter, seed):
    """Three radios that differ in carrier offset, each burst at a phase of its own."""
    generator = np.random.default_rng(seed)
    offsets = np.repeat([-0.2, 0.05, 0.35], per_emitter)[:, None]
    turns = offsets * np.arange(WINDOW) + generator.random(offsets.shape)
    noise = generator.normal(0, 0.1, (len(offsets), 2 * WINDOW)).view(complex)
    names = np.repeat(["a", "b", "c"], per_emitter).tolist()
    return (np.exp(2j * np.pi * turns) + noise).astype(np.complex64), names


def check(method, network, folder):
    file, (x, names) = folder / "trained.model", tones(10, seed=1)
    options = {"method": method, "network": network, "settings": {"precision": "float32"}}
    trained = emitprint.train(tones(6, seed=0), file, epochs=8, finetune_epochs=20, **options)
    stages = ["pretrain", "finetune"] if METHODS.get(method).pretrains else ["finetune"]
    for stage in stages:
        # A generator's loss rises as its discriminator, the encoder, learns.
        term = "discriminator" if (method, stage) == ("dcgan", "pretrain") else "loss"
        curve = trained.history[f"{stage}_{term}"]
        assert curve[-1] < max(curve[:3]), stage
    verdicts = emitprint.identify(file, x)
    assert verdicts == emitprint.identify(trained, x)
    assert np.mean([v.closest == name for v, name in zip(verdicts, names, strict=True)]) >= 0.9


def test_nothing_is_left_out():
    assert sorted(CHECKED_METHODS) == list(METHODS.classes)
    assert sorted(CHECKED_NETWORKS) == list(NETWORKS.classes)


@pytest.mark.parametrize("method", CHECKED_METHODS)
def test_method(method, tmp_path):
    check(method, "complexnet", tmp_path)


@pytest.mark.parametrize("network", CHECKED_NETWORKS)
def test_encoder(network, tmp_path):
    check("amae", network, tmp_path)
