"""VGG-16 in one dimension, at the width that gives CAML-SEI's parameter count."""

from typing import Any

from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.layers import BatchNorm, Conv, MaxPool, as_image

CHANNELS = 64
CONVOLUTIONS_PER_STAGE = (2, 2, 3, 3, 3)


class Vgg(Network):
    """Thirteen convolutions of 64 channels in five pooled stages, and a linear layer."""

    name = "vgg"
    features = 480

    def __init__(self, window: int, settings: Any = None) -> None:
        super().__init__(window, settings)
        self.layers = nn.Sequential()
        for count in CONVOLUTIONS_PER_STAGE:
            for _ in range(count):
                conv = Conv(CHANNELS if self.layers else 2, CHANNELS, 3, padding=1)
                self.layers.extend([conv, BatchNorm(CHANNELS), nn.ReLU(True)])
            self.layers.append(MaxPool(2))
        self.output = nn.Linear(CHANNELS * (window >> len(CONVOLUTIONS_PER_STAGE)), self.features)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.layers(as_image(x)).flatten(1))
