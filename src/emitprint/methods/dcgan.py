"""DCGAN: the encoder learns as the discriminator of a 1-D generative adversarial network."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import torch
import torch.nn.functional as F
from torch import Generator, Tensor, nn

from emitprint.methods.base import Method, MethodSettings, Step
from emitprint.networks import Network
from emitprint.networks.layers import BatchNorm
from emitprint.networks.settings import Positive

LATENT = 100
WIDTHS = (256, 128, 64, 32, 2)
STRIDE = 4


@dataclass(frozen=True)
class DcganSettings(MethodSettings):
    learning_rate: Positive = 2e-4


class Forger(nn.Module):
    """The generator: latent noise to complex windows, at unit power like real ones."""

    def __init__(self, window: int) -> None:
        super().__init__()
        self.window = window
        start = math.ceil(window / STRIDE ** (len(WIDTHS) - 1))
        self.layers = nn.Sequential(
            nn.Linear(LATENT, WIDTHS[0] * start), nn.Unflatten(1, (WIDTHS[0], start))
        )
        for inputs, outputs in pairwise(WIDTHS):
            stretch = nn.ConvTranspose1d(inputs, outputs, 2 * STRIDE, STRIDE, STRIDE // 2)
            self.layers.extend([BatchNorm(inputs), nn.ReLU(), stretch])

    def forward(self, latent: Tensor) -> Tensor:
        iq = self.layers(latent)[..., : self.window].float()
        iq = F.normalize(iq, dim=(1, 2)) * math.sqrt(self.window)  # type: ignore[arg-type]
        return torch.complex(iq[:, 0], iq[:, 1])


class Dcgan(Method):
    """Both players move in one step: each term of the loss reaches only its own player."""

    name = "dcgan"
    Settings = DcganSettings

    def __init__(self, encoder: Network, settings: DcganSettings) -> None:
        super().__init__(encoder, settings)
        self.forger = Forger(encoder.window)
        self.judge = nn.Linear(encoder.features, 1)

    def parameter_groups(self) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters()), "betas": (0.5, 0.999)}]

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return x, torch.randn(len(x), LATENT, device=x.device, generator=generator)

    def step(self, x: Tensor, latent: Tensor) -> Step:
        """The non-saturating loss: softplus(logit) is -log(1 - D), softplus(-logit) is -log D."""
        forged, features = self.forger(latent), self.embed(x)
        discriminator = F.softplus(-self.judge(features)).mean()
        discriminator = discriminator + F.softplus(self.judge(self.embed(forged.detach()))).mean()
        verdict = _held_still(self.judge)(self.embed(forged, _held_still(self.encoder)))
        generator = F.softplus(-verdict).mean()
        terms = {"discriminator": discriminator, "generator": generator}
        return Step(discriminator + generator, features, terms)


def _held_still(module: nn.Module) -> Any:
    """`module` as a function that passes gradients to its input, and changes none of its state."""
    state = {name: value.detach() for name, value in module.named_parameters()}
    state |= {name: value.clone() for name, value in module.named_buffers()}
    return partial(torch.func.functional_call, module, state)
