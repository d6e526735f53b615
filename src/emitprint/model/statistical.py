"""The default method's embedder."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from emitprint.arrays import Floats, Iq, Tensors
from emitprint.model.embedder import Embedding
from emitprint.model.packing import pack, unpack
from emitprint.statistics.angles import Angles
from emitprint.statistics.batches import rows
from emitprint.statistics.features import describe
from emitprint.statistics.waveform import Waveform


@dataclass(frozen=True)
class StatisticsEmbedder:
    """Closed-form statistics, then their safe angles, then the shared waveform's features."""

    lags: tuple[int, ...]
    angles: Angles | None = None
    waveform: Waveform | None = None
    kind = "statistics"

    def __call__(self, samples: Sequence[Iq]) -> Embedding:
        return Embedding(rows(self._describe, samples))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        return pack(self)

    @classmethod
    def from_state(cls, meta: dict[str, Any], tensors: Tensors) -> "StatisticsEmbedder":
        fields = unpack(meta, tensors)
        angles, waveform = fields["angles"], fields["waveform"]
        return cls(fields["lags"], angles and Angles(**angles), waveform and Waveform(**waveform))

    def _describe(self, x: Iq) -> Floats:
        parts = [describe(x, self.lags)]
        if self.angles:
            parts.append(self.angles(parts[0]))
        if self.waveform:
            parts.append(self.waveform(x))
        return np.concatenate(parts, axis=1, dtype=np.float32)
