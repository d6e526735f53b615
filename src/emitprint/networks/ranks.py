"""Sums and gathers over the processes of a `torchrun` job. With one process they do nothing."""

from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor


def world_size() -> int:
    """How many processes share each batch."""
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    """This process's place among them."""
    return dist.get_rank() if world_size() > 1 else 0


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        total = x.clone(memory_format=torch.contiguous_format)
        dist.all_reduce(total)
        return total

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return _Sum.apply(gradient)


def average(x: Tensor) -> Tensor:
    """The mean of every process's `x`, with gradients flowing back to each."""
    return x if world_size() == 1 else _Sum.apply(x) / world_size()


def gather(x: Tensor) -> Tensor:
    """Every process's rows in rank order, with gradients flowing back to each."""
    if world_size() == 1:
        return x
    blank = torch.zeros_like(x)
    return _Sum.apply(torch.cat([x if r == rank() else blank for r in range(world_size())]))


def own_rows(x: Tensor) -> Tensor:
    """Where the rows of `x` lie in `gather(x)`."""
    return torch.arange(len(x), device=x.device) + rank() * len(x)
