"""Each baseline's step against a naive loop over its definition."""

import copy
import math

import pytest
import torch
from torch import nn

from emitprint.methods import get_method
from emitprint.methods.sa2sei import turned
from emitprint.methods.simclr import nt_xent
from emitprint.networks import Network

WINDOW, BATCH = 128, 5


class Plain(Network):
    features = 6

    def __init__(self, window):
        super().__init__(window)
        self.linear = nn.Linear(2 * window, self.features)

    def forward(self, x):
        return self.linear(x.flatten(1))


def build(name):
    torch.manual_seed(0)
    kind = get_method(name)
    method, x = kind(Plain(WINDOW), kind.Settings()), torch.randn(BATCH, WINDOW, dtype=torch.cfloat)
    return method, x, method.views(x, torch.Generator().manual_seed(1))


def real(x):
    return torch.stack([x.real, x.imag], 1)


def cosine(a, b):
    return (a @ b / (a.norm() * b.norm())).item()


def squared_error(restored, x, counted):
    total = 0.0
    for row, decoded, flags in zip(x.tolist(), restored.tolist(), counted.tolist(), strict=True):
        for n in range(WINDOW):
            total += flags[n] * abs(complex(decoded[0][n], decoded[1][n]) - row[n]) ** 2
    return total / (BATCH * 2 * WINDOW)


def test_ae_restores_the_whole_window():
    method, x, views = build("ae")
    expected = squared_error(method.decoder(method.encoder(real(x))), x, torch.ones(x.shape))
    assert method.step(*views).loss.item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("name", ["mae", "amae"])
def test_masked_methods_restore_one_hidden_span(name):
    method, x, (target, hidden) = build(name)
    original, seen = x.clone(), x.clone()
    for row, flags in zip(seen, hidden, strict=True):
        where = flags.nonzero()[:, 0].tolist()
        assert where == list(range(where[0], where[0] + round(0.3 * WINDOW)))
        row[where] = 0
    expected = squared_error(method.decoder(method.encoder(real(seen))), original, hidden)
    assert method.step(target, hidden).loss.item() == pytest.approx(expected, rel=1e-4)
    assert torch.equal(x, original)


def test_amae_cannot_win_by_predicting_zeros():
    method, x, (target, hidden) = build("amae")
    for parameter in method.decoder.parameters():
        nn.init.zeros_(parameter)
    hidden_energy = x[hidden].abs().square().sum().item() / (BATCH * 2 * WINDOW)
    assert hidden_energy > 0.1
    assert method.step(target, hidden).loss.item() == pytest.approx(hidden_energy, rel=1e-4)


@pytest.mark.parametrize("temperature", [0.07, 1.0])
@pytest.mark.parametrize("batch", [1, 2, 7])
def test_nt_xent(batch, temperature):
    views = torch.randn(2 * batch, 4, generator=torch.Generator().manual_seed(batch))
    total = 0.0
    for i, view in enumerate(views):
        weights = [math.exp(cosine(view, other) / temperature) for other in views]
        others = sum(weight for j, weight in enumerate(weights) if j != i)
        total -= math.log(weights[(i + batch) % (2 * batch)] / others)
    loss = nt_xent(views[:batch], views[batch:], temperature)
    assert loss.item() == pytest.approx(total / (2 * batch), rel=1e-4, abs=1e-6)


def test_byol_predicts_the_target_of_the_other_view():
    method, _, views = build("byol")
    for parameter in method.target.parameters():
        parameter.add_(0.1 * torch.randn_like(parameter))
    total = 0.0
    for own, other in (views, views[::-1]):
        predictions = method.predictor(method.projector(method.encoder(real(own))))
        for p, t in zip(predictions, method.target(real(other)), strict=True):
            total += (p / p.norm() - t / t.norm()).square().sum().item()
    loss = method.step(*views).loss
    loss.backward()
    assert loss.item() == pytest.approx(total / (2 * BATCH), rel=1e-4)
    assert all(parameter.grad is None for parameter in method.target.parameters())


def test_byol_target_follows_at_its_momentum():
    method, _, _ = build("byol")
    online = [*method.encoder.parameters(), *method.projector.parameters()]
    with torch.no_grad():
        before = [parameter.clone() for parameter in online]
        for parameter in online:
            parameter.add_(1.0)
        method.after_step()
    for old, new in zip(before, method.target.parameters(), strict=True):
        torch.testing.assert_close(new, old + 0.004)


def test_dcgan_gives_each_player_the_gradient_of_its_own_loss():
    method, x, (_, latent) = build("dcgan")
    naive = copy.deepcopy(method)
    method.step(x, latent).loss.backward()

    def belief(windows):
        return torch.sigmoid(naive.judge(naive.encoder(real(windows))))[:, 0]

    forged = naive.forger(latent)
    torch.testing.assert_close(forged.abs().square().mean(1), torch.ones(BATCH))
    pairs = list(zip(belief(x), belief(forged), strict=True))
    discriminator = sum(-true.log() - (1 - false).log() for true, false in pairs) / BATCH
    generator = sum(-false.log() for _, false in pairs) / BATCH
    for (name, ours), theirs in zip(method.named_parameters(), naive.parameters(), strict=True):
        loss = generator if name.startswith("forger") else discriminator
        (expected,) = torch.autograd.grad(loss, theirs, retain_graph=True)
        torch.testing.assert_close(ours.grad, expected, atol=1e-5, rtol=1e-3)


def test_sa2sei_draws_all_six_transforms_and_no_other():
    x = torch.full((200, 3), 1 + 2j)
    views = turned(x, torch.Generator().manual_seed(0))
    assert set(views[:, 0].tolist()) == {-2 + 1j, 2 - 1j, 1 + 2j, -1 + 2j, 1 - 2j, -1 - 2j}
    assert torch.equal(views, views[:, :1].expand(-1, 3))


def test_sa2sei_steps_a_unit_length_up_the_gradient():
    """For features W x the gradient at a probe d points along W'W d."""
    method, x, (_, _, probes, _) = build("sa2sei")
    weight = method.encoder.linear.weight.detach()
    steps = real(method.perturbed(x, probes) - x).flatten(1)
    for step, probe in zip(steps, real(probes).flatten(1), strict=True):
        assert step.norm().item() == pytest.approx(1, rel=1e-4)
        assert cosine(step, weight.T @ weight @ probe) > 0.999
    assert all(parameter.grad is None for parameter in method.parameters())


@pytest.mark.parametrize(
    ("name", "network", "pretrains", "augments"),
    [
        ("cvnn", "complexnet", False, False),
        ("rssl", "resnet", True, False),
        ("rdan", "resnet", False, True),
        ("rrn", "resnet", False, False),
    ],
)
def test_cssl_baselines_differ_only_as_named(name, network, pretrains, augments):
    method, x, _ = build(name)
    changed = not torch.equal(method.finetune_view(x, torch.Generator().manual_seed(0)), x)
    assert (method.network, method.pretrains, changed) == (network, pretrains, augments)
    assert method.standardizes
