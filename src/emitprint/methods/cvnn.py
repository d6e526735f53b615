"""CVNN: CSSL's complex-valued encoder, without pre-training."""

from emitprint.methods.base import Method
from emitprint.methods.cssl import Cssl, DownstreamSettings


class Cvnn(Method):
    name = "cvnn"
    Settings = DownstreamSettings
    network = Cssl.network
    pretrains = False
    standardizes = True
