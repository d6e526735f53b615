"""The batches of a training run."""

import hashlib
import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from emitprint.arrays import Floats, Ints, Iq
from emitprint.bursts import BurstSet
from emitprint.networks.ranks import rank, world_size

_CHUNK_WINDOWS = 256
_DEVICE_SHARE = 1 / 3
"""Data stays on a GPU if it takes less than this share of the free memory."""


class Batches:
    """A set's windows, with their bursts' `targets` if there are any, in shuffled batches.

    An epoch's batches have one size, at most `batch_size`, so that no step rests on a few
    leftover windows. Each process reads only its own share of a batch, from disk.
    """

    def __init__(
        self, bursts: BurstSet, targets: Ints | Floats | None, batch_size: int, device: torch.device
    ) -> None:
        self.bursts, self.device = bursts, device
        self.windows = bursts.window_count
        self.steps = math.ceil(self.windows / batch_size)
        self._share = math.ceil(max(self.windows / self.steps, 2) / world_size())
        self._targets = None
        if targets is not None:
            self._targets = torch.as_tensor(targets[bursts.window_bursts], device=device)
        self._resident = self._load() if device.type == "cuda" else None

    def epoch(self, seed: int, first_step: int = 0) -> Iterator[tuple[Tensor, ...]]:
        """This process's share of each batch, in an order that `seed` alone decides."""
        shuffled = np.random.default_rng(seed).permutation(self.windows)
        order = np.resize(shuffled, (self.steps, world_size(), self._share))[first_step:, rank()]
        for indices, on_device in zip(
            order, torch.as_tensor(order, device=self.device), strict=True
        ):
            x = self._read(indices) if self._resident is None else self._resident[on_device]
            yield (x,) if self._targets is None else (x, self._targets[on_device])

    def checksum(self) -> str:
        """A hash of every sample and target."""
        digest = hashlib.sha256(b"" if self._targets is None else self._targets.cpu().numpy().data)
        for _, chunk in self._chunks():
            digest.update(chunk.data)
        return digest.hexdigest()

    def _chunks(self) -> Iterator[tuple[int, Iq]]:
        for start in range(0, self.windows, _CHUNK_WINDOWS):
            stop = min(start + _CHUNK_WINDOWS, self.windows)
            yield start, self.bursts.read_windows(np.arange(start, stop))

    def _read(self, indices: Ints) -> Tensor:
        x = torch.from_numpy(self.bursts.read_windows(indices))
        return x if self.device.type == "cpu" else x.pin_memory().to(self.device, non_blocking=True)

    def _load(self) -> Tensor | None:
        shape = (self.windows, self.bursts.framing.window or 0)
        free, _ = torch.cuda.mem_get_info(self.device)
        if math.prod(shape) * torch.complex64.itemsize > _DEVICE_SHARE * free:
            return None
        resident = torch.empty(shape, dtype=torch.complex64, device=self.device)
        for start, chunk in self._chunks():
            resident[start : start + len(chunk)] = torch.from_numpy(chunk)
        return resident
