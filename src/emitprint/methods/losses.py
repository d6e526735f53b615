"""Losses that several methods share."""

import torch.nn.functional as F
from torch import Tensor

from emitprint.networks.layers import as_channels
from emitprint.networks.ranks import gather, own_rows


def masked_error(reconstruction: Tensor, x: Tensor, hidden: Tensor) -> Tensor:
    """The squared error on the `hidden` samples of complex `x`, averaged over all its values."""
    return ((reconstruction - as_channels(x)) * hidden[:, None]).square().mean()


def matching_loss(anchors: Tensor, others: Tensor) -> Tensor:
    """Cross-entropy of finding each anchor's own row among `others`, by cosine similarity."""
    similarity = F.normalize(anchors.float()) @ gather(F.normalize(others.float())).T
    return F.cross_entropy(similarity, own_rows(anchors))
