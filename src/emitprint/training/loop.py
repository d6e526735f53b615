"""The one training loop.

Every random draw follows from the seed, the stage and the step's number, so a run that resumes
needs no generator's state to arrive at the same weights.
"""

import hashlib
import inspect
import logging
import math
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import torch
from lightning_fabric import Fabric
from torch import Tensor

from emitprint.errors import TrainingError
from emitprint.methods.base import Objective
from emitprint.networks.ranks import gather
from emitprint.progress import track
from emitprint.training import checkpoint
from emitprint.training.stepper import Stepper, weights_of
from emitprint.training.windows import Batches

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 15.0
_CHECK_STEPS = 8
"""How often the host reads the loss. On a GPU, each reading waits for the device."""
_COLLAPSED_SPREAD = 1e-4
"""Embeddings that differ by less than this share of their size say nothing about the input."""


@dataclass(frozen=True)
class Stage:
    """One run of the loop."""

    name: str
    """Prefixes the curves and names the checkpoint."""
    description: str
    epochs: int
    learning_rate: float
    prefix: str
    """What this stage's `--set` keys begin with."""
    cosine: bool
    weight_decay: float
    seed: int
    settings: str
    """Everything else that decides the result, as text."""

    def seed_for(self, *counters: int) -> int:
        entropy = [self.seed, zlib.crc32(self.name.encode()), len(counters), *counters]
        return int(np.random.SeedSequence(entropy).generate_state(1)[0])


@dataclass
class _Progress:
    step: int = 0
    sums: list[float] = field(default_factory=list)
    """Each scalar's sum over the current epoch so far."""
    history: dict[str, list[float]] = field(default_factory=dict)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[torch.Generator]:
    """Seed the default generators for this block only, and yield that of `device`."""
    on_gpu = device.type == "cuda"
    with (
        torch.random.fork_rng([device] if on_gpu else []),
        torch.cuda.device(device) if on_gpu else nullcontext(),
        torch.enable_grad(),
    ):
        generator = torch.default_generator.manual_seed(seed)
        yield torch.cuda.default_generators[device.index].manual_seed(seed) if on_gpu else generator


def train(
    objective: Objective, batches: Batches, stage: Stage, fabric: Fabric, folder: Path | None
) -> dict[str, list[float]]:
    """Train in place, resuming from and saving to `folder`. Returns each epoch's mean scalars."""
    stepper = Stepper(objective, fabric, stage.learning_rate, stage.weight_decay)
    run = _identity(objective, batches, stage, fabric) if folder else ""
    progress = _resume(stepper, stage, run, folder) if folder else _Progress()
    sums = torch.tensor(progress.sums or 0.0, device=fabric.device)
    total, saved_at = stage.epochs * batches.steps, time.monotonic()
    with seeded(stage.seed, fabric.device) as generator:
        remaining = _batches_from(progress.step, batches, stage, stepper)
        for batch in track(remaining, stage.description, total - progress.step):
            generator.manual_seed(stage.seed_for(progress.step, fabric.global_rank))
            try:
                scalars, features = stepper(objective.views(*batch, generator))
            except torch.OutOfMemoryError as error:
                raise TrainingError(
                    f"{stage.description} ran out of memory. "
                    f"Lower --set {stage.prefix}batch_size, or --window."
                ) from error
            sums = sums + scalars
            progress.step += 1
            epoch, place = divmod(progress.step - 1, batches.steps)
            ends_epoch = place + 1 == batches.steps
            if fabric.device.type == "cuda" and progress.step % _CHECK_STEPS and not ends_epoch:
                continue
            progress.sums = sums.tolist()
            if not math.isfinite(progress.sums[0]):
                raise _failure(stage, epoch, f"the loss became {progress.sums[0]}")
            if ends_epoch:
                if batches.windows > 1 and _has_collapsed(features):
                    raise _failure(stage, epoch, "the embeddings collapsed to one point")
                for name, value in zip(stepper.names, progress.sums, strict=True):
                    curve = progress.history.setdefault(f"{stage.name}_{name}", [])
                    curve.append(value / batches.steps)
                sums, progress.sums = torch.zeros_like(sums), []
            due = progress.step == total or time.monotonic() - saved_at >= CHECKPOINT_SECONDS
            if folder and due and fabric.is_global_zero:
                checkpoint.save(folder, stage.name, run, asdict(progress), stepper.state())
                saved_at = time.monotonic()
    if not all(value.isfinite().all() for value in objective.state_dict().values()):
        raise _failure(stage, stage.epochs - 1, "the weights became infinite or NaN")
    return progress.history


def _batches_from(
    step: int, batches: Batches, stage: Stage, stepper: Stepper
) -> Iterator[tuple[Tensor, ...]]:
    """The batches from `step` on, with the learning rate set as each epoch begins."""
    first_epoch, place = divmod(step, batches.steps)
    for epoch in range(first_epoch, stage.epochs):
        if stage.cosine:
            stepper.scale_rate((1 + math.cos(math.pi * epoch / stage.epochs)) / 2)
        yield from batches.epoch(stage.seed_for(epoch), place if epoch == first_epoch else 0)


def _identity(objective: Objective, batches: Batches, stage: Stage, fabric: Fabric) -> str:
    """A hash of the data, settings, code and initial weights that decide a run's result."""
    machine = (fabric.device.type, fabric.world_size, type(fabric.strategy.precision).__name__)
    digest = hashlib.sha256(repr((stage, machine, batches.checksum())).encode())
    for weight in weights_of(objective).values():
        digest.update(weight.tobytes())
    for file in sorted({inspect.getfile(type(module)) for module in objective.modules()}):
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def _resume(stepper: Stepper, stage: Stage, run: str, folder: Path) -> _Progress:
    fabric = stepper.fabric
    saved = checkpoint.load(folder, stage.name, run) if fabric.is_global_zero else None
    saved = fabric.broadcast(saved)
    if saved is None:
        return _Progress()
    stepper.restore(saved[1])
    progress = _Progress(**saved[0])
    logger.info("%s resumes after step %d, from %s.", stage.description, progress.step, folder)
    return progress


def _has_collapsed(features: Tensor) -> bool:
    rows = gather(features.flatten(1).float())
    return bool((rows - rows.mean(0)).norm() <= _COLLAPSED_SPREAD * rows.norm())


def _failure(stage: Stage, epoch: int, cause: str) -> TrainingError:
    return TrainingError(
        f"{stage.description} stopped in epoch {epoch + 1}: {cause}. Check that the bursts differ "
        f"from each other, and try --set {stage.prefix}learning_rate={stage.learning_rate / 10:g}."
    )
