"""SA2SEI: BYOL on turned or mirrored windows, each with an adversarial perturbation."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from emitprint.impairments import unit_power
from emitprint.methods.base import MethodSettings, Step
from emitprint.methods.byol import Byol
from emitprint.networks.settings import Rate, Size, Weight

PROBE_NORM = 0.01


@dataclass(frozen=True)
class Sa2seiSettings(MethodSettings):
    batch_size: Size = 64
    weight_decay: Weight = 1e-4
    momentum: Rate = 0.996


def turned(x: Tensor, generator: Generator) -> Tensor:
    """Each row turned by 90 degrees either way, or given one of the four signs of I and Q."""
    choices = torch.stack([1j * x, -1j * x, x, -x, x.conj(), -x.conj()])
    chosen = torch.randint(len(choices), (len(x),), device=x.device, generator=generator)
    return choices[chosen, torch.arange(len(x), device=x.device)]


class Sa2sei(Byol):
    """Each view is pushed a unit length in the direction that changes its features most."""

    name = "sa2sei"
    Settings = Sa2seiSettings
    network = "cvcnn"
    capturable = False

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        probes = torch.randn(2, *x.shape, dtype=x.dtype, device=x.device, generator=generator)
        return turned(x, generator), turned(x, generator), *probes

    def step(self, view1: Tensor, view2: Tensor, *probes: Tensor) -> Step:
        return super().step(*map(self.perturbed, (view1, view2), probes))

    def perturbed(self, x: Tensor, probe: Tensor) -> Tensor:
        """One adversarial step from a random `probe`, which half precision would round away."""
        with torch.autocast(x.device.type, enabled=False):
            with torch.no_grad():
                clean = self.embed(x)
            nudge = (PROBE_NORM * _unit_norm(probe)).requires_grad_()
            change = F.mse_loss(self.embed(x + nudge), clean, reduction="sum")
            return x + _unit_norm(torch.autograd.grad(change, nudge)[0])


def _unit_norm(x: Tensor) -> Tensor:
    return unit_power(x) / x.shape[1] ** 0.5
