"""Complex layers after Trabelsi et al., "Deep Complex Networks" (2018).

C complex channels travel as 2C real ones, real parts first, so IQ input is one complex channel.
"""

import math
from typing import Literal

import torch
from torch import Tensor, nn

from emitprint.networks.fused import PairNorm, swap
from emitprint.networks.layers import convolve

Activation = Literal["crelu", "modrelu", "zrelu"]


def complex_weights(outputs: int, inputs: int, kernel: int) -> Tensor:
    """Rayleigh moduli and uniform phases, at He's variance of 2 / fan-in."""
    shape = (outputs, inputs, kernel)
    modulus = torch.sqrt(-2 * torch.log1p(-torch.rand(shape)) / (inputs * kernel))
    return torch.polar(modulus, math.pi * (2 * torch.rand(shape) - 1))


class ComplexConv(nn.Module):
    """(A + iB) * (x + iy), as one real convolution with the kernel [[A, -B], [B, A]]."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        kernel: int,
        stride: int = 1,
        padding: int = 0,
        bias: bool = True,
    ) -> None:
        super().__init__()
        weights = complex_weights(outputs, inputs, kernel)
        self.real = nn.Parameter(weights.real.contiguous())
        self.imag = nn.Parameter(weights.imag.contiguous())
        self.bias = nn.Parameter(torch.zeros(2 * outputs)) if bias else None
        self.stride, self.padding = stride, padding

    def kernel(self) -> Tensor:
        """The real kernel, (2 * outputs, 2 * inputs, taps)."""
        top = torch.cat([self.real, -self.imag], 1)
        return torch.cat([top, torch.cat([self.imag, self.real], 1)])

    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.kernel(), self.bias, self.stride, self.padding)


class ComplexBatchNorm(nn.Module):
    """Whitens each channel's (real, imaginary) pair, then applies a learnt 2 x 2 scale and shift.

    Symmetric 2 x 2 matrices are held as three rows: rr, ri and ii.
    """

    running_mean: Tensor
    running_covariance: Tensor
    momentum = 0.1
    eps = 1e-5

    def __init__(self, channels: int) -> None:
        super().__init__()
        diagonal = torch.tensor([[1.0], [0.0], [1.0]]).repeat(1, channels) / math.sqrt(2)
        self.scale = nn.Parameter(diagonal.clone())
        self.shift = nn.Parameter(torch.zeros(2 * channels))
        self.register_buffer("running_mean", torch.zeros(2 * channels))
        self.register_buffer("running_covariance", diagonal)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            rr, ri, ii = self.running_covariance.unbind()
            moments = torch.cat([rr, ii, ri, ri]).view(2, -1)
            own, other = self._coefficients(moments, self.scale).unbind()
            eye = torch.eye(len(own), device=x.device)
            matrix = own[:, None] * eye + other[:, None] * swap(eye)
            return convolve(x, matrix[..., None], self.shift - matrix @ self.running_mean)
        last = x.movedim(1, -1)
        rows = last.reshape(-1, len(self.shift)).to(self.shift.dtype)
        out, mean, moments = PairNorm.apply(rows, self.scale, self.shift, self._coefficients)
        rr, ii, ri, _ = moments.view(4, -1)
        self.running_mean.lerp_(mean, self.momentum)
        self.running_covariance.lerp_(torch.stack([rr, ri, ii]), self.momentum)
        return out.view(last.shape).movedim(-1, 1)

    def _coefficients(self, moments: Tensor, scale: Tensor) -> Tensor:
        """The diagonal and off-diagonal of the scale times the covariance's inverse square root."""
        variance, covariance = moments.unbind()
        variance = variance + self.eps
        partner = swap(variance)
        root = torch.sqrt((variance * partner - covariance * covariance).clamp_min(self.eps**2))
        trace = partner + root
        norm = root * torch.sqrt(variance + root + trace)
        rr, ri, ii = scale.unbind()
        diagonal, off = torch.cat([rr, ii]), torch.cat([ri, ri])
        own = diagonal * trace - off * covariance
        return torch.stack([own, off * swap(trace) - diagonal * covariance]) / norm


class ModReLU(nn.Module):
    """ReLU(|z| + b) z / |z|: a learnt dead zone around the origin that keeps the phase."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(channels))

    def forward(self, x: Tensor) -> Tensor:
        real, imag = x.chunk(2, 1)
        modulus = torch.sqrt(real * real + imag * imag + 1e-12)
        gain = torch.relu(modulus + self.bias.view(-1, *[1] * (x.dim() - 2))) / modulus
        return torch.cat([real * gain, imag * gain], 1)


class ZReLU(nn.Module):
    """z where its phase lies in the first quadrant, and 0 elsewhere."""

    def forward(self, x: Tensor) -> Tensor:
        real, imag = x.chunk(2, 1)
        keep = ((real >= 0) & (imag >= 0)).to(x.dtype)
        return torch.cat([real * keep, imag * keep], 1)


def complex_activation(kind: Activation, channels: int) -> nn.Module:
    """CReLU is a ReLU on each part, which in this layout is a plain ReLU."""
    return ModReLU(channels) if kind == "modrelu" else ZReLU() if kind == "zrelu" else nn.ReLU()
