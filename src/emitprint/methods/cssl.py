"""CSSL: momentum contrast with a complex-valued encoder (Entropy 24(7):851)."""

from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from emitprint.methods.base import Method, Step
from emitprint.methods.momentum import follow, frozen_copy
from emitprint.methods.views import ViewSettings, augmented
from emitprint.networks import Network
from emitprint.networks.ranks import gather
from emitprint.networks.settings import Positive, Rate, Size


@dataclass(frozen=True)
class DownstreamSettings(ViewSettings):
    """The fine-tuning that CSSL shares with its baselines."""

    finetune_batch_size: Size = 64
    finetune_schedule: Literal["cosine", "constant"] = "constant"


@dataclass(frozen=True)
class CsslSettings(DownstreamSettings):
    batch_size: Size = 32
    temperature: Positive = 0.05
    momentum: Rate = 0.99
    queue: Size = 50
    """How many past keys serve as negatives."""


class Cssl(Method):
    """A query must find the key of its own burst among a queue of earlier keys."""

    name = "cssl"
    Settings = CsslSettings
    network = "complexnet"
    standardizes = True
    capturable = True
    queue: Tensor

    def __init__(self, encoder: Network, settings: CsslSettings) -> None:
        super().__init__(encoder, settings)
        self.key_encoder = frozen_copy(encoder)
        self.register_buffer("queue", F.normalize(torch.randn(settings.queue, encoder.features)))

    def views(self, x: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return tuple(augmented(x, self.settings, self.encoder, generator) for _ in range(2))

    def step(self, query_view: Tensor, key_view: Tensor) -> Step:
        """InfoNCE."""
        query = F.normalize(self.embed(query_view).float())
        with torch.no_grad():
            self.keys = F.normalize(self.embed(key_view, self.key_encoder).float())
        positive = (query * self.keys).sum(1, keepdim=True)
        logits = torch.cat([positive, query @ self.queue.T], 1) / self.settings.temperature
        return Step(-logits.log_softmax(1)[:, 0].mean(), query)

    def after_step(self) -> None:
        follow(self.key_encoder, self.encoder, self.settings.momentum)
        self.queue.copy_(torch.cat([gather(self.keys), self.queue])[: len(self.queue)])
