"""CVCNN, the complex-valued encoder of AMAE and SA2SEI."""

from typing import Any

from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.complex import ComplexConv
from emitprint.networks.layers import BatchNorm, MaxPool, as_image

CHANNELS = 64
KERNEL = 4
BLOCKS = 9


class Cvcnn(Network):
    """Nine unpadded complex convolutions and a linear layer. A short window gets fewer."""

    name = "cvcnn"
    features = 1024

    def __init__(self, window: int, settings: Any = None) -> None:
        super().__init__(window, settings)
        self.blocks = nn.Sequential()
        length = window
        while len(self.blocks) < BLOCKS and length > KERNEL:
            conv = ComplexConv(CHANNELS if self.blocks else 1, CHANNELS, KERNEL)
            self.blocks.append(
                nn.Sequential(conv, nn.LeakyReLU(0.2, True), BatchNorm(2 * CHANNELS), MaxPool(2))
            )
            length = (length - KERNEL + 1) // 2
        self.output = nn.Linear(2 * CHANNELS * length, self.features)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(self.blocks(as_image(x)).flatten(1))
