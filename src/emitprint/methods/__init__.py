"""The published ways to learn an encoder, one file each."""

from emitprint.methods.base import Method, MethodSettings, Step
from emitprint.networks.registry import Registry

__all__ = ["METHODS", "Method", "MethodSettings", "Step", "get_method"]

METHODS = Registry(Method, __name__, "--method")


def get_method(name: str) -> type[Method]:
    """The method called `name`, or a user's own as `file.py:Class`."""
    return METHODS.get(name)
