"""CSERNet run backwards: the symmetric decoder of AE, MAE and CAML-SEI's comparison."""

import torch.nn.functional as F
from torch import Tensor, nn

from emitprint.networks.csernet import BLOCKS, CHANNELS, KERNEL, CserBlock
from emitprint.networks.layers import Conv, as_image


class MirrorDecoder(nn.Module):
    """Features to (batch, 2, window), stretching the signal wherever CSERNet pools it."""

    def __init__(self, features: int, window: int) -> None:
        super().__init__()
        self.lengths = [max(window >> halvings, 1) for halvings in range(BLOCKS + 1, -1, -1)]
        self.input = nn.Linear(features, CHANNELS * self.lengths[0])
        self.blocks = nn.ModuleList(CserBlock(gate=True, pools=False) for _ in range(BLOCKS))
        self.output = Conv(CHANNELS, 2, KERNEL, padding=KERNEL // 2)

    def forward(self, features: Tensor) -> Tensor:
        x = as_image(self.input(features).unflatten(1, (CHANNELS, -1)))
        for block, length in zip(self.blocks, self.lengths[1:-1], strict=True):
            (x,) = block([F.interpolate(x, (1, length))])
        return self.output(F.interpolate(x, (1, self.lengths[-1]))).squeeze(2)
