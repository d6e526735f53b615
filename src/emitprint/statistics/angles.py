"""Angles of the complex statistics, which follow the carrier offset in a straight line."""

from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Floats, Ints, Iq

_LEAST_GAP_RAD = 1.6
_STRAYS = 0.003


@dataclass(frozen=True)
class Angles:
    """Only those that stay clear of the cut at half a turn, where a small change looks huge."""

    columns: Ints
    centres: Iq

    @classmethod
    def learn(cls, features: Floats, columns: Ints) -> "Angles":
        """Of the complex features that begin at `columns`."""
        rising = np.sort(np.angle(_complex(features, columns)), axis=0)
        step = 1 + int(_STRAYS * len(rising))
        gaps = np.vstack([rising[step:], rising[:step] + 2 * np.pi]) - rising
        widest = gaps.argmax(0), np.arange(len(columns))
        centres = -np.exp(1j * (rising[widest] + gaps[widest] / 2)).astype(np.complex64)
        safe = gaps[widest] >= _LEAST_GAP_RAD
        return cls(columns[safe], centres[safe])

    def __call__(self, features: Floats) -> Floats:
        return np.angle(_complex(features, self.columns) * self.centres.conj())


def _complex(features: Floats, columns: Ints) -> Iq:
    return (features[:, columns] + 1j * features[:, columns + 1]).astype(np.complex64)
