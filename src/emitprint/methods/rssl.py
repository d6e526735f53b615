"""RSSL: CSSL's pre-training with a real-valued ResNet."""

from emitprint.methods.cssl import Cssl


class Rssl(Cssl):
    name = "rssl"
    network = "resnet"
