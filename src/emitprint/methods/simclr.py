"""SimCLR (Chen et al., 2020), on CSSL's views."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from emitprint.methods.base import Method, Step
from emitprint.methods.views import ViewSettings, augmented
from emitprint.networks import Network
from emitprint.networks.heads import projection_head
from emitprint.networks.ranks import gather, own_rows
from emitprint.networks.settings import Positive


@dataclass(frozen=True)
class SimclrSettings(ViewSettings):
    temperature: Positive = 0.07


def nt_xent(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """Cross-entropy of finding each view's twin among all other views of the batch."""
    views = F.normalize(torch.cat([first, second]).float())
    own = own_rows(views)
    logits = (views @ gather(views).T / temperature).scatter(1, own[:, None], -torch.inf)
    return F.cross_entropy(logits, own.roll(len(first)))


class Simclr(Method):
    """Two views of a window must be closer to each other than to any other view."""

    name = "simclr"
    Settings = SimclrSettings
    capturable = True

    def __init__(self, encoder: Network, settings: SimclrSettings) -> None:
        super().__init__(encoder, settings)
        self.head = projection_head(encoder.features, 128, depth=2)

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return tuple(augmented(x, self.settings, self.encoder, generator) for _ in range(2))

    def step(self, view1: Tensor, view2: Tensor) -> Step:
        z1, z2 = self.embed(view1), self.embed(view2)
        return Step(nt_xent(self.head(z1), self.head(z2), self.settings.temperature), z1)
