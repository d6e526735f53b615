"""The 24-bit parity of Mode S frames."""

import numpy as np
from numpy.typing import NDArray

from emitprint.bursts.adsb.timing import FRAME_BITS

_GENERATOR = 0x1FFF409


def _bit_remainders() -> NDArray[np.uint32]:
    remainders = [1]
    while len(remainders) < FRAME_BITS:
        doubled = remainders[-1] << 1
        remainders.append(doubled ^ _GENERATOR if doubled >> 24 else doubled)
    return np.array(remainders[::-1], np.uint32)


_REMAINDERS = _bit_remainders()


def remainder(bits: NDArray[np.bool_]) -> NDArray[np.uint32]:
    """Each row of 112 bits modulo the generator: zero for an intact extended squitter."""
    return np.bitwise_xor.reduce(bits * _REMAINDERS, axis=-1)
