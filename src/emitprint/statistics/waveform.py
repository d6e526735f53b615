"""Coherent features, for signals whose bursts all begin with much the same waveform.

Matching a known waveform gathers the whole burst's energy before any product is taken, so these
features outlast the others by some 10 dB of noise.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Floats, Ints, Iq

_RANK, _FEATURES = 16, 32
_LEAST_SHARE = 0.2


@dataclass(frozen=True)
class Waveform:
    """The few shapes that span the bursts, and the main ways in which their mix varies."""

    shapes: Iq
    components: Floats
    share: float
    """Of a fresh burst's energy, how much the shapes explain."""
    LONGEST = 8192

    @classmethod
    def learn(cls, samples: Sequence[Iq], labels: Ints) -> "Waveform | None":
        """None unless some emitters' shapes explain the others': one's own message is no cue.

        A label of -1 is unknown.
        """
        length = min(int(np.quantile([len(burst) for burst in samples], 0.1)), cls.LONGEST)
        if min(len(samples), length // 4) <= _FEATURES:
            return None
        x = np.stack([_start(burst[None], length)[0] for burst in samples])
        known, own = x[labels >= 0], np.unique(labels[labels >= 0], return_inverse=True)[1]
        side = (own if own.max() else np.arange(len(own))) % 2 == 0
        if side.all() or _explained(known[side], known[~side]) < _LEAST_SHARE:
            return None
        shapes = (_axes(x, _RANK) / length**0.5).astype(np.complex64)
        products = _products(x @ shapes)
        components = _axes(products - products.mean(0), _FEATURES).astype(np.float32)
        return cls(shapes, components, _explained(x[::2], x[1::2]))

    def __call__(self, x: Iq) -> Floats:
        return _products(_start(x, len(self.shapes)) @ self.shapes) @ self.components


def _start(x: Iq, length: int) -> Iq:
    return x[:, :length] if x.shape[1] >= length else np.pad(x, [(0, 0), (0, length - x.shape[1])])


def _explained(teachers: Iq, others: Iq) -> float:
    return float(np.linalg.norm(others @ _axes(teachers, _RANK)) / np.linalg.norm(others)) ** 2


def _products(z: Iq) -> Floats:
    """Every coefficient times every other's conjugate, in which the carrier phase cancels."""
    outer = z[:, :, None] * z[:, None].conj()
    return (outer.real + outer.imag).reshape(len(z), -1)


def _axes(x: Iq | Floats, count: int) -> np.ndarray:
    """The leading principal axes as columns, through the small matrix of inner products."""
    leading = np.linalg.eigh(x @ x.conj().T)[1][:, ::-1][:, :count]
    return np.linalg.qr(x.conj().T @ leading)[0]
