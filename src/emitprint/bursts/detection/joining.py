"""Joining the pulses of one transmission, and keeping separate packets apart."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from emitprint.bursts.detection.floor import LONGEST_BURST
from emitprint.bursts.detection.pulses import Kind, Pulse, carrier_distance

_ASSUMED_RATE = 1e6
_BRIDGE_S = 5e-6
"""Longer than the pauses in a Mode S preamble, and shorter than any between Wi-Fi packets."""
_KEYED_GAP = 128
_GAP_WIDTHS, _GAP_S = 9, 5e-3
_YOUNG_PULSES, _YOUNG_WIDTHS, _YOUNG_GAP_S, _YOUNG_WIDTH_S = 12, 20, 10e-3, 1.2e-3
"""Until a train of short pulses has shown its rhythm, longer pauses are taken to belong to it."""
_DROPOUT = 3000
"""A signal near the floor sinks into it now and then, for this many samples over level squared."""
_CROWDED_GAP_S = 2e-3
"""Short pulses this close are one burst even if two senders made them: no cut could part them."""
_SAME_LEVEL = 5.0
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
        self._pulses = self._on = self._width = 0
        self._energy = 0.0
        self._gaps = [0, 0]
        self.add(pulse)

    @property
    def level(self) -> float:
        return self._energy / self._on

    def add(self, pulse: Pulse) -> None:
        length = pulse.stop - pulse.start
        self._gaps = sorted([*self._gaps, pulse.start - self.stop])[1:]
        self._pulses += 1
        self._on += length
        self._energy += length * pulse.level
        self.stop, self.last = max(self.stop, pulse.stop), pulse
        self.bridge = max(_BRIDGE_S * self._rate, min(length / 16, 64), 8)
        if pulse.kind == Kind.CARRIER:
            self._width = max(self._width, length)
        self._dropout = _DROPOUT / self.level**2
        self.patience = max(self.bridge, self._dropout, self._longest_pause(pulse))

    def _longest_pause(self, pulse: Pulse) -> float:
        # One odd pulse among many, such as one hit by noise, does not end a train.
        if pulse.kind == Kind.PACKET and (self._pulses < 4 or not self._width):
            return 0
        if self._pulses < _YOUNG_PULSES and self._width < _YOUNG_WIDTH_S * self._rate:
            pause = min(_YOUNG_WIDTHS * self._width, _YOUNG_GAP_S * self._rate)
        else:
            pause = min(_GAP_WIDTHS * self._width, _GAP_S * self._rate)
            pause = max(pause, min(1.5 * self._gaps[0], _YOUNG_GAP_S * self._rate))
        return max(pause, _KEYED_GAP if pulse.kind == Kind.KEYED else 0)

    def takes(self, pulse: Pulse) -> bool:
        gap = pulse.start - self.stop
        if gap <= self.bridge:
            return True
        length = pulse.stop - pulse.start
        if gap > self.patience or self.stop - self.start > LONGEST_BURST // 2:
            return False
        if not 1 / _SAME_LEVEL < pulse.level / self.level < _SAME_LEVEL:
            return False
        if gap <= self._dropout or (self._pulses >= 4 and length <= 3 * self._width):
            return True
        if pulse.kind == Kind.PACKET:
            return False
        if gap < _CROWDED_GAP_S * self._rate and length < _YOUNG_WIDTH_S * self._rate:
            return True
        scatter = min(length, self.last.stop - self.last.start, 48) * (pulse.level - 1)
        return carrier_distance(pulse, self.last) < 0.2 + 4 / scatter**0.5

    def drowns(self, pulse: Pulse) -> bool:
        """Whether this is a faint blip in a pause, which should not break the train."""
        return pulse.stop - self.stop <= self.patience and pulse.level * _SAME_LEVEL <= self.level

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
            if train.stop - train.start > (
                LONGEST_BURST // 16 if train.continuous else LONGEST_BURST
            ):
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
