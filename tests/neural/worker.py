"""Steps and a short run, saved for comparison. Run under torchrun, or call `outcomes` alone."""

import sys
from pathlib import Path

import torch
from torch import nn

from emitprint.cli import main
from emitprint.methods.supervised import Supervised
from emitprint.networks.heads import Classifier
from emitprint.options import TrainOptions
from emitprint.training.devices import start_fabric
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper


def outcomes():
    """For each objective, one step on this process's share of one global batch."""
    fabric, results = start_fabric("cpu", "float32"), {}
    for name in "caml", "cssl", "scratch":
        generator = torch.manual_seed(0)
        objective = Setup.of(TrainOptions(name)).build(128)
        batch = [torch.randn(12, 128, dtype=torch.complex64) * torch.linspace(1, 2, 12)[:, None]]
        if name == "scratch":
            classifier = Classifier(objective.encoder, 3, 0.0, standardizes=False)
            classifier.head.append(nn.BatchNorm1d(3))  # as in a user's own module
            objective = Supervised(classifier, objective.finetune_view)
            batch.append(torch.arange(12) % 3)
        views = objective.views(*batch, generator)
        own = [view.chunk(fabric.world_size)[fabric.global_rank] for view in views]
        scalars, _ = Stepper(objective, fabric, 1e-3)(own)
        gradients = {key: p.grad for key, p in objective.named_parameters() if p.requires_grad}
        results[name] = {"loss": scalars, **gradients, **dict(objective.named_buffers())}
    return results


if __name__ == "__main__":
    folder, results = Path(sys.argv[1]), outcomes()
    torch.save(results, folder / f"rank{torch.distributed.get_rank()}.pt")
    sys.exit(main(sys.argv[2:]))
