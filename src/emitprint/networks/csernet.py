"""CSERNet, the encoder of CAML-SEI (equations 13 to 15)."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.layers import BatchNorm, Conv, MaxPool, as_image

CHANNELS = 64
KERNEL = 5
BLOCKS = 7


@dataclass(frozen=True)
class CserSettings:
    gate: bool = True
    """False is the ablation "w/o CSE": the shortcut passes unweighted."""


class CserBlock(nn.Module):
    """MaxPool(ReLU(F(U) + U * sigmoid(conv(U)))): the gate weighs positions, not channels."""

    def __init__(self, gate: bool, pools: bool) -> None:
        super().__init__()
        self.conv1 = Conv(CHANNELS, CHANNELS, KERNEL, padding=KERNEL // 2)
        self.norm1 = BatchNorm(CHANNELS)
        self.conv2 = Conv(CHANNELS, CHANNELS, KERNEL, padding=KERNEL // 2)
        self.norm2 = BatchNorm(CHANNELS)
        self.gate = Conv(CHANNELS, 1, 1) if gate else None
        self.pool = MaxPool(2 if pools else 1)

    def forward(self, u: Tensor) -> Tensor:
        residual = self.norm2(self.conv2(self.norm1(self.conv1(u)).relu_()))
        shortcut = u if self.gate is None else u * torch.sigmoid(self.gate(u))
        # ReLU and a maximum commute, and pooling first halves the work.
        return self.pool(residual + shortcut).relu()


class CserNet(Network):
    """A stem, seven gated residual blocks and a linear layer. Pooling stops at one sample."""

    name = "csernet"
    Settings = CserSettings
    features = 480

    def __init__(self, window: int, settings: CserSettings | None = None) -> None:
        super().__init__(window, settings)
        self.conv = Conv(2, CHANNELS, KERNEL)
        self.norm = BatchNorm(CHANNELS)
        self.pool = MaxPool(2)
        self.lengths = [(window - KERNEL + 1) // 2]
        """Samples after the stem and after each block."""
        self.blocks = nn.Sequential()
        for _ in range(BLOCKS):
            self.blocks.append(CserBlock(self.settings.gate, pools=self.lengths[-1] > 1))
            self.lengths.append(max(self.lengths[-1] // 2, 1))
        self.output = nn.Linear(CHANNELS * self.lengths[-1], self.features)

    def forward(self, x: Tensor) -> Tensor:
        stem = self.pool(self.norm(self.conv(as_image(x)))).relu()
        return self.output(self.blocks(stem).flatten(1))
