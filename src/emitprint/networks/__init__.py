"""Encoders, their layers and their heads."""

from typing import Any

from emitprint.networks.base import Network
from emitprint.networks.registry import Registry
from emitprint.networks.settings import fill, refuse_unknown

__all__ = ["NETWORKS", "Network", "build_network"]

NETWORKS = Registry(Network, __name__, "--network")


def build_network(name: str, window: int, **settings: Any) -> Network:
    """A freshly initialised encoder for windows of `window` samples."""
    kind = NETWORKS.get(name)
    refuse_unknown(settings, name, kind.Settings)
    return kind(window, fill(kind.Settings, settings))
