"""RDAN: a real-valued ResNet that learns from CSSL's views of the labeled bursts."""

from torch import Generator, Tensor

from emitprint.methods.rrn import Rrn
from emitprint.methods.views import augmented


class Rdan(Rrn):
    name = "rdan"

    def finetune_view(self, x: Tensor, generator: Generator) -> Tensor:
        return augmented(x, self.settings, self.encoder, generator)
