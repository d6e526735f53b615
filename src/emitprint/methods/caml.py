"""CAML-SEI: contrastive asymmetric masked learning (Sensors 25(13):4023)."""

from dataclasses import dataclass
from typing import Literal

from torch import Generator, Tensor

from emitprint.impairments import add_noise
from emitprint.methods.base import Method, MethodSettings, Step
from emitprint.methods.losses import masked_error, matching_loss
from emitprint.methods.views import random_span
from emitprint.networks import Network
from emitprint.networks.heads import one_layer_decoder, projection_head
from emitprint.networks.settings import Fraction, Size, Weight


@dataclass(frozen=True)
class CamlSettings(MethodSettings):
    mask_ratio: Fraction = 0.4
    masking: Literal["complementary", "same-ratio", "ratios-sum-to-one"] = "complementary"
    """The last two place the views' spans independently: the paper's Mask1 and Mask2."""
    noise: Weight = 0.01
    """The variance of the noise on each view, for signals of unit power."""
    projection_depth: Literal[0, 1, 2, 3] = 1
    projection_width: Size = 128
    decoder: Literal["one-layer", "mirrored"] = "one-layer"
    reconstruction_weight: Weight = 1.0
    contrastive_weight: Weight = 1.0


class Caml(Method):
    """Two views hide complementary parts; each must restore its part and match the other."""

    name = "caml"
    Settings = CamlSettings
    capturable = True

    def __init__(self, encoder: Network, settings: CamlSettings) -> None:
        super().__init__(encoder, settings)
        shape = (encoder.features, settings.projection_width, settings.projection_depth)
        self.head1, self.head2 = projection_head(*shape), projection_head(*shape)
        self.decoder = one_layer_decoder(encoder)
        if settings.decoder == "mirrored":
            from emitprint.networks.mirror import MirrorDecoder

            self.decoder = MirrorDecoder(encoder.features, encoder.window)

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        """Equations 6 to 12."""
        ratio, masking = self.settings.mask_ratio, self.settings.masking
        hidden1 = random_span(x, ratio, generator)
        if masking == "complementary":
            hidden2 = ~hidden1
        else:
            hidden2 = random_span(x, ratio if masking == "same-ratio" else 1 - ratio, generator)
        view1 = add_noise(x * ~hidden1, self.settings.noise, generator)
        view2 = add_noise(x * ~hidden2, self.settings.noise, generator)
        return x, view1, view2, hidden1, hidden2

    def step(
        self, x: Tensor, view1: Tensor, view2: Tensor, hidden1: Tensor, hidden2: Tensor
    ) -> Step:
        """Equations 16 to 21."""
        z1, z2 = self.embed(view1), self.embed(view2)
        reconstruction = (
            masked_error(self.decoder(z1), x, hidden1) + masked_error(self.decoder(z2), x, hidden2)
        ) / 2
        p1, p2 = self.head1(z1), self.head2(z2)
        contrastive = (matching_loss(p1, p2) + matching_loss(p2, p1)) / 2
        loss = (
            self.settings.reconstruction_weight * reconstruction
            + self.settings.contrastive_weight * contrastive
        )
        return Step(loss, z1, {"reconstruction": reconstruction, "contrastive": contrastive})
