"""A trained model (framing, embedder, gallery), and its file."""

from emitprint.model.model import Model
from emitprint.model.verdict import Verdict

__all__ = ["Model", "Verdict"]
