"""Drop-in 1-D layers that keep channels adjacent in memory, which is where kernels are fastest.

PyTorch has that layout for images only, so these layers treat a signal as an image of one row.
They take (batch, channels, samples), or (batch, channels, 1, samples) and then keep that shape.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from emitprint.networks.fused import JointNorm, MatmulGradientConv
from emitprint.networks.ranks import world_size

_AVX2 = torch.backends.cpu.get_cpu_capability() == "AVX2"


def as_channels(x: Tensor) -> Tensor:
    """Complex (batch, samples) as real (batch, 2, samples), without a copy."""
    return torch.view_as_real(x).transpose(1, 2)


def as_image(x: Tensor) -> Tensor:
    """(batch, channels, 1, samples), with channels adjacent in memory."""
    image = x.unsqueeze(2) if x.dim() == 3 else x
    return image.contiguous(memory_format=torch.channels_last)


def shaped_like(image: Tensor, x: Tensor) -> Tensor:
    """Undo `as_image(x)` on a layer's output."""
    return image.squeeze(2) if x.dim() == 3 else image


def convolve(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: int = 1,
    padding: int = 0,
    groups: int = 1,
) -> Tensor:
    """`F.conv1d`, by the channels-last kernel."""
    image, kernel = as_image(x), weight.unsqueeze(2)
    if stride == groups == 1 and _matmul_gradient_pays(image, kernel):
        return shaped_like(MatmulGradientConv.apply(image, kernel, bias, padding), x)
    return shaped_like(F.conv2d(image, kernel, bias, (1, stride), (0, padding), 1, groups), x)


def _matmul_gradient_pays(image: Tensor, kernel: Tensor) -> bool:
    """When training in full precision on an AVX2 CPU, on many channels and yet more samples."""
    return (
        _AVX2
        and torch.is_grad_enabled()
        and kernel.requires_grad
        and image.is_cpu
        and not torch.is_autocast_enabled("cpu")
        and min(kernel.shape[:2]) >= 32
        and image.shape[-1] >= max(kernel.shape)
    )


class Conv(nn.Conv1d):
    """`nn.Conv1d` with whole-number zero padding and no dilation."""

    def forward(self, x: Tensor) -> Tensor:
        padding = int(self.padding[0])
        return convolve(x, self.weight, self.bias, self.stride[0], padding, self.groups)


class BatchNorm(nn.BatchNorm1d):
    """`nn.BatchNorm1d` whose statistics span the batches of all processes."""

    def _check_input_dim(self, x: Tensor) -> None:
        """Flat, 1-D and one-row inputs are all normalised alike."""

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() == 2:
            return self.jointly([x[..., None, None]])[0].flatten(1)
        return shaped_like(self.jointly([as_image(x)])[0], x)

    def jointly(self, pieces: Sequence[Tensor]) -> list[Tensor]:
        """Normalise images that together are one batch."""
        if not self.training or len(pieces) * world_size() == 1:
            return [nn.BatchNorm1d.forward(self, x) for x in pieces]
        ones = torch.ones(self.num_features, device=pieces[0].device)
        weight, bias = (self.weight, self.bias) if self.affine else (ones, 0 * ones)
        mean, variance, *outputs = JointNorm.apply(weight, bias, self.eps, *pieces)
        if self.running_mean is not None and self.running_var is not None:
            count = world_size() * sum(x.numel() for x in pieces) // self.num_features
            self.get_buffer("num_batches_tracked").add_(1)
            self.running_mean.lerp_(mean, self.momentum or 0.1)
            self.running_var.lerp_(variance * count / (count - 1), self.momentum or 0.1)
        return outputs


class MaxPool(nn.Module):
    """`nn.MaxPool1d`."""

    def __init__(self, size: int = 2, stride: int | None = None, padding: int = 0) -> None:
        super().__init__()
        self.size, self.stride, self.padding = size, stride or size, padding

    def forward(self, x: Tensor) -> Tensor:
        out = F.max_pool2d(as_image(x), (1, self.size), (1, self.stride), (0, self.padding))
        return shaped_like(out, x)


def standardize(x: Tensor) -> Tensor:
    """Each window of (batch, 2, samples) at zero complex mean and unit complex deviation."""
    centred = x - x.mean(2, keepdim=True)
    return centred / torch.sqrt(2 * (centred * centred).mean((1, 2), keepdim=True) + 1e-8)
