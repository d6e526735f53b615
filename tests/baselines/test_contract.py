"""Every method on one encoder, and every encoder under one method: learn, save, load, identify."""

import numpy as np
import pytest

import emitprint
from emitprint.methods import METHODS
from emitprint.networks import NETWORKS

WINDOW = 128
CHECKED_METHODS = [
    *("caml", "ae", "dcgan", "mae", "amae", "byol", "simclr", "sa2sei", "scratch"),
    *("cssl", "cvnn", "rssl", "rdan", "rrn"),
]
CHECKED_NETWORKS = ["complexnet", "csernet", "cvcnn", "efficientnet", "resnet", "small", "vgg"]


def tones(per_emitter, seed):
    """Three radios that differ in carrier offset, each burst at a phase of its own."""
    generator = np.random.default_rng(seed)
    offsets = np.repeat([-0.2, 0.05, 0.35], per_emitter)[:, None]
    turns = offsets * np.arange(WINDOW) + generator.uniform(0, 0.2, offsets.shape)
    noise = generator.normal(0, 0.1, (len(offsets), 2 * WINDOW)).view(complex)
    names = np.repeat(["a", "b", "c"], per_emitter).tolist()
    return (np.exp(2j * np.pi * turns) + noise).astype(np.complex64), names


def check(method, network, folder, steps):
    file, (x, names) = folder / "trained.model", tones(10, seed=1)
    # A momentum method's loss rises until its queue is full, so the queue holds just one batch.
    settings = {"queue": 18} if hasattr(METHODS.get(method).Settings, "queue") else {}
    options = {"method": method, "network": network, "settings": settings}
    trained = emitprint.train(tones(6, seed=0), file, epochs=6, finetune_epochs=steps, **options)
    stages = ["pretrain", "finetune"] if METHODS.get(method).pretrains else ["finetune"]
    for stage in stages:
        # A generator's loss rises as its discriminator, the encoder, learns.
        term = "discriminator" if (method, stage) == ("dcgan", "pretrain") else "loss"
        curve = trained.history[f"{stage}_{term}"]
        assert curve[-1] < max(curve[:3]), stage
    verdicts = emitprint.identify(file, x)
    before = emitprint.identify(trained, x)
    assert [v.closest for v in verdicts] == [v.closest for v in before]
    assert [v.score for v in verdicts] == pytest.approx([v.score for v in before], abs=1e-4)
    assert np.mean([v.closest == name for v, name in zip(verdicts, names, strict=True)]) >= 0.9


def test_nothing_is_left_out():
    assert sorted(CHECKED_METHODS) == list(METHODS.classes)
    assert sorted(CHECKED_NETWORKS) == list(NETWORKS.classes)


@pytest.mark.parametrize("method", CHECKED_METHODS)
def test_method(method, tmp_path):
    check(method, "complexnet", tmp_path, steps=30)


@pytest.mark.parametrize("network", CHECKED_NETWORKS)
def test_encoder(network, tmp_path):
    check("amae", network, tmp_path, steps=10)
