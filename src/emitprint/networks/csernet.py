"""CSERNet, the encoder of CAML-SEI (equations 13 to 15)."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.fused import PoolPairs
from emitprint.networks.layers import BatchNorm, Conv, as_image

CHANNELS = 64
KERNEL = 5
BLOCKS = 7
_PIECE_SAMPLES = 8192
"""A CPU trains on a batch in pieces of this many samples a thread, which stay in the cache and
whose memory is reused. Batch norm still spans the whole batch."""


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
        self.pools = pools

    def forward(self, pieces: list[Tensor]) -> list[Tensor]:
        hidden = self.norm1.jointly([self.conv1(u) for u in pieces])
        residuals = self.norm2.jointly([self.conv2(h.relu_()) for h in hidden])
        sums = list(map(self._add_shortcut, residuals, pieces))
        return _pool_relu(sums) if self.pools else [x.relu() for x in sums]

    def _add_shortcut(self, residual: Tensor, u: Tensor) -> Tensor:
        if self.gate is None:
            return residual.add_(u)
        if not self.training:
            return residual + u * torch.sigmoid(self.gate(u))
        # Convolution kernels are slow to find the gradients of a single output channel.
        gate = F.linear(u.movedim(1, -1), self.gate.weight[..., 0], self.gate.bias).sigmoid()
        return residual.addcmul_(u, gate.movedim(-1, 1))


class CserNet(Network):
    """A stem, seven gated residual blocks and a linear layer. Pooling stops at one sample."""

    name = "csernet"
    Settings = CserSettings
    features = 480

    def __init__(self, window: int, settings: CserSettings | None = None) -> None:
        super().__init__(window, settings)
        self.prefers_int8 = window >= 1024
        self.conv = Conv(2, CHANNELS, KERNEL)
        self.norm = BatchNorm(CHANNELS)
        self.lengths = [(window - KERNEL + 1) // 2]
        """Samples after the stem and after each block."""
        self.blocks = nn.ModuleList()
        for _ in range(BLOCKS):
            self.blocks.append(CserBlock(self.settings.gate, pools=self.lengths[-1] > 1))
            self.lengths.append(max(self.lengths[-1] // 2, 1))
        self.output = nn.Linear(CHANNELS * self.lengths[-1], self.features)

    def forward(self, x: Tensor) -> Tensor:
        splits = self.training and x.device.type == "cpu"
        size = max(_PIECE_SAMPLES * torch.get_num_threads() // x.shape[-1], 2)
        pieces = as_image(x).split(size) if splits else [as_image(x)]
        pieces = _pool_relu(self.norm.jointly([self.conv(piece) for piece in pieces]))
        for block in self.blocks:
            pieces = block(pieces)
        return self.output(torch.cat(pieces).flatten(1))


def _pool_relu(pieces: list[Tensor]) -> list[Tensor]:
    """ReLU and a maximum commute, and pooling first halves the work. Halved pieces pair up."""
    pooled = [PoolPairs.apply(x) if x.requires_grad else F.max_pool2d(x, (1, 2)) for x in pieces]
    if len(pooled) > 1:
        pooled = [torch.cat(pooled[i : i + 2]) for i in range(0, len(pooled), 2)]
    return [x.relu_() for x in pooled]
