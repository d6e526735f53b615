import math

import numpy as np
import pytest
import scipy.stats
import torch
from torch.testing import assert_close

from emitprint.methods.supervised import Supervised
from emitprint.methods.views import ViewSettings, augmented, random_crop
from emitprint.networks import build_network, csernet
from emitprint.networks.heads import Classifier
from emitprint.networks.layers import as_channels
from emitprint.options import TrainOptions
from emitprint.training.devices import start_fabric
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper

GENERATOR = torch.default_generator


def build(method, window=128, **settings):
    return Setup.of(TrainOptions(method=method, settings=settings)).build(window)


def noise(rows, length=128):
    return torch.randn(rows, length, dtype=torch.complex64)


def cosine(a, b):
    return float(a @ b / (a.norm() * b.norm()))


@pytest.mark.parametrize("batch", [2, 5])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"mask_ratio": 0.7, "masking": "same-ratio", "projection_depth": 0},
        {"projection_depth": 3, "reconstruction_weight": 0},
        {"contrastive_weight": 0, "decoder": "mirrored"},
    ],
)
@torch.no_grad()
def test_caml_loss_equals_a_loop_over_equations_16_to_21(batch, settings):
    method = build("caml", **settings)
    views = x, view1, view2, hidden1, hidden2 = method.views(noise(batch), GENERATOR)
    z1, z2 = method.encoder(as_channels(view1)), method.encoder(as_channels(view2))
    p1, p2 = method.head1(z1), method.head2(z2)
    reconstruction = contrast = 0.0
    for i in range(batch):
        for z, hidden in (z1, hidden1), (z2, hidden2):
            restored = torch.complex(*method.decoder(z)[i])
            errors = [abs(x[i, n] - restored[n]) ** 2 for n in range(128) if hidden[i, n]]
            reconstruction += sum(errors) / (2 * 128) / (2 * batch)
        for own, other in (p1, p2), (p2, p1):
            positive = math.exp(cosine(own[i], other[i]))
            negatives = sum(math.exp(cosine(own[i], other[j])) for j in range(batch) if j != i)
            contrast -= math.log(positive / (positive + negatives)) / (2 * batch)
    expected = (
        settings.get("reconstruction_weight", 1) * reconstruction
        + settings.get("contrastive_weight", 1) * contrast
    )
    assert float(method.step(*views).loss) == pytest.approx(float(expected), rel=1e-5)


@pytest.mark.parametrize(
    ("masking", "hidden"), [("complementary", 120), ("same-ratio", 80), ("ratios-sum-to-one", 120)]
)
def test_caml_masks(masking, hidden):
    x = noise(64, 200)
    before = x.clone()
    target, view1, view2, hidden1, hidden2 = build("caml", 200, masking=masking).views(x, GENERATOR)
    assert torch.equal(target, before)
    assert hidden1.sum(1).eq(80).all() and hidden2.sum(1).eq(hidden).all()
    assert hidden1.int().diff(prepend=torch.zeros(64, 1)).eq(1).sum(1).eq(1).all()
    assert hidden1.int().argmax(1).unique().numel() > 32
    assert torch.equal(hidden2, ~hidden1) == (masking == "complementary")
    for view, mask in (view1, hidden1), (view2, hidden2):
        assert float(view[mask].var()) == pytest.approx(0.01, rel=0.1)
        assert float((view - x)[~mask].var()) == pytest.approx(0.01, rel=0.1)


