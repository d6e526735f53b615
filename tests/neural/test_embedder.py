import logging

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from emitprint.bursts import windows
from emitprint.errors import InputError
from emitprint.model import network
from emitprint.model.network import NetworkEmbedder
from emitprint.model.quantize import quantize, quantize_if_faithful
from emitprint.networks import build_network
from emitprint.networks.export import to_onnx
from emitprint.networks.heads import Classifier
from emitprint.networks.layers import as_channels
from emitprint.options import TrainOptions
from emitprint.training.neural import finetune


def exported(name, **settings):
    classifier = Classifier(build_network(name, 128, **settings), 3, 0.3, name == "complexnet")
    with torch.no_grad():
        for _ in range(20):  # so that batch norm has statistics of its own
            classifier(torch.randn(4, 2, 128) + 0.5)
    return classifier, NetworkEmbedder(to_onnx(classifier), 128)


def bursts(*lengths):
    return [torch.randn(length, dtype=torch.complex64).numpy() for length in lengths]


@pytest.fixture(scope="module")
def trained(tones):
    options = TrainOptions("scratch", device="cpu", finetune_epochs=15)
    return finetune(tones(24), "abc", options)[0]


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("csernet", {}),
        ("small", {}),
        *(("complexnet", {"activation": kind}) for kind in ("crelu", "modrelu", "zrelu")),
    ],
)
def test_the_graph_gives_pytorchs_mean_over_all_windows(name, settings):
    classifier, embedder = exported(name, **settings)
    samples = bursts(128, 40, 1000)
    got = NetworkEmbedder.from_state(*embedder.state())(samples)
    for row, burst in enumerate(samples):
        expected = classifier(as_channels(torch.from_numpy(windows(burst, 128))))
        for ours, theirs in zip(got, expected, strict=True):
            assert_allclose(ours[row], theirs.detach().mean(0), atol=1e-4)


def test_a_bursts_result_does_not_depend_on_its_batch_or_the_threads(monkeypatch):
    _, embedder = exported("small")
    samples = bursts(*[128, 300, 20_000, 90] * 5)
    monkeypatch.setattr(network, "_threads", lambda: 3)
    alone = np.concatenate([embedder([burst]).features for burst in samples])
    assert_allclose(embedder(samples).features, alone, atol=1e-5)
    assert embedder([]).logits.shape == (0, 3)


def test_a_graph_that_cannot_load_is_an_input_error():
    with pytest.raises(InputError, match="cannot load"):
        NetworkEmbedder(b"nonsense", 128)(bursts(128))


def test_int8_is_small_repeatable_and_names_the_same_emitters(trained, tones, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    samples = [burst.samples for burst in tones(60, seed=1)]
    rounded = quantize(trained, samples[:30])
    assert logging.root.handlers == []
    assert rounded.int8 and len(rounded.graph) < len(trained.graph) / 2
    assert rounded.graph == quantize(trained, samples[:30]).graph
    before, after = trained(samples[30:]).logits, rounded(samples[30:]).logits
    assert np.array_equal(before.argmax(1), after.argmax(1))
    assert 0 < np.std(after - before) < 0.1 * np.std(before)


def test_int8_is_kept_only_where_it_agrees(trained, tones):
    assert quantize_if_faithful(trained, tones(30, seed=2)).int8
    noise = tones(300).map(lambda _: bursts(128)[0])
    assert quantize_if_faithful(trained, noise) is trained


@pytest.mark.parametrize("allowed", [True, False])
def test_a_long_window_is_rounded_unless_the_user_declines(tones, monkeypatch, allowed):
    monkeypatch.setattr("emitprint.model.quantize.quantize_if_faithful", lambda *_: "tried")
    options = TrainOptions("scratch", finetune_epochs=0, settings={"int8": allowed})
    embedder, _ = finetune(tones(3, length=1024, window=1024), "abc", options)
    assert (embedder == "tried") == allowed
