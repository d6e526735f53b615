"""Recordings to bursts: detection, framing and windows."""

from emitprint.bursts.burst import Burst, Framing
from emitprint.bursts.burstset import BurstSet
from emitprint.bursts.collecting import collect
from emitprint.bursts.cutting import iter_bursts, stream_bursts
from emitprint.bursts.windowing import windows

__all__ = ["Burst", "BurstSet", "Framing", "collect", "iter_bursts", "stream_bursts", "windows"]
