"""What turns bursts into fingerprints, and the simplest way to do it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from emitprint.arrays import Floats, Iq, Tensors
from emitprint.statistics.batches import rows


class Embedding(NamedTuple):
    """A row for each burst. Only an embedder with a trained head gives logits."""

    features: Floats
    logits: Floats | None = None


class Embedder(Protocol):
    """Bursts of any length to fingerprints. A burst's row does not depend on its batch."""

    @property
    def kind(self) -> str: ...

    def __call__(self, samples: Sequence[Iq]) -> Embedding: ...

    def state(self) -> tuple[dict[str, Any], Tensors]: ...


class SpectrumEmbedder:
    """The 64-bin log spectrum."""

    kind = "spectrum"

    def __call__(self, samples: Sequence[Iq]) -> Embedding:
        from emitprint.statistics.spectrum import log_spectrum  # SciPy is slow to import

        return Embedding(rows(log_spectrum, samples))

    def state(self) -> tuple[dict[str, Any], Tensors]:
        return {}, {}

    @classmethod
    def from_state(cls, meta: dict[str, Any], tensors: Tensors) -> "SpectrumEmbedder":
        return cls()
