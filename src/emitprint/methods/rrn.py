"""RRN: a real-valued ResNet, without pre-training or augmentation."""

from emitprint.methods.cvnn import Cvnn


class Rrn(Cvnn):
    name = "rrn"
    network = "resnet"
