"""The papers' augmentations, batched on the device. Signals are complex (batch, samples)."""

import math
from dataclasses import dataclass

import torch
from torch import Generator, Tensor

from emitprint import impairments
from emitprint.methods.base import MethodSettings
from emitprint.networks import Network
from emitprint.networks.settings import Fraction, Weight


@dataclass(frozen=True)
class ViewSettings(MethodSettings):
    """The settings of a method that uses `augmented`."""

    crop: Fraction = 0.5
    """The part of the window that a view keeps."""
    jitter: Weight = 0.1
    """The largest variance of the added noise, for signals of unit power."""


def random_span(x: Tensor, ratio: float, generator: Generator) -> Tensor:
    """True on one run of `ratio` of each row's samples, at a random place."""
    length, starts = _draw_span(x, ratio, generator)
    offsets = torch.arange(x.shape[1], device=x.device) - starts
    return (offsets >= 0) & (offsets < length)


def random_crop(x: Tensor, ratio: float, generator: Generator) -> Tensor:
    """One run of `ratio` of each row's samples, from a random place."""
    length, starts = _draw_span(x, ratio, generator)
    return x.unfold(1, length, 1)[torch.arange(len(x), device=x.device), starts[:, 0]]


def augmented(x: Tensor, settings: ViewSettings, encoder: Network, generator: Generator) -> Tensor:
    """CSSL's view: a contiguous crop, a uniform phase rotation and jitter of a uniform variance.

    For an encoder of fixed length the crop stays in its place, between zeros.
    """
    if encoder.any_length:
        x = random_crop(x, settings.crop, generator)
    x = impairments.rotate_phase(x, impairments.uniform(0, 2 * math.pi, x, generator))
    x = impairments.add_noise(x, impairments.uniform(0, settings.jitter, x, generator), generator)
    return x if encoder.any_length else x * random_span(x, settings.crop, generator)


def _draw_span(x: Tensor, ratio: float, generator: Generator) -> tuple[int, Tensor]:
    length = max(round(ratio * x.shape[1]), 1)
    places = x.shape[1] - length + 1
    return length, torch.randint(places, (len(x), 1), device=x.device, generator=generator)
