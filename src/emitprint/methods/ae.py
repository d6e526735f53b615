"""AE: an auto-encoder whose decoder mirrors CSERNet."""

import torch.nn.functional as F
from torch import Tensor

from emitprint.methods.base import Method, MethodSettings, Step
from emitprint.networks import Network
from emitprint.networks.layers import as_channels
from emitprint.networks.mirror import MirrorDecoder


class Ae(Method):
    """The features must be enough to restore the whole window."""

    name = "ae"
    capturable = True

    def __init__(self, encoder: Network, settings: MethodSettings) -> None:
        super().__init__(encoder, settings)
        self.decoder = MirrorDecoder(encoder.features, encoder.window)

    def step(self, x: Tensor) -> Step:
        features = self.embed(x)
        return Step(F.mse_loss(self.decoder(features).float(), as_channels(x)), features)
