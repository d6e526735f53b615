"""Training-time kernels with hand-written gradients, which pass over memory fewer times.

All take channels-last images of one row, (batch, channels, 1, samples).
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from emitprint.networks.ranks import average


class JointNorm(torch.autograd.Function):
    """Batch norm over a batch that arrives in pieces, and over the batches of all processes.

    Returns the batch's mean and variance, then the normalised pieces.
    """

    @staticmethod
    def forward(ctx: Any, weight: Tensor, bias: Tensor, eps: float, *pieces: Tensor) -> Any:
        # Running statistics of the weight's type make the kernel report in full precision.
        unused = torch.zeros_like(weight), torch.ones_like(weight)
        moments = [torch.batch_norm_update_stats(x, *unused, 0.0) for x in pieces]
        means, variances = (torch.stack(column) for column in zip(*moments, strict=True))
        rows = sum(len(x) for x in pieces)
        shares = torch.stack([torch.full_like(weight, len(x) / rows) for x in pieces])
        mean = average((shares * means).sum(0))
        variance = average((shares * (variances + (means - mean).square())).sum(0))
        ctx.save_for_backward(weight, mean, torch.rsqrt(variance + eps), *pieces)
        ctx.mark_non_differentiable(mean, variance)
        outputs = (
            torch.native_batch_norm(x, weight, bias, mean, variance, False, 0.0, eps)[0]
            for x in pieces
        )
        return mean, variance, *outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, _mean: Tensor, _variance: Tensor, *gradients: Tensor) -> Any:
        weight, mean, inverse, *pieces = ctx.saved_tensors
        gradients = tuple(g.contiguous(memory_format=torch.channels_last) for g in gradients)
        sums = [
            torch.ops.aten.native_batch_norm_backward(
                g, x, weight, None, None, mean, inverse, True, 0.0, [False, True, True]
            )[1:]
            for g, x in zip(gradients, pieces, strict=True)
        ]
        d_weight, d_bias = (torch.stack(column).sum(0) for column in zip(*sums, strict=True))
        count = sum(x.numel() for x in pieces) // len(weight)
        scale = weight * inverse
        slope, offset = -scale * average(torch.stack([d_weight * inverse, d_bias])) / count
        unit, scale = torch.ones_like(scale), scale.to(pieces[0].dtype)[:, None, None]
        inputs = (  # slope * (x - mean) + offset + scale * g
            torch.native_batch_norm(x, slope, offset, mean, unit, False, 0.0, 0.0)[0].addcmul_(
                g, scale
            )
            for g, x in zip(gradients, pieces, strict=True)
        )
        return d_weight, d_bias, None, *inputs


class MatmulGradientConv(torch.autograd.Function):
    """A convolution of stride 1 whose weight gradient is one matrix product for each tap.

    Without AVX-512, oneDNN's channels-last kernel for that gradient runs at half this speed.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.padding = padding
        return torch.conv2d(x, weight, bias, 1, (0, padding))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        (x, weight), padding = ctx.saved_tensors, ctx.padding
        gradient = gradient.contiguous(memory_format=torch.channels_last)
        inputs, outputs = x[:, :, 0].mT, gradient[:, :, 0]
        taps = []
        for shift in range(-padding, weight.shape[-1] - padding):
            start, stop = max(-shift, 0), min(outputs.shape[-1], x.shape[-1] - shift)
            taps.append((outputs[..., start:stop] @ inputs[:, start + shift : stop + shift]).sum(0))
        d_x = torch.ops.aten.convolution_backward(
            *(gradient, x, weight, None, [1, 1], [0, padding], [1, 1], False, [0, 0], 1),
            [True, False, False],
        )[0]
        d_bias = outputs.sum((0, 2)) if ctx.needs_input_grad[2] else None
        return d_x, torch.stack(taps, -1).unsqueeze(2), d_bias, None


class PoolPairs(torch.autograd.Function):
    """MaxPool2(x). It keeps each pair's difference instead of `x` and 64-bit indices."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        first, second = _pairs(x)
        ctx.save_for_backward(second - first)
        ctx.shape = x.shape
        return torch.maximum(first, second)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (difference,) = ctx.saved_tensors
        batch, channels, _, samples = ctx.shape
        result = gradient.new_empty(batch, 1, samples, channels).movedim(-1, 1)
        first, second = _pairs(result)
        torch.ops.aten.threshold_backward.grad_input(gradient, difference, 0, grad_input=second)
        torch.sub(gradient, second, out=first)
        result[..., samples - samples % 2 :] = 0
        return result


def _pairs(x: Tensor) -> tuple[Tensor, Tensor]:
    return x[..., :-1:2], x[..., 1::2]


class PairNorm(torch.autograd.Function):
    """Complex batch norm of rows (values, 2C): `own * z + other * swap(z) + shift`.

    `z` is centred, and `swap` exchanges real and imaginary parts. `coefficients(moments, scale)`
    gives `own` and `other` from the means of `z * z` and `z * swap(z)`; that small part of the
    gradient is left to autograd. Returns the result, the mean and the moments.
    """

    @staticmethod
    def forward(
        ctx: Any, rows: Tensor, scale: Tensor, shift: Tensor, coefficients: Callable[..., Tensor]
    ) -> tuple[Tensor, Tensor, Tensor]:
        mean = average(rows.mean(0))
        z = rows - mean
        swapped = swap(z)
        scratch = torch.empty_like(z)
        sums = [torch.mul(z, factor, out=scratch).sum(0) for factor in (z, swapped)]
        moments = average(torch.stack(sums) / len(z))
        with torch.set_grad_enabled(any(ctx.needs_input_grad)):
            ctx.leaves = moments.detach().requires_grad_(), scale.detach().requires_grad_()
            ctx.coefficients = coefficients(*ctx.leaves)
        own, other = ctx.coefficients
        ctx.save_for_backward(z, swapped)
        ctx.mark_non_differentiable(mean, moments)
        return torch.addcmul(shift, z, own, out=scratch).addcmul_(swapped, other), mean, moments

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor, _mean: Tensor, _moments: Tensor) -> Any:
        z, swapped = ctx.saved_tensors
        own, other = ctx.coefficients
        scratch = torch.empty_like(z)
        d_shift = gradient.sum(0)
        sums = [torch.mul(gradient, factor, out=scratch).sum(0) for factor in (z, swapped)]
        d_moments, d_scale = torch.autograd.grad(
            ctx.coefficients, ctx.leaves, torch.stack(sums), retain_graph=True
        )
        d_square, d_product = average(d_moments) / len(z)
        offset = -average(own * d_shift + swap(other * d_shift)) / len(z)
        result = torch.addcmul(offset, gradient, own, out=scratch)
        result.addcmul_(swap(gradient), swap(other)).addcmul_(z, 2 * d_square)
        return result.addcmul_(swapped, d_product + swap(d_product)), d_scale, d_shift, None


def swap(x: Tensor) -> Tensor:
    """Exchange the two halves of the last axis."""
    return x.roll(x.shape[-1] // 2, -1)
