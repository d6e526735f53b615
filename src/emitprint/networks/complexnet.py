"""The complex-valued encoder of CSSL. The paper gives its layers but not their layout."""

from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.complex import (
    Activation,
    ComplexBatchNorm,
    ComplexConv,
    complex_activation,
)
from emitprint.networks.layers import as_image

WIDTHS = (1, 16, 16, 32, 32, 64)


@dataclass(frozen=True)
class ComplexSettings:
    activation: Activation = "crelu"


class ComplexNet(Network):
    """Five strided complex convolutions, a mean over time and a linear layer."""

    name = "complexnet"
    Settings = ComplexSettings
    any_length = True
    features = 128

    def __init__(self, window: int, settings: ComplexSettings | None = None) -> None:
        super().__init__(window, settings)
        self.layers = nn.Sequential()
        for inputs, outputs in pairwise(WIDTHS):
            kernel, stride = (15, 4) if inputs == 1 else (5, 2)
            self.layers.append(ComplexConv(inputs, outputs, kernel, stride, kernel // 2, False))
            self.layers.append(ComplexBatchNorm(outputs))
            self.layers.append(complex_activation(self.settings.activation, outputs))
        self.output = nn.Linear(2 * WIDTHS[-1], self.features)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(torch.mean(self.layers(as_image(x)), (2, 3)))