@pytest.mark.parametrize(("batch", "queue", "temperature"), [(2, 50, 0.05), (6, 4, 0.5)])
def test_cssl_loss_queue_and_momentum_equal_a_loop(batch, queue, temperature):
    method = build("cssl", queue=queue, temperature=temperature, momentum=0.9)
    with torch.no_grad():
        for parameter in method.encoder.parameters():
            parameter.add_(0.1 * torch.randn_like(parameter))
        views = method.views(noise(batch), GENERATOR)
        queries, keys = method.embed(views[0]), method.embed(views[1], method.key_encoder)
    expected = 0.0
    for query, key in zip(queries, keys, strict=True):
        terms = [math.exp(cosine(query, other) / temperature) for other in (key, *method.queue)]
        expected -= math.log(terms[0] / sum(terms)) / batch
    loss = method.step(*views).loss
    assert loss.item() == pytest.approx(expected, rel=1e-4)

    loss.backward()
    assert all(parameter.grad is None for parameter in method.key_encoder.parameters())
    old_queue, old_weight = method.queue.clone(), method.key_encoder.output.weight.clone()
    method.after_step()
    newest_first = [*(key / key.norm() for key in keys), *old_queue]
    assert_close(method.queue, torch.stack(newest_first[:queue]))
    assert_close(
        method.key_encoder.output.weight, 0.9 * old_weight + 0.1 * method.encoder.output.weight
    )


def test_a_crop_is_contiguous_and_reaches_both_ends():
    crops = random_crop(torch.arange(10).expand(200, 10), 0.6, GENERATOR)
    assert crops.shape == (200, 6) and crops.diff().eq(1).all()
    assert crops[:, 0].unique().tolist() == [0, 1, 2, 3, 4]


def test_cssl_views_have_uniform_phase_and_uniform_jitter():
    x = torch.ones(300, 2000, dtype=torch.complex64)
    view = augmented(x, ViewSettings(jitter=0.2), build_network("complexnet", 2000), GENERATOR)
    assert view.shape == (300, 1000)
    assert scipy.stats.kstest(view.mean(1).angle(), "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01
    assert scipy.stats.kstest(view.var(1), "uniform", (0, 0.2)).pvalue > 0.01


def test_a_network_of_fixed_length_gets_its_crop_between_zeros():
    view = augmented(noise(4), ViewSettings(), build_network("csernet", 128), GENERATOR)
    assert view.shape == (4, 128) and view.ne(0).sum(1).eq(64).all()


@torch.no_grad()
def test_finetuning_loss_equals_a_loop_over_equation_22():
    classifier = Classifier(build_network("small", 128), 3, dropout=0.0, standardizes=False)
    x, labels = noise(5), torch.tensor([0, 2, 1, 1, 0])
    logits = classifier(as_channels(x))[1].tolist()
    expected = -np.mean(
        [
            math.log(math.exp(row[label]) / sum(map(math.exp, row)))
            for row, label in zip(logits, labels, strict=True)
        ]
    )
    assert float(Supervised(classifier, None).step(x, labels).loss) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["caml", "cssl"])
def test_tuned_step_has_the_plain_steps_loss_gradients_and_statistics(plain, name, monkeypatch):
    monkeypatch.setattr(csernet, "_PIECE_SAMPLES", 1)
    ours = build(name, 301)
    theirs = (
        plain.Caml(301)
        if name == "caml"
        else plain.Cssl(ours.settings.queue, ours.settings.momentum)
    )
    theirs.load_state_dict(ours.state_dict())
    views = ours.views(noise(9, 301), GENERATOR)
    loss = ours.step(*views).loss
    expected = theirs.loss(*(as_channels(v) if v.is_complex() else v[:, None] for v in views))
    loss.backward(), expected.backward()
    assert_close(loss, expected)
    assert_close(
        *({key: p.grad for key, p in model.named_parameters()} for model in (ours, theirs)),
        atol=2e-4,
        rtol=1e-3,
    )
    assert_close(dict(ours.named_buffers()), dict(theirs.named_buffers()), atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("name", ["caml", "cssl"])
def test_bfloat16_step_follows_the_float32_one(name):
    outcomes = []
    for precision in "float32", "bfloat16":
        torch.manual_seed(0)
        method = build(name, 512)
        stepper = Stepper(method, start_fabric("cpu", precision), 1e-3)
        scalars, _ = stepper(method.views(noise(32, 512), GENERATOR))
        outcomes.append(
            (scalars, torch.cat([p.grad.flatten() for p in method.encoder.parameters()]))
        )
    (loss, gradient), (rough_loss, rough_gradient) = outcomes
    assert not torch.equal(loss, rough_loss)
    assert_close(rough_loss, loss, rtol=0.03, atol=0)
    assert cosine(rough_gradient, gradient) > 0.7
