"""The averaged spectrum of a burst."""

import numpy as np
from scipy import fft

from emitprint.arrays import Floats, Iq

BINS = 64
_TAPER = np.hanning(BINS + 1)[:-1].astype(np.complex64)


def log_spectrum(x: Iq) -> Floats:
    """Welch's estimate for each row of `x`, as the log of each bin's power over the mean."""
    if x.shape[1] < BINS:
        x = np.pad(x, [(0, 0), (0, BINS - x.shape[1])])
    frames = np.lib.stride_tricks.sliding_window_view(x, BINS, axis=1)[:, :: BINS // 2]
    parts = fft.fft(frames * _TAPER, overwrite_x=True).view(np.float32)
    power = np.einsum("nfb,nfb->nb", parts, parts).reshape(len(x), BINS, 2).sum(2)
    return np.log(power / (power.mean(1, keepdims=True) + 1e-20) + 1e-9)
