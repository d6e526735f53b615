"""Experiments on bursts: change one thing, and see how the fingerprint moves."""

import math
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor

from emitprint import impairments
from emitprint.arrays import Floats, Ints, Iq
from emitprint.bursts import BurstSet
from emitprint.gallery.scatter import group_means, loaded, second_moment
from emitprint.gallery.screen import NOISE
from emitprint.model.embedder import Embedder
from emitprint.statistics.batches import batches

_TRIALS, _LEAST_TRIALS, _TRIAL_SAMPLES = 800, 200, 5_000_000
_LONGEST = 1 << 16
_CROPS = 10
_BATCH_SAMPLES = 1 << 17
_CHANNELS_DB = {"mild": (12.0, 25.0), "strong": (2.0, 10.0)}
"""How far the echoes lie below the direct path."""
_ECHO_TAPS, _ECHO_SPREAD_SAMPLES = 16, 4.0
_CURVATURE = 0.1
_BACKOFFS_DB, _EDGE_SAMPLES, _SHARP_SAMPLES = (2.0, 6.0), (2.0, 8.0), 0.01
UNSEEN = 0.02
"""A sample of perturbations misses some directions, so each variance gets this share on top."""


class Probe:
    """A sample of bursts, and what each nuisance does to their fingerprints."""

    def __init__(self, embedder: Embedder, bursts: BurstSet, seed: int) -> None:
        self._embedder = embedder
        self._generator = torch.Generator().manual_seed(seed)
        length = float(np.median(bursts.lengths.clip(max=_LONGEST)))
        trials = int(np.clip(_TRIAL_SAMPLES / length, _LEAST_TRIALS, _TRIALS))
        self.sources: Ints = np.resize(np.random.default_rng(seed).permutation(len(bursts)), trials)
        self._samples = [bursts[i].samples[:_LONGEST].copy() for i in self.sources.tolist()]
        self._x = embedder(self._samples).features.astype(float)
        self._shifts: dict[float, tuple[Floats, Floats]] = {}

    @cached_property
    def crop(self) -> Floats:
        """The covariance of half a burst about the whole: other content, and other noise."""

        def half(x: Tensor) -> Tensor:
            length = max(x.shape[1] // 2, 1)
            starts = self._uniform(0, x.shape[1] - length + 0.99, x).long()
            return x.gather(1, starts[:, None] + torch.arange(length))

        return self._covariance(half)

    @cached_property
    def timing(self) -> Floats:
        """The covariance of being sampled up to a sample earlier or later."""
        return self._covariance(lambda x: impairments.delay(x, self._uniform(-1, 1, x)))

    @cached_property
    def receiver(self) -> Floats:
        """The covariance of another receiver's imbalance, DC spike and noise."""

        def receive(x: Tensor) -> Tensor:
            x = impairments.iq_imbalance(
                x, self._uniform(-0.3, 0.3, x), self._uniform(-0.03, 0.03, x)
            )
            x = impairments.add_dc(x, self._uniform(-40, -8, x), self._uniform(0, math.tau, x))
            return impairments.add_noise_at_snr(x, self._uniform(15, 45, x), self._generator)

        return self._covariance(receive)

    @cached_property
    def channels(self) -> dict[str, Floats]:
        """The covariance of each kind of multipath."""

        def echo(x: Tensor, below_db: tuple[float, float]) -> Tensor:
            spread = _ECHO_SPREAD_SAMPLES ** self._uniform(-1, 1, x)
            level = self._uniform(*below_db, x)
            taps = impairments.random_taps(x, _ECHO_TAPS, spread, level, self._generator)
            return impairments.multipath(x, taps)

        return {
            name: self._covariance(partial(echo, below_db=below_db))
            for name, below_db in _CHANNELS_DB.items()
        }

    def content(self, groups: Ints) -> Floats:
        """The covariance of another message, given each burst's group.

        Parts of a burst carry different content. What varies from burst to burst shows in the
        scatter anyway; the danger is what a group repeats, so crops are averaged over each group.
        """
        crops = self._crops
        own = groups[self.sources[: crops.shape[1]]]
        alone = groups.max() + 1 + np.arange(len(own))
        _, own = np.unique(np.where(own < 0, alone, own), return_inverse=True)
        means = np.stack([group_means(crop, own, int(own.max()) + 1)[0] for crop in crops])
        return second_moment(means[:, own].reshape(-1, means.shape[-1]))

    def carrier_shift(self, cycles: float) -> tuple[Floats, Floats]:
        """For random offsets of this size: the slope of each feature, and the unexplained rest."""
        if cycles not in self._shifts:
            count = len(self._x) // 2
            offsets = (torch.rand(count, generator=self._generator) - 0.5) * (12**0.5 * cycles)
            shifted = [
                impairments.shift_frequency(self._stack(batch), offsets[batch])
                for batch in self._batches(count)
            ]
            change, steps = self._embed(shifted, count) - self._x[:count], offsets.double().numpy()
            slope = steps @ change / (steps @ steps)
            rest = loaded(second_moment(change - np.outer(steps, slope)), _CURVATURE)
            self._shifts[cycles] = slope, rest
        return self._shifts[cycles]

    @cached_property
    def flaws(self) -> Floats:
        """A column for what each does: compression, AM/PM, and slower rises and falls."""

        def edges(x: Tensor, rise: float, fall: float) -> Tensor:
            return torch.polar(impairments.pulse_edges(x.abs(), rise, fall), x.angle())

        changes = [
            *(partial(impairments.amplify, backoff_db=backoff) for backoff in _BACKOFFS_DB),
            partial(impairments.amplify, backoff_db=20.0, am_pm_rad=10.0),
            *(partial(edges, rise=time, fall=_SHARP_SAMPLES) for time in _EDGE_SAMPLES),
            *(partial(edges, rise=_SHARP_SAMPLES, fall=time) for time in _EDGE_SAMPLES),
        ]
        count = len(self._x) // 8
        after = [self._changed(change, count).mean(0) for change in changes]
        return np.column_stack(after) - self._x[:count].mean(0)[:, None]

    def faults(self) -> dict[str, Floats]:
        """Fingerprints of what cannot be judged, by the reason to give."""

        def jam(x: Tensor) -> Tensor:
            return impairments.add_tone(x, self._uniform(-0.5, 0.5, x), self._uniform(-5, 5, x))

        def collide(x: Tensor) -> Tensor:
            other = self._samples[int(self._uniform(0, len(self._samples) - 0.01, x)[0])]
            late = torch.from_numpy(np.resize(other, x.shape[1])).roll(x.shape[1] // 7)
            return x + late * 10 ** (self._uniform(-3, 3, x)[:, None] / 20)

        def drown(x: Tensor) -> Tensor:
            return impairments.add_noise(x * 0, 1.0, self._generator)

        changes = {NOISE: drown, "jammed": jam, "two senders": collide}
        return {name: self._changed(change, len(self._x) // 2) for name, change in changes.items()}

    @cached_property
    def _crops(self) -> Floats:
        """For some bursts, how each half differs from the mean half: (crops, bursts, features)."""
        count = min(len(self._samples) // 3, len(set(self.sources.tolist())))

        def half(x: Tensor, position: int) -> Tensor:
            length = max(x.shape[1] // 2, 1)
            start = (x.shape[1] - length) * position // (_CROPS - 1)
            return x[:, start : start + length]

        crops = np.stack([self._changed(partial(half, position=p), count) for p in range(_CROPS)])
        return crops - crops.mean(0)

    def _covariance(self, change: Callable[[Tensor], Tensor]) -> Floats:
        return loaded(second_moment(self._changed(change, len(self._x)) - self._x), UNSEEN)

    def _changed(self, change: Callable[[Tensor], Tensor], count: int) -> Floats:
        return self._embed([change(self._stack(batch)) for batch in self._batches(count)], count)

    def _embed(self, changed: list[Tensor], count: int) -> Floats:
        samples: list[Iq] = [row for x in changed for row in impairments.unit_power(x).numpy()]
        order = np.argsort(np.concatenate(self._batches(count)))
        return self._embedder(samples).features[order].astype(float)

    def _batches(self, count: int) -> list[list[int]]:
        return list(batches(self._samples[:count], _BATCH_SAMPLES))

    def _stack(self, batch: list[int]) -> Tensor:
        return torch.from_numpy(np.stack([self._samples[i] for i in batch]))

    def _uniform(self, low: float, high: float, like: Tensor) -> Tensor:
        return impairments.uniform(low, high, like, self._generator)
