"""One update of the weights."""

from collections.abc import Sequence

import torch
from lightning_fabric import Fabric
from torch import Tensor, nn

from emitprint.arrays import Tensors
from emitprint.methods.base import Objective
from emitprint.networks.layers import BatchNorm
from emitprint.networks.ranks import average, world_size

_EAGER_STEPS = 3
"""Steps before a CUDA graph is captured, in which libraries and Adam set themselves up."""


class Stepper:
    """Forward, backward and Adam. The host never waits for the device here."""

    def __init__(
        self, objective: Objective, fabric: Fabric, learning_rate: float, weight_decay: float = 0.0
    ) -> None:
        self.objective, self.fabric = objective.to(fabric.device).train(), fabric
        if world_size() > 1:
            for module in objective.modules():
                if type(module) is nn.BatchNorm1d:
                    module.__class__ = BatchNorm
        self._captures = fabric.device.type == "cuda" and objective.capturable and world_size() == 1
        self.optimizer = torch.optim.Adam(
            objective.parameter_groups(),
            learning_rate,
            weight_decay=weight_decay,
            fused=True,
            capturable=self._captures,
        )
        self._rates = [group["lr"] for group in self.optimizer.param_groups]
        if self._captures:
            for group in self.optimizer.param_groups:
                group["lr"] = torch.tensor(group["lr"], device=fabric.device)
        self.names: list[str] = []
        """What the scalars that a step returns are called. The first is the loss."""
        self._steps = 0

    def __call__(self, views: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Learn from one batch. Returns its scalars, over all processes, and its features."""
        self._steps += 1
        return self._replay(views) if self._captures else self._update(views)

    def scale_rate(self, factor: float) -> None:
        """Set each learning rate to `factor` times its initial value."""
        for group, rate in zip(self.optimizer.param_groups, self._rates, strict=True):
            if self._captures:
                group["lr"].fill_(rate * factor)
            else:
                group["lr"] = rate * factor

    def state(self) -> Tensors:
        """Everything that steps change."""
        state = {f"weights/{name}": value for name, value in weights_of(self.objective).items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            state |= {f"adam/{index}/{key}": value.cpu().numpy() for key, value in moments.items()}
        return state

    def restore(self, state: Tensors) -> None:
        """Go back to what `state` returned."""
        weights: Tensors = {}
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in state.items():
            part, name = key.split("/", 1)
            if part == "weights":
                weights[name] = value
            else:
                index, moment = name.split("/")
                moments.setdefault(int(index), {})[moment] = torch.tensor(value)
        load_weights(self.objective, weights)
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})

    def _update(self, views: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        self.optimizer.zero_grad()
        with self.fabric.autocast():
            step = self.objective.step(*views)
        step.loss.backward()
        with torch.no_grad():
            if world_size() > 1:
                self._average_gradients()
            self.optimizer.step()
            self.objective.after_step()
            self.names = ["loss", *step.terms]
            scalars = torch.stack([value.float() for value in (step.loss, *step.terms.values())])
            return average(scalars), step.features.detach()

    def _average_gradients(self) -> None:
        gradients = [p.grad for p in self.objective.parameters() if p.grad is not None]
        means = average(torch.cat([gradient.flatten() for gradient in gradients]))
        for gradient, mean in zip(
            gradients, means.split([g.numel() for g in gradients]), strict=True
        ):
            gradient.copy_(mean.view(gradient.shape))

    def _replay(self, views: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """A whole step as one CUDA graph, which saves launching its hundreds of small kernels."""
        if self._steps <= _EAGER_STEPS:
            main, side = torch.cuda.current_stream(), torch.cuda.Stream()
            side.wait_stream(main)
            with torch.cuda.stream(side):
                outputs = self._update(views)
            main.wait_stream(side)
            return outputs
        if self._steps == _EAGER_STEPS + 1:
            self._inputs = [view.clone() for view in views]
            self._graph = torch.cuda.CUDAGraph()
            self.optimizer.zero_grad()
            with torch.cuda.graph(self._graph):
                self._outputs = self._update(self._inputs)
        for slot, view in zip(self._inputs, views, strict=True):
            slot.copy_(view)
        self._graph.replay()
        return self._outputs


def weights_of(module: nn.Module) -> Tensors:
    """A module's parameters and buffers as arrays."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_weights(module: nn.Module, weights: Tensors) -> None:
    """The inverse of `weights_of`."""
    module.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
