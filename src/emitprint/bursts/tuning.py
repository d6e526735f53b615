"""Bringing samples to a model's band: shifting, filtering and resampling."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache

import numpy as np

from emitprint.arrays import Floats, Iq
from emitprint.bursts.burst import Framing
from emitprint.bursts.detection.tape import Tape
from emitprint.errors import InputError

_MOST_UP, _MOST_DOWN = 32, 4096
_FINEST_RATIO = 8192
"""The largest denominator of a ratio of rates, which is then exact to 61 parts in a million."""
_SKIRT = 0.02
"""The share of the passband's width over which each edge falls."""
_PHASOR = 4096
_ZERO_RUN = 16


def completed(framing: Framing, rate: float | None, frequency: float | None) -> Framing:
    """The framing with what it lacks taken from a recording. A narrow band gets a lower rate."""
    if framing.sample_rate is None and rate is not None:
        surplus = rate / (framing.bandwidth_hz or rate) / 1.25
        framing = replace(framing, sample_rate=rate / max(1, math.floor(surplus)))
    if framing.center_frequency is None and frequency is not None:
        framing = replace(framing, center_frequency=frequency)
    return framing


@dataclass(frozen=True)
class Tuner:
    """Frequencies are in cycles per input sample."""

    rate: float | None
    """The sample rate of the output."""
    shift: float = 0.0
    ratio: Fraction = Fraction(1)
    band: float = 1.0

    @property
    def filters(self) -> bool:
        return self.band < 1 or self.ratio != 1

    def source_index(self, index: int) -> int:
        """The input sample at the time of this output sample."""
        return index * self.ratio.denominator // self.ratio.numerator

    def tune(self, samples: Iq) -> Iq:
        """One finite stretch on its own."""
        if not self.shift and not self.filters:
            return samples
        return np.concatenate(list(self.stream([samples], len(samples))))

    def stream(self, chunks: Iterable[Iq], length: float = math.inf) -> Iterable[Iq]:
        """The output does not depend on the chunking. Stretches of zeros or NaN stay so."""
        if self.shift:
            chunks = _shifted(chunks, self.shift)
        return self._resampled(chunks, length) if self.filters else chunks

    def _resampled(self, chunks: Iterable[Iq], length: float) -> Iterator[Iq]:
        """Overlap and save, on a fixed grid of blocks."""
        up, down = self.ratio.as_integer_ratio()
        guard = down << max(0, math.ceil(math.log2(4 / (_SKIRT * self.band) / down)))
        hop = guard * (2 if length <= 2 * guard else 6)
        tape = Tape(np.complex64)
        tape.append(np.zeros(guard, np.complex64))
        done = 0
        for chunk in chunks:
            tape.append(chunk)
            while tape.end - done >= hop + 2 * guard:
                yield self._block(tape.view(done, done + hop + 2 * guard), guard)
                done += hop
            tape.forget(done)
        left = tape.end - guard - done
        tape.append(np.zeros(hop + 2 * guard, np.complex64))
        for at in range(0, left, hop):
            block = self._block(tape.view(done + at, done + at + hop + 2 * guard), guard)
            yield block[: -(-(left - at) * up // down)]

    def _block(self, block: Iq, guard: int) -> Iq:
        size, margin = int(len(block) * self.ratio), int(guard * self.ratio)
        lost = ~np.isfinite(block)
        gain = _gain(len(block), self.band) * np.float32(self.ratio)
        spectrum = np.fft.fft(np.where(lost, 0, block))
        kept = np.zeros(size, np.complex64)
        kept[: len(gain)] = spectrum[: len(gain)] * gain
        kept[1 - len(gain) :] = spectrum[1 - len(gain) :] * gain[:0:-1]
        out = np.fft.ifft(kept)[margin:-margin].astype(np.complex64, copy=False)
        inner = block[guard:-guard]
        zero = inner == 0
        if lost.any() or zero.sum() >= _ZERO_RUN:
            source = np.arange(len(out)) * self.ratio.denominator // self.ratio.numerator
            runs = np.logical_and.reduceat(zero, np.arange(0, len(zero), _ZERO_RUN))
            out[runs[source // _ZERO_RUN]] = 0
            out[lost[guard:-guard][source]] = np.nan
        return out


@lru_cache(maxsize=8)
def _gain(size: int, band: float) -> Floats:
    """The filter at each frequency from 0 up to the band's edge: flat, then a raised cosine."""
    frequency = np.arange(math.ceil(size * band / 2 - 1e-6)) / size
    inside = np.minimum((band / 2 - frequency) / (_SKIRT * band), 1)
    return (np.sin(np.pi / 2 * inside) ** 2).astype(np.float32)


@lru_cache(maxsize=8)
def _phasor(shift: float) -> Iq:
    return np.exp(-2j * np.pi * shift * np.arange(_PHASOR)).astype(np.complex64)


def _shifted(chunks: Iterable[Iq], shift: float) -> Iterator[Iq]:
    """The phase comes from each sample's position, so it neither drifts nor depends on chunks."""
    position = 0
    for chunk in chunks:
        first, skip = divmod(position, _PHASOR)
        rows = first + np.arange(-(-(skip + len(chunk)) // _PHASOR))
        turns = np.exp(-2j * np.pi * (shift * _PHASOR % 1 * rows % 1)).astype(np.complex64)
        position += len(chunk)
        with np.errstate(invalid="ignore"):
            shifted = chunk * np.outer(turns, _phasor(shift)).ravel()[skip : skip + len(chunk)]
        yield shifted


def tuner_for(framing: Framing, file: str, rate: float | None, frequency: float | None) -> Tuner:
    """What brings a recording to the framing, or an `InputError` that says why nothing can."""
    shift_hz = framing.offset_hz
    if frequency is not None and framing.center_frequency is not None:
        shift_hz += framing.center_frequency - frequency
    if not shift_hz and framing.bandwidth_hz is None and rate in (None, framing.sample_rate):
        return Tuner(framing.sample_rate)
    if rate is None:
        raise InputError(
            f"{file}: has to be tuned to another frequency or band, and its sample rate is not "
            "known. Give --sample-rate."
        )
    target = completed(framing, rate, frequency).sample_rate or rate
    if abs(shift_hz) + (framing.bandwidth_hz or rate * 1e-9) / 2 > rate / 2:
        raise InputError(
            f"{file}: reaches {rate / 2:,.0f} Hz either side of its centre, but the wanted band "
            f"is centred {shift_hz:,.0f} Hz from there"
            + (f" and {framing.bandwidth_hz:,.0f} Hz wide" if framing.bandwidth_hz else "")
            + ". Record that band, or correct --center-frequency, --offset or --bandwidth."
        )
    if not 1 / _MOST_DOWN <= target / rate <= _MOST_UP:
        raise InputError(
            f"{file}: {rate:,.0f} samples a second cannot be resampled to {target:,.0f}. "
            "Record nearer that rate, or correct --sample-rate or --bandwidth."
        )
    ratio = Fraction(target / rate).limit_denominator(_FINEST_RATIO)
    band = min(1, float(ratio), (framing.bandwidth_hz or rate) / rate / (1 - 2 * _SKIRT))
    return Tuner(target, shift_hz / rate, ratio, band)
