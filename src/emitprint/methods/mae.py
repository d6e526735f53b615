"""MAE: a masked auto-encoder whose decoder mirrors CSERNet."""

from dataclasses import dataclass

from torch import Generator, Tensor, nn

from emitprint.methods.base import Method, MethodSettings, Step
from emitprint.methods.losses import masked_error
from emitprint.methods.views import random_span
from emitprint.networks import Network
from emitprint.networks.mirror import MirrorDecoder
from emitprint.networks.settings import Fraction


@dataclass(frozen=True)
class MaeSettings(MethodSettings):
    mask_ratio: Fraction = 0.3


class Mae(Method):
    """One span is zeroed, and the features of the rest must restore it."""

    name = "mae"
    Settings = MaeSettings
    capturable = True

    def __init__(self, encoder: Network, settings: MaeSettings) -> None:
        super().__init__(encoder, settings)
        self.decoder = self.build_decoder()

    def build_decoder(self) -> nn.Module:
        """Features to (batch, 2, window)."""
        return MirrorDecoder(self.encoder.features, self.encoder.window)

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return x, random_span(x, self.settings.mask_ratio, generator)

    def step(self, x: Tensor, hidden: Tensor) -> Step:
        """The mask goes on a copy: masking `x` in place would leave a target of zeros."""
        features = self.embed(x * ~hidden)
        return Step(masked_error(self.decoder(features), x, hidden), features)
