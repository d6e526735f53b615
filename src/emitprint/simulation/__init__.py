"""Fleets of same-model radios, each with its own flaws, heard on different days."""

from emitprint.simulation.fleet import Fleet, Messages
from emitprint.simulation.kinds import KINDS

__all__ = ["KINDS", "Fleet", "Messages"]
