"""What sits on an encoder: projection heads, the one-layer decoder and the classifier."""

from torch import Tensor, nn

from emitprint.networks.base import Network
from emitprint.networks.layers import standardize


def projection_head(features: int, width: int, depth: int = 1) -> nn.Module:
    """`depth` linear layers, each after a ReLU. At depth 0 features pass unchanged."""
    head = nn.Sequential()
    for layer in range(depth):
        head.extend([nn.ReLU(), nn.Linear(width if layer else features, width)])
    return head


def one_layer_decoder(encoder: Network) -> nn.Module:
    """Features to (batch, 2, window). A k1 convolution over one position is a linear layer."""
    return nn.Sequential(
        nn.Linear(encoder.features, 2 * encoder.window), nn.Unflatten(1, (2, encoder.window))
    )


class Classifier(nn.Module):
    """The network that a model keeps: (batch, 2, window) to features and a logit per emitter."""

    def __init__(self, encoder: Network, classes: int, dropout: float, standardizes: bool) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(encoder.features, classes))
        self.standardizes = standardizes

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        features = self.encoder(standardize(x) if self.standardizes else x)
        return features, self.head(features)
