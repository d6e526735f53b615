"""Joining the pulses of one transmission, and keeping separate packets apart."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from emitprint.bursts.detection.floor import LONGEST_BURST
from emitprint.bursts.detection.pulses import Kind, Pulse, carrier_distance

_ASSUMED_RATE = 1e6
_BRIDGE_S = 5e-6
"""Longer than the pauses in a Mode S preamble, and shorter than any between Wi-Fi packets."""
_LONGEST_NULL = 80
"""An oversampled envelope passes through zero in at most this many samples."""
_KEYED_GAP = 128
_GAP_WIDTHS, _GAP_S = 9, 5e-3
_YOUNG_PULSES, _YOUNG_WIDTHS, _YOUNG_GAP_S, _YOUNG_WIDTH_S = 12, 20, 10e-3, 1.2e-3
"""Until a train of short pulses has shown its rhythm, longer pauses are taken to belong to it."""
_DROPOUT = 3000
"""A signal near the floor sinks into it now and then, for this many samples over level squared."""
_CROWDED_GAP_S = 2e-3
"""Short pulses this close are one burst even if two senders made them: no cut could part them."""
_SAME_LEVEL = 5.0
_CONTINUOUS = 1 << 17
"""Samples of an endless signal that are handed on at a time."""
_SHORTEST = 32
_LEAST_EXCESS = 300
"""Samples times SNR: any less is a blip that noise makes too."""


class Extent(NamedTuple):
    """Where a transmission lies."""

    start: int
    stop: int
    snr_db: float | None
    continuous: bool
    """Whether this is a piece of a signal that has no quiet part around it."""


class _Train:
    """The pulses joined so far."""

    def __init__(self, pulse: Pulse, rate: float) -> None:
        self.start, self.stop, self.last = pulse.start, pulse.start, pulse
        self.continuous = math.isnan(pulse.noise)
        self._rate = rate
        self._pulses = self._on = self._keyed = self._carrier = 0
        self._longest = self._longest_keyed = self._width = 0
        self._level_sum = self._power_sum = self._pause = 0.0
        self._gaps = [0, 0]
        self.add(pulse)

    def add(self, pulse: Pulse) -> None:
        length = pulse.stop - pulse.start
        gap = pulse.start - self.stop
        self.stop, self.last = max(self.stop, pulse.stop), pulse
        self._pulses += 1
        self._on += length
        self._level_sum += length * pulse.level
        self._power_sum += length * pulse.power
        self.level = self._level_sum / self._on
        is_carrier, is_keyed = pulse.kind == Kind.CARRIER, pulse.kind != Kind.PACKET
        self._carrier += length * is_carrier
        self._keyed += length * is_keyed
        in_rhythm = is_carrier and length <= self._width and gap <= self._gaps[0]
        if in_rhythm and self._pulses > _YOUNG_PULSES and self._pause > _KEYED_GAP:
            return
        self._gaps = sorted([*self._gaps, gap])[1:]
        self._longest = max(self._longest, length)
        self._longest_keyed = max(self._longest_keyed, length * is_keyed)
        self._width = max(self._width, length * is_carrier)
        self._pause = max(_DROPOUT / self.level**2, self._longest_pause())
        self.patience = max(self._pause, _BRIDGE_S * self._rate, _LONGEST_NULL)

    def _longest_pause(self) -> float:
        """The second longest pause so far sets the rhythm, since the longest may follow a sync."""
        if 2 * self._keyed < self._on:
            return 0
        if 2 * self._carrier < self._on:
            return _KEYED_GAP
        if self._pulses < _YOUNG_PULSES and self._width < _YOUNG_WIDTH_S * self._rate:
            pause = min(_YOUNG_WIDTHS * self._width, _YOUNG_GAP_S * self._rate)
        else:
            pause = min(_GAP_WIDTHS * self._width, _GAP_S * self._rate)
            pause = max(pause, min(1.5 * self._gaps[0], _YOUNG_GAP_S * self._rate))
        return max(pause, _KEYED_GAP)

    def takes(self, pulse: Pulse) -> bool:
        gap, length = pulse.start - self.stop, pulse.stop - pulse.start
        is_null = gap <= _LONGEST_NULL and gap <= max(self._longest, length, 64) ** 0.5
        if is_null or gap <= _BRIDGE_S * self._rate:
            return True
        if gap > self._pause or self.stop - self.start > LONGEST_BURST // 2:
            return False
        if not 1 / _SAME_LEVEL < pulse.power * self._on / self._power_sum < _SAME_LEVEL:
            return False
        if gap <= _DROPOUT / self.level**2:
            return True
        # One odd pulse among many, such as one hit by noise, does not end a train.
        if self._pulses >= 3 and length <= max(3 * self._width, 1.5 * self._longest_keyed):
            return True
        if pulse.kind == Kind.PACKET:
            return False
        if gap < _CROWDED_GAP_S * self._rate and length < _YOUNG_WIDTH_S * self._rate:
            return True
        scatter = min(length, self.last.stop - self.last.start, 48) * (pulse.level - 1)
        return carrier_distance(pulse, self.last) < 0.4 + 4 / scatter**0.5

    def drowns(self, pulse: Pulse) -> bool:
        """Whether this is a faint blip in a pause, which should not break the train."""
        faint = pulse.power * self._on * _SAME_LEVEL <= self._power_sum
        return faint and pulse.stop - self.stop <= self.patience

    def extent(self, stop: int) -> Extent:
        measured = self.last.noise > 0
        snr_db = 10 * math.log10(self.level - 1) if measured else None
        return Extent(self.start, stop, snr_db, self.continuous)


class Joiner:
    """Takes pulses in order, and gives each transmission once nothing more can join it."""

    def __init__(self, sample_rate: float | None, window: int) -> None:
        self._rate = sample_rate or _ASSUMED_RATE
        self._window = window
        self._train: _Train | None = None

    def oldest(self, horizon: int) -> int:
        """The first sample that is still needed."""
        return min(horizon, self._train.start) if self._train else horizon

    def add(self, pulses: list[Pulse], horizon: float) -> Iterator[Extent]:
        """`horizon` promises that no later pulse starts before it."""
        for pulse in pulses:
            train = self._train
            if train and train.takes(pulse):
                train.add(pulse)
            elif train and train.drowns(pulse):
                continue
            else:
                yield from self._close()
                train = self._train = _Train(pulse, self._rate)
            if train.stop - train.start > (_CONTINUOUS if train.continuous else LONGEST_BURST):
                train.continuous = True
                cut = train.stop - (train.stop - train.start) % self._window
                yield train.extent(cut)
                train.start = cut
        if self._train and horizon - self._train.stop > self._train.patience:
            yield from self._close()

    def _close(self) -> Iterator[Extent]:
        train, self._train = self._train, None
        if train and train.stop - train.start >= max(_SHORTEST, _LEAST_EXCESS / (train.level - 1)):
            yield train.extent(train.stop)
