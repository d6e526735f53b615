"""Radios of one model, and the bursts that a receiver hears from them."""

import enum
import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import torch

from emitprint.arrays import Ints, Iq
from emitprint.errors import InputError
from emitprint.simulation.hardware import Radio, Receiver, draw_channel
from emitprint.simulation.kinds import KINDS

Messages: TypeAlias = str | Sequence[int]
"""What the radios send: "random" (new in every burst), "own" (each repeats its own message),
"swapped" (each repeats the next radio's), or for each radio the number of the message it repeats.
"""

_BATCH = 32  # bursts made at once: enough to hide the cost of each call, few enough for the cache
_RATE_STEP = 1 / 10_000  # of the waveform's rate; keeps the resampling ratio's terms small


class _Stream(enum.IntEnum):
    """Each thing has random numbers of its own, so that asking for more changes nothing else."""

    FACTORY, DRIFT, CHANNEL, RECEIVER, MESSAGE, BURST = range(6)


class Fleet:
    """Simulated radios of one model. The seed fixes their flaws, and every day's conditions.

    `identical` gives all radios the same flaws, drift and channel, so that only what they send can
    tell them apart.
    """

    def __init__(
        self,
        kind: str,
        radios: int,
        seed: int = 0,
        *,
        sample_rate: float | None = None,
        identical: bool = False,
    ) -> None:
        if kind not in KINDS:
            raise InputError(f"There is no kind of radio '{kind}'. Choose from {', '.join(KINDS)}.")
        _require_at_least(1, radios=radios)
        _require_at_least(0, seed=seed)
        self.kind, self.seed, self.identical = KINDS[kind], seed, identical
        self.names = [f"radio-{index:0{max(2, len(str(radios - 1)))}}" for index in range(radios)]
        self.center_frequency = self.kind.carrier_hz
        self.sample_rate = self.kind.sample_rate_hz if sample_rate is None else float(sample_rate)
        lowest, highest = self.kind.lowest_rate_hz, self.kind.waveform_rate_hz
        step = round(highest * _RATE_STEP)
        if not lowest <= self.sample_rate <= highest or self.sample_rate % step:
            raise InputError(
                f"{kind} cannot be simulated at {self.sample_rate:,.10g} samples a second. "
                f"Choose a multiple of {step:,} from {lowest:,.0f} to {highest:,.0f}."
            )

    def radio(self, index: int, day: int = 0) -> Radio:
        """The true flaws of one radio on one day."""
        unit = 0 if self.identical else index
        return Radio.draw(
            self.kind, self._rng(_Stream.FACTORY, unit), self._rng(_Stream.DRIFT, unit, day)
        )

    def receiver(self, day: int = 0) -> Receiver:
        """The true flaws of one day's receiver."""
        return Receiver.draw(self.sample_rate, self._rng(_Stream.RECEIVER, day))

    def bursts(
        self,
        per_radio: int,
        *,
        day: int = 0,
        seed: int = 0,
        snr_db: float | None = None,
        messages: Messages = "random",
    ) -> tuple[Iq, Ints]:
        """Bursts as rows, radio after radio, and the index of each row's radio.

        Another `seed` gives fresh bursts from the same radios under the same day's conditions.
        """
        batches = [
            batch
            for index in range(len(self.names))
            for batch in self.batches(
                index, per_radio, day=day, seed=seed, snr_db=snr_db, messages=messages
            )
        ]
        return np.concatenate(batches), np.repeat(np.arange(len(self.names)), per_radio)

    def batches(
        self,
        index: int,
        bursts: int,
        *,
        day: int = 0,
        seed: int = 0,
        snr_db: float | None = None,
        messages: Messages = "random",
        gap: int = 0,
    ) -> Iterator[Iq]:
        """One radio's bursts, a few rows at a time, each after `gap` samples of noise."""
        kind, snr_db = self.kind, self.kind.snr_db if snr_db is None else snr_db
        _require_at_least(1, bursts=bursts)
        _require_at_least(0, day=day, seed=seed)
        if not -60 <= snr_db <= math.inf:
            raise InputError(f"The SNR must be -60 dB or more, not {snr_db}.")
        radio, receiver = self.radio(index, day), self.receiver(day)
        place = self._rng(_Stream.CHANNEL, 0 if self.identical else index, day)
        taps = draw_channel(kind, _torch_generator(place))
        repeated = self._repeated_message(index, messages)
        rng = self._rng(_Stream.BURST, index, day, seed)
        generator = _torch_generator(rng)
        for done in range(0, bursts, _BATCH):
            rows = np.arange(min(_BATCH, bursts - done))
            choices = kind.payloads(rng, len(rows)) if repeated is None else repeated
            payload = choices[rows % len(choices), rng.integers(choices.shape[1], size=len(rows))]
            sent = radio.transmit(kind, kind.modulate(payload))
            heard = receiver.hear(kind, radio, sent, taps, generator)
            yield receiver.add_noise(heard, gap, snr_db, generator).numpy()

    def _repeated_message(self, index: int, messages: Messages) -> Ints | None:
        radios = len(self.names)
        if not isinstance(messages, str) and len(messages) == radios and min(messages) >= 0:
            number = messages[index]
        elif isinstance(messages, str) and messages in ("own", "swapped"):
            number = (index + (messages == "swapped")) % radios
        elif isinstance(messages, str) and messages == "random":
            return None
        else:
            raise InputError(
                f"Messages cannot be {messages!r}. Choose random, own or swapped, or give one "
                f"message number for each of the {radios} radios."
            )
        return self.kind.payloads(self._rng(_Stream.MESSAGE, number), 1)

    def _rng(self, stream: _Stream, *key: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=(stream, *key)))


def _torch_generator(rng: np.random.Generator) -> torch.Generator:
    return torch.Generator().manual_seed(int(rng.integers(1 << 63)))


def _require_at_least(least: int, **values: int) -> None:
    for name, value in values.items():
        if value < least:
            raise InputError(f"The value of '{name}' must be {least} or more, not {value}.")
