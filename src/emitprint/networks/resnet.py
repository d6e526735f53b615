"""ResNet-18 in one dimension (He et al., 2016)."""

from itertools import pairwise
from typing import Any

from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.layers import BatchNorm, Conv, MaxPool, as_image

WIDTHS = (64, 64, 64, 128, 128, 256, 256, 512, 512)


def normalized_conv(
    inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
) -> nn.Module:
    """A padded convolution and its batch norm, which makes a bias needless."""
    conv = Conv(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(conv, BatchNorm(outputs))


class BasicBlock(nn.Module):
    """Two convolutions and a shortcut. A block that widens also halves the length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        widens = outputs > inputs
        self.first = normalized_conv(inputs, outputs, 3, 2 if widens else 1)
        self.second = normalized_conv(outputs, outputs, 3)
        self.shortcut = normalized_conv(inputs, outputs, 1, 2) if widens else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu_()) + self.shortcut(x)).relu_()


class ResNet(Network):
    """A strided stem, eight residual blocks and a mean over time."""

    name = "resnet"
    any_length = True
    features = WIDTHS[-1]

    def __init__(self, window: int, settings: Any = None) -> None:
        super().__init__(window, settings)
        stem = normalized_conv(2, WIDTHS[0], 7, 2), MaxPool(3, 2, 1), nn.ReLU()
        self.layers = nn.Sequential(*stem, *(BasicBlock(*pair) for pair in pairwise(WIDTHS)))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(as_image(x)).mean((2, 3))
