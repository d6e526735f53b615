"""A bounded number of each emitter's labeled bursts, from which a gallery can be rebuilt."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from emitprint.arrays import Ints, Iq
from emitprint.bursts import Burst, BurstSet, Framing

_EACH, _SAMPLES, _LONGEST = 16, 1 << 20, 1 << 16


@dataclass(frozen=True)
class Keepsakes:
    """Up to 16 bursts an emitter: fewer where they pass a million samples, but at least one."""

    emitters: tuple[str, ...]
    lengths: Ints
    samples: Iq

    @classmethod
    def of(cls, labeled: BurstSet) -> "Keepsakes":
        chosen = _choose(labeled.emitters, labeled.lengths.clip(max=_LONGEST))
        return cls._holding((str(b.emitter), b.samples[:_LONGEST]) for b in labeled.select(chosen))

    def __iter__(self) -> Iterator[tuple[str, Iq]]:
        return zip(self.emitters, np.split(self.samples, self.lengths.cumsum()), strict=False)

    def plus(self, labeled: BurstSet) -> "Keepsakes":
        """With these too, in preference to older ones."""
        both = [*Keepsakes.of(labeled), *self]
        chosen = _choose([name for name, _ in both], np.array([len(burst) for _, burst in both]))
        return self._holding(both[i] for i in chosen)

    def without(self, names: Collection[str]) -> "Keepsakes":
        return self._holding(kept for kept in self if kept[0] not in names)

    def bursts(self, framing: Framing) -> BurstSet:
        """As labeled bursts, each from a file of its own."""
        return BurstSet.from_bursts(
            (
                Burst(f"kept burst {i}", 0, len(samples), samples, emitter=name)
                for i, (name, samples) in enumerate(self)
            ),
            framing,
        )

    @classmethod
    def _holding(cls, kept: Iterable[tuple[str, Iq]]) -> "Keepsakes":
        pairs = list(kept)
        return cls(
            tuple(name for name, _ in pairs),
            np.array([len(burst) for _, burst in pairs], np.int64),
            np.concatenate([np.empty(0, np.complex64), *(burst for _, burst in pairs)]),
        )


def _choose(emitters: Iterable[str | None], lengths: Ints) -> Ints:
    """The first few of each emitter."""
    seen: dict[str | None, int] = {}
    ranks = np.empty(len(lengths), np.int64)
    for position, name in enumerate(emitters):
        ranks[position] = seen[name] = seen.get(name, -1) + 1
    totals = np.bincount(ranks, lengths)[:_EACH].cumsum()
    return np.flatnonzero(ranks < max(int((totals <= _SAMPLES).sum()), 1))
