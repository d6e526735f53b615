"""The complex-valued encoder of CSSL. The paper gives its layers but not their layout."""

from dataclasses import dataclass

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

LAYERS = ((32, 31, 4), (16, 5, 4), (32, 3, 2))
"""Each convolution's complex channels, taps and stride."""


@dataclass(frozen=True)
class ComplexSettings:
    activation: Activation = "crelu"


class ComplexNet(Network):
    """Three strided complex convolutions, a mean over time and a linear layer."""

    name = "complexnet"
    Settings = ComplexSettings
    any_length = True
    features = 128

    def __init__(self, window: int, settings: ComplexSettings | None = None) -> None:
        super().__init__(window, settings)
        self.layers = nn.Sequential()
        inputs = 1
        for outputs, taps, stride in LAYERS:
            self.layers.append(ComplexConv(inputs, outputs, taps, stride, taps // 2, bias=False))
            self.layers.append(ComplexBatchNorm(outputs))
            self.layers.append(complex_activation(self.settings.activation, outputs))
            inputs = outputs
        self.output = nn.Linear(2 * inputs, self.features)

    def forward(self, x: Tensor) -> Tensor:
        return self.output(torch.mean(self.layers(as_image(x)), (2, 3)))
