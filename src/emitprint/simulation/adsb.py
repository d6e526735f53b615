"""Valid ADS-B extended squitters (DF17): an aircraft's callsign, and its position."""

import numpy as np
import torch
from torch import Tensor

from emitprint.arrays import Floats, Ints
from emitprint.bursts.adsb.parity import remainder

RATE_HZ = 40e6

_SAMPLES_PER_CHIP = 20
_QUIET = [0] * 4  # two microseconds either side
_PREAMBLE = [1, 0, 1, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0]
_CPR_STEPS = 1 << 17


def payloads(rng: np.random.Generator, senders: int) -> Ints:
    """Three frames for each aircraft: its callsign, and its position in even and in odd form."""

    def field(values: Ints | int, width: int) -> Ints:
        column = np.broadcast_to(values, senders)[:, None]
        return (column >> np.arange(width - 1, -1, -1)) & 1

    def frame(*message: Ints) -> Ints:
        data = np.hstack([field(17, 5), field(5, 3), field(address, 24), *message])
        parity = remainder(np.hstack([data, field(0, 24)]) > 0)
        return np.hstack([data, field(parity, 24)])

    address = rng.integers(1, (1 << 24) - 1, senders)
    characters = [*rng.integers(1, 27, (3, senders)), *rng.integers(48, 58, (4, senders)), 32]
    frames = [frame(field(4, 5), field(3, 3), *(field(code, 6) for code in characters))]

    latitude, longitude = rng.uniform(-70, 70, senders), rng.uniform(-180, 180, senders)
    steps = rng.integers(80, 1680, senders)  # of 25 feet, from 1,000 feet below sea level
    altitude = field((steps >> 4) << 5 | 1 << 4 | steps & 15, 12)
    for odd in (0, 1):
        north, east = (field(value, 17) for value in _compact_position(latitude, longitude, odd))
        frames.append(frame(field(11, 5), field(0, 3), altitude, field(odd, 2), north, east))
    return np.stack(frames, 1)


def modulate(payload: Ints) -> Tensor:
    """The on-off envelope of one frame for each row, with square edges."""
    head = np.tile(_QUIET + _PREAMBLE, (len(payload), 1))
    data = np.stack([payload, 1 - payload], -1).reshape(len(payload), -1)
    chips = np.hstack([head, data, head[:, : len(_QUIET)]]).astype(np.float32)
    return torch.from_numpy(np.repeat(chips, _SAMPLES_PER_CHIP, -1))


def _compact_position(latitude: Floats, longitude: Floats, odd: int) -> tuple[Ints, Ints]:
    """Where the aircraft is within its zone of latitude and of longitude."""
    height = 360 / (60 - odd)
    north = np.rint(latitude / height * _CPR_STEPS)
    rounded = np.radians(north * height / _CPR_STEPS)
    zones = np.floor(2 * np.pi / np.arccos(1 - (1 - np.cos(np.pi / 30)) / np.cos(rounded) ** 2))
    east = np.rint(longitude / 360 * (np.minimum(zones, 59) - odd) * _CPR_STEPS)
    return north.astype(np.int64) % _CPR_STEPS, east.astype(np.int64) % _CPR_STEPS
