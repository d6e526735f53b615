"""What the training loop asks of a method."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from emitprint.networks import Network
from emitprint.networks.layers import as_channels, standardize
from emitprint.networks.settings import Count, Positive, Rate, Size, Weight


@dataclass(frozen=True)
class MethodSettings:
    """What `--set` can change in every method. The defaults are those of CAML-SEI."""

    epochs: Count = 100
    batch_size: Size = 128
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 0.0
    finetune_epochs: Count = 200
    finetune_batch_size: Size = 128
    finetune_learning_rate: Positive = 1e-3
    finetune_schedule: Literal["cosine", "constant"] = "cosine"
    dropout: Rate = 0.3
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """Of training. "auto" is bfloat16 on a GPU that has it, and float32 elsewhere."""
    int8: bool = True
    """Whether the trained network may be rounded to int8, if that leaves its verdicts alone."""


@dataclass(frozen=True)
class Step:
    """The outcome of one batch."""

    loss: Tensor
    features: Tensor
    """(batch, any): embeddings that the loop watches for collapse."""
    terms: dict[str, Tensor] = field(default_factory=dict)
    """Further scalars for the training curves."""


class Objective(nn.Module):
    """Anything that the loop can train: `step(*views(batch))` gives a loss for Adam."""

    capturable: bool = False
    """Whether `step` and `after_step` may be replayed as a CUDA graph: they never read a
    tensor's value in Python, and change no state except tensors, in place."""

    def views(self, *args: Any, **kwargs: Any) -> tuple[Tensor, ...]:
        """The arguments of `step`, from a batch and a random generator."""
        raise NotImplementedError

    def step(self, *args: Any, **kwargs: Any) -> Step:
        """The loss of one batch, from its views."""
        raise NotImplementedError

    def after_step(self) -> None:
        """Runs without gradients after each update, for example to move a momentum encoder."""

    def parameter_groups(self) -> list[dict[str, Any]]:
        """Adam's groups. Each may set its own `lr` or `betas`, as a separate optimiser would."""
        return [{"params": [p for p in self.parameters() if p.requires_grad]}]


class Method(Objective):
    """A way to learn an encoder. A subclass adds its modules, its `views` and its `step`.

    Signals are complex (batch, samples) on the training device. All state that training changes
    must be a parameter or a buffer, so that checkpoints hold it.
    """

    name: ClassVar[str]
    Settings: ClassVar[Any] = MethodSettings
    """A frozen dataclass that extends `MethodSettings`."""
    network: ClassVar[str] = "csernet"
    """The encoder used unless `--network` names another."""
    pretrains: ClassVar[bool] = True
    standardizes: ClassVar[bool] = False
    """Whether the encoder sees each window at zero mean and unit deviation."""

    def __init__(self, encoder: Network, settings: Any) -> None:
        super().__init__()
        self.encoder = encoder
        self.settings = settings

    def views(self, x: Tensor, generator: torch.Generator) -> tuple[Tensor, ...]:
        """The arguments of `step` for a batch of unlabeled windows."""
        return (x,)

    def finetune_view(self, x: Tensor, generator: torch.Generator) -> Tensor:
        """What the classifier sees of a batch of labeled windows."""
        return x

    def embed(self, x: Tensor, encoder: nn.Module | None = None) -> Tensor:
        """The features of complex windows, by this method's encoder or a copy of it."""
        channels = standardize(as_channels(x)) if self.standardizes else as_channels(x)
        return (self.encoder if encoder is None else encoder)(channels)
