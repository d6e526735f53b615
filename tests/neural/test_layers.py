import numpy as np
import pytest
import scipy.linalg
import scipy.stats
import torch
from torch import nn
from torch.testing import assert_close

from emitprint.networks import build_network, layers
from emitprint.networks.complex import (
    ComplexBatchNorm,
    ComplexConv,
    complex_activation,
    complex_weights,
)
from emitprint.networks.fused import PoolPairs
from emitprint.networks.layers import BatchNorm, Conv, MaxPool, as_channels, as_image, standardize


def as_complex(x):
    return torch.complex(*x.detach().chunk(2, 1)).numpy()


def gradients(output, *inputs):
    weights = torch.randn(output.shape, generator=torch.Generator().manual_seed(1))
    return torch.autograd.grad((output * weights).sum(), inputs)


@pytest.mark.parametrize(
    ("ours", "theirs", "arguments"),
    [
        (Conv, nn.Conv1d, (4, 6, 3, 2, 1, 1, 2)),
        (BatchNorm, nn.BatchNorm1d, (4,)),
        (MaxPool, nn.MaxPool1d, (3, 2, 1)),
    ],
)
def test_layers_equal_their_namesakes(ours, theirs, arguments):
    ours, theirs, x = ours(*arguments), theirs(*arguments), torch.randn(5, 4, 17)
    ours.load_state_dict(theirs.state_dict())
    assert_close(ours(x), theirs(x))


def test_batch_norm_in_uneven_pieces_equals_batch_norm_of_the_whole():
    ours, theirs = BatchNorm(4), nn.BatchNorm2d(4)
    nn.init.normal_(theirs.weight), nn.init.normal_(theirs.bias)
    ours.load_state_dict(theirs.state_dict())
    x = (torch.randn(7, 4, 1, 9) + torch.arange(7.0).view(7, 1, 1, 1)).requires_grad_()
    got, expected = torch.cat(ours.jointly(as_image(x).split(3))), theirs(x)
    assert_close(got, expected)
    assert_close(ours.state_dict(), theirs.state_dict())
    assert_close(
        gradients(got, x, *ours.parameters()), gradients(expected, x, *theirs.parameters())
    )


