"""What every encoder provides."""

from dataclasses import dataclass
from typing import Any, ClassVar

from torch import nn


@dataclass(frozen=True)
class NoSettings:
    """The settings of a network that has none."""


class Network(nn.Module):
    """An encoder: `forward` maps real (batch, 2, samples) to (batch, `features`).

    A subclass sets `name` and `features`, and builds its layers in `__init__(window, settings)`.
    """

    name: ClassVar[str]
    Settings: ClassVar[Any] = NoSettings
    """A frozen dataclass whose fields `--set` can change."""
    any_length: ClassVar[bool] = False
    """Whether `forward` also takes crops that are shorter than the window."""
    prefers_int8 = False
    """Whether int8 saves enough time to be tried for every model."""
    features: int

    def __init__(self, window: int, settings: Any = None) -> None:
        super().__init__()
        self.window = window
        self.settings = settings or self.Settings()
