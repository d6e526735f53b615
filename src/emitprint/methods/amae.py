"""AMAE: the asymmetric masked auto-encoder, CAML-SEI's ancestor."""

from torch import nn

from emitprint.methods.mae import Mae
from emitprint.networks.heads import one_layer_decoder


class Amae(Mae):
    """MAE with a decoder of one layer, on CVCNN."""

    name = "amae"
    network = "cvcnn"

    def build_decoder(self) -> nn.Module:
        return one_layer_decoder(self.encoder)