@pytest.mark.parametrize(("taps", "padding", "bias"), [(5, 2, True), (4, 0, False), (1, 1, True)])
def test_the_avx2_convolution_has_the_plain_gradients(monkeypatch, taps, padding, bias):
    monkeypatch.setattr(layers, "_AVX2", True)
    conv = Conv(32, 40, taps, padding=padding, bias=bias)
    x = torch.randn(3, 32, 50, requires_grad=True)
    got, expected = conv(x), nn.Conv1d.forward(conv, x)
    assert "MatmulGradient" in got.grad_fn.next_functions[0][0].name()
    assert_close(got, expected)
    both = (gradients(out, x, *conv.parameters()) for out in (got, expected))
    assert_close(*both, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("length", [2, 3, 8, 9])
def test_pooling_equals_max_pooling_even_at_ties(length):
    x = torch.randint(3, (3, 4, 1, length)).float().requires_grad_()
    got, expected = PoolPairs.apply(as_image(x)), nn.functional.max_pool2d(x, (1, 2))
    assert_close(got, expected)
    assert_close(gradients(got, x), gradients(expected, x))


def test_standardising_gives_zero_mean_and_unit_deviation():
    z = 5 * torch.randn(3, 100, dtype=torch.complex64) + (2 - 1j)
    expected = (z - z.mean(1, keepdim=True)).numpy() / z.numpy().std(1, keepdims=True)
    np.testing.assert_allclose(as_complex(standardize(as_channels(z)))[:, 0], expected, atol=1e-5)
    assert standardize(torch.ones(1, 2, 8)).eq(0).all()


def test_complex_convolution_equals_numpy_on_complex_numbers():
    conv, x = ComplexConv(2, 3, 4, stride=2, bias=False), torch.randn(1, 4, 20)
    kernel, z = torch.complex(conv.real, conv.imag).detach().numpy(), as_complex(x)[0]
    expected = [
        sum(np.convolve(z[i], kernel[o, i, ::-1], "valid") for i in range(2))[::2] for o in range(3)
    ]
    np.testing.assert_allclose(as_complex(conv(x))[0], expected, atol=1e-5)


def test_complex_weights_have_rayleigh_moduli_and_uniform_phases():
    weights = complex_weights(100, 10, 5).numpy().ravel()
    assert scipy.stats.kstest(abs(weights), "rayleigh", (0, 50**-0.5)).pvalue > 0.01
    assert scipy.stats.kstest(np.angle(weights), "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.01


def test_complex_batch_norm_whitens_by_the_inverse_square_root():
    norm = ComplexBatchNorm(3)
    norm.momentum = 1.0
    nn.init.normal_(norm.scale), nn.init.normal_(norm.shift)
    x = torch.randn(6, 6) @ torch.randn(8, 6, 50) + 3
    got = norm(x).detach()
    for channel in range(3):
        pair = x[:, channel::3].transpose(0, 1).flatten(1).double().numpy()
        root = scipy.linalg.sqrtm(np.cov(pair, bias=True) + 1e-5 * np.eye(2))
        rr, ri, ii = norm.scale[:, channel].tolist()
        expected = [[rr, ri], [ri, ii]] @ np.linalg.solve(root, pair - pair.mean(1, keepdims=True))
        expected += norm.shift[channel::3, None].detach().numpy()
        np.testing.assert_allclose(
            got[:, channel::3].transpose(0, 1).flatten(1), expected, atol=1e-4
        )
    assert_close(norm.eval()(x), got, atol=1e-4, rtol=0)


def test_complex_batch_norm_gradient_equals_finite_differences():
    norm = ComplexBatchNorm(2).double()
    nn.init.normal_(norm.scale)
    x = (torch.randn(4, 4) @ torch.randn(3, 4, 5) + 1).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda x, *_: norm(x), (x, norm.scale, norm.shift))


def test_the_three_activations():
    x = torch.randn(2, 6, 40)
    z, modrelu = as_complex(x), complex_activation("modrelu", 3)
    nn.init.constant_(modrelu.bias, -0.8)
    close = np.testing.assert_allclose
    close(as_complex(modrelu(x)), np.maximum(abs(z) - 0.8, 0) * z / abs(z), atol=1e-5)
    first_quadrant = (np.angle(z) >= 0) & (np.angle(z) <= np.pi / 2)
    close(as_complex(complex_activation("zrelu", 3)(x)), z * first_quadrant)
    close(as_complex(complex_activation("crelu", 3)(x)), z.real.clip(0) + 1j * z.imag.clip(0))


def test_csernet_has_the_papers_size():
    assert sum(p.numel() for p in build_network("csernet", 4000).parameters()) == 751_975


@pytest.mark.parametrize("window", [128, 129, 1000, 4000, 16_384])
def test_csernet_equals_the_plain_one(plain, window):
    ours, theirs, x = (
        build_network("csernet", window),
        plain.CserNet(window),
        torch.randn(3, 2, window),
    )
    ours.load_state_dict(theirs.state_dict())
    with torch.no_grad():
        assert_close(ours(x), theirs(x), atol=2e-3, rtol=0)
        assert_close(ours.eval()(x), theirs.eval()(x), atol=1e-4, rtol=0)


def test_csernet_without_its_gate_has_a_plain_shortcut(plain):
    ours, theirs = build_network("csernet", 256, gate="false").eval(), plain.CserNet(256).eval()
    theirs.load_state_dict(ours.state_dict(), strict=False)
    for block in theirs.blocks:
        nn.init.zeros_(block.gate.weight), nn.init.constant_(block.gate.bias, 50)
    x = torch.randn(2, 2, 256)
    assert_close(ours(x), theirs(x), atol=1e-4, rtol=0)


def test_small_network_is_blind_to_phase_but_not_to_frequency():
    network, z = build_network("small", 256), torch.randn(4, 256, dtype=torch.complex64)
    features = network(as_channels(z))
    turned = network(as_channels(z * torch.exp(6j * torch.rand(4, 1))))
    shifted = network(as_channels(z * torch.exp(0.05j * torch.arange(256))))
    assert (turned - features).abs().max() < 1e-4 < 1e-2 < (shifted - features).abs().max()
