"""What moves a fingerprint without changing the radio, as covariances."""

from collections.abc import Sequence
from dataclasses import dataclass

from emitprint.arrays import Floats


@dataclass(frozen=True)
class Condition:
    """One way in which tomorrow may differ from training."""

    level: int
    """The noise level."""
    basis: Floats
    """(features, readings): what can still be read."""
    change: Floats
    """The covariance that it adds to those readings."""


@dataclass(frozen=True)
class Nuisances:
    """Measured on perturbed bursts, so that none of it needs a second recording."""

    repeats: Sequence[Floats]
    """For each noise level, a guess at how one emitter's bursts vary in the features it reads."""
    tolerated: Floats
    """Changes that even an exact match must allow, such as a slow drift of the carrier."""
    emitters: Floats
    """How emitters differ, besides the enrolled ones."""
    conditions: Sequence[Condition] = ()
    carrier: Floats | None = None
    """How a fingerprint moves when the carrier does, by as much as emitters differ."""
