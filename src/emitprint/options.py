"""What the user chooses when a model learns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class TrainOptions:
    """The choices shared by every method. None means the method's own default."""

    method: str = "default"
    seed: int = 0
    device: str = "auto"
    network: str | None = None
    epochs: int | None = None
    finetune_epochs: int | None = None
    false_reject: float = 0.05
    settings: Mapping[str, Any] = field(default_factory=dict)
    checkpoint: Path | None = None
    """Where a run saves its state, and resumes from; None keeps no checkpoint."""
