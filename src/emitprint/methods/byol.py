"""BYOL (Grill et al., 2020), on CSSL's views."""

from dataclasses import dataclass
from typing import Any, ClassVar

import torch
import torch.nn.functional as F
from torch import Generator, Tensor, nn

from emitprint.methods.base import Method, Step
from emitprint.methods.momentum import follow, frozen_copy
from emitprint.methods.views import ViewSettings, augmented
from emitprint.networks import Network
from emitprint.networks.layers import BatchNorm
from emitprint.networks.settings import Rate

HIDDEN = 512
PROJECTION = 128


@dataclass(frozen=True)
class ByolSettings(ViewSettings):
    momentum: Rate = 0.996


class Byol(Method):
    """Each view predicts what a slowly moving copy of the network makes of the other."""

    name = "byol"
    Settings: ClassVar[Any] = ByolSettings
    capturable = True

    def __init__(self, encoder: Network, settings: Any) -> None:
        super().__init__(encoder, settings)
        self.projector, self.predictor = _head(encoder.features), _head(PROJECTION)
        self.target = frozen_copy(nn.Sequential(encoder, self.projector))

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return tuple(augmented(x, self.settings, self.encoder, generator) for _ in range(2))

    def step(self, view1: Tensor, view2: Tensor) -> Step:
        z1, z2 = self.embed(view1), self.embed(view2)
        return Step((self._distance(z1, view2) + self._distance(z2, view1)) / 2, z1)

    def after_step(self) -> None:
        follow(self.target, nn.Sequential(self.encoder, self.projector), self.settings.momentum)

    def _distance(self, features: Tensor, other_view: Tensor) -> Tensor:
        """The squared distance from prediction to target, both at unit length."""
        with torch.no_grad():
            target = self.embed(other_view, self.target)
        prediction = self.predictor(self.projector(features))
        return 2 - 2 * F.cosine_similarity(prediction.float(), target.float()).mean()


def _head(inputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, HIDDEN), BatchNorm(HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, PROJECTION)
    )
