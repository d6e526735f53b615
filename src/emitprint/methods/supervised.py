"""Fine-tuning, which is the same for every method but for its view of the labeled bursts."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Generator, Tensor

from emitprint.methods.base import Objective, Step
from emitprint.networks.heads import Classifier
from emitprint.networks.layers import as_channels


class Supervised(Objective):
    """Cross-entropy through all weights (equation 22 of CAML-SEI).

    A target is an emitter's index, or a row of probabilities.
    """

    def __init__(self, classifier: Classifier, view: Callable[[Tensor, Generator], Tensor]) -> None:
        super().__init__()
        self.classifier = classifier
        self.view = view

    def views(self, x: Tensor, targets: Tensor, generator: Generator) -> tuple[Tensor, ...]:
        return self.view(x, generator), targets

    def step(self, x: Tensor, targets: Tensor) -> Step:
        features, logits = self.classifier(as_channels(x))
        right = logits.argmax(1) == (targets if targets.dim() == 1 else targets.argmax(1))
        loss = F.cross_entropy(logits.float(), targets)
        return Step(loss, features, {"accuracy": right.float().mean()})
