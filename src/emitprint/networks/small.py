"""A small encoder for edge devices, which is exactly blind to the carrier's phase."""

import math

import torch
from torch import Tensor, nn

from emitprint.networks.base import Network, NoSettings
from emitprint.networks.complex import ComplexConv
from emitprint.networks.layers import BatchNorm, Conv, as_image

PAIRS = 16
TAPS = 32
STRIDE = 8
WIDTH = 48


class FilterPairs(nn.Module):
    """Learnt complex filters a and b, to |a|, |b| and a conj(b): a common phase cancels in each."""

    def __init__(self) -> None:
        super().__init__()
        self.filters = ComplexConv(1, 2 * PAIRS, TAPS, STRIDE, TAPS // 2, bias=False)
        # Each pair starts near one band-pass filter and its delayed copy, whose product measures
        # frequency. From random filters alone the carrier offset takes far longer to find.
        taps = torch.arange(TAPS)
        envelopes = torch.exp(-(((taps - torch.tensor([[0.3], [0.7]]) * TAPS) / 4) ** 2))
        tones = torch.exp(2j * math.pi * torch.arange(PAIRS)[:, None] / PAIRS * taps)
        start = (envelopes[:, None] * tones).reshape(2 * PAIRS, 1, TAPS) / 2
        with torch.no_grad():
            self.filters.real.mul_(0.1).add_(start.real)
            self.filters.imag.mul_(0.1).add_(start.imag)

    def forward(self, x: Tensor) -> Tensor:
        ar, br, ai, bi = self.filters(x).split(PAIRS, 1)
        a, b = torch.sqrt(ar * ar + ai * ai + 1e-6), torch.sqrt(br * br + bi * bi + 1e-6)
        norm = torch.rsqrt(a * b)
        return torch.cat([a, b, (ar * br + ai * bi) * norm, (ai * br - ar * bi) * norm], 1)


class StridedBlock(nn.Module):
    """A residual block that halves the length."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.entry = nn.Sequential(Conv(inputs, WIDTH, 3, 2, 1, bias=False), BatchNorm(WIDTH))
        self.residual = nn.Sequential(
            nn.ReLU(), Conv(WIDTH, WIDTH, 3, padding=1, bias=False), BatchNorm(WIDTH)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.entry(x)
        return torch.relu(x + self.residual(x))


class SmallNet(Network):
    """Filter pairs, three strided residual blocks, and each channel's mean and deviation."""

    name = "small"
    any_length = True
    features = 64

    def __init__(self, window: int, settings: NoSettings | None = None) -> None:
        super().__init__(window, settings)
        blocks = [StridedBlock(inputs) for inputs in (4 * PAIRS, WIDTH, WIDTH)]
        self.layers = nn.Sequential(FilterPairs(), BatchNorm(4 * PAIRS), *blocks)
        self.output = nn.Linear(2 * WIDTH, self.features)

    def forward(self, x: Tensor) -> Tensor:
        maps = self.layers(as_image(x))
        mean = maps.mean((2, 3), keepdim=True)
        deviation = torch.sqrt(((maps - mean) * (maps - mean)).mean((2, 3)) + 1e-6)
        return self.output(torch.cat([mean.flatten(1), deviation], 1))
