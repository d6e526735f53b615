"""No pre-training: the encoder learns from the labeled bursts alone."""

from emitprint.methods.base import Method


class Scratch(Method):
    name = "scratch"
    pretrains = False
    capturable = True
