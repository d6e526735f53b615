"""EfficientNet-B0 in one dimension (Tan and Le, 2019), ending in 480 features."""

from typing import Any

from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.layers import Conv, as_image
from emitprint.networks.resnet import normalized_conv

STEM_CHANNELS = 32
STAGES = (  # expansion, kernel, stride, channels, blocks
    (1, 3, 1, 16, 1),
    (6, 3, 2, 24, 2),
    (6, 5, 2, 40, 2),
    (6, 3, 2, 80, 3),
    (6, 5, 1, 112, 3),
    (6, 5, 2, 192, 4),
    (6, 3, 1, 320, 1),
)


class InvertedBlock(nn.Module):
    """Widen, filter each channel alone, weigh the channels by their means, and narrow again."""

    def __init__(self, inputs: int, outputs: int, expansion: int, kernel: int, stride: int) -> None:
        super().__init__()
        wide, squeezed = inputs * expansion, inputs // 4
        widen = [normalized_conv(inputs, wide, 1), nn.SiLU()] if expansion > 1 else []
        depthwise = normalized_conv(wide, wide, kernel, stride, groups=wide)
        self.filter = nn.Sequential(*widen, depthwise, nn.SiLU())
        self.gate = nn.Sequential(
            Conv(wide, squeezed, 1), nn.SiLU(), Conv(squeezed, wide, 1), nn.Sigmoid()
        )
        self.narrow = normalized_conv(wide, outputs, 1)
        self.keeps_shape = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        wide = self.filter(x)
        out = self.narrow(wide * self.gate(wide.mean(3, keepdim=True)))
        return out + x if self.keeps_shape else out


class EfficientNet(Network):
    """A strided stem, sixteen inverted residual blocks and a mean over time."""

    name = "efficientnet"
    any_length = True
    features = 480

    def __init__(self, window: int, settings: Any = None) -> None:
        super().__init__(window, settings)
        self.layers = nn.Sequential(normalized_conv(2, STEM_CHANNELS, 3, 2), nn.SiLU())
        inputs = STEM_CHANNELS
        for expansion, kernel, first_stride, outputs, blocks in STAGES:
            for stride in [first_stride] + [1] * (blocks - 1):
                self.layers.append(InvertedBlock(inputs, outputs, expansion, kernel, stride))
                inputs = outputs
        self.layers.extend([normalized_conv(inputs, self.features, 1), nn.SiLU()])

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(as_image(x)).mean((2, 3))
