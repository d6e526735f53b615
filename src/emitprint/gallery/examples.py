"""Labeled fingerprints, as a gallery learns from them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from emitprint.arrays import Flags, Floats, Ints

_LEAST_FILES = 3
_LEAST_MODE = 12


class Examples(NamedTuple):
    """Fingerprints of labeled bursts. A burst may stand several times, with different noise."""

    x: Floats
    labels: Ints
    sources: Ints
    """The burst that each row comes from."""
    modes: Ints
    """The labels, split where an emitter sends distinct kinds of burst; in the labels' order."""

    @classmethod
    def plain(cls, x: Floats, labels: Ints) -> "Examples":
        """Each row is a burst of its own, and each emitter has one mode."""
        return cls(x, labels, np.arange(len(x)), labels)

    def where(self, chosen: Flags) -> "Examples":
        return Examples(
            self.x[chosen], self.labels[chosen], self.sources[chosen], self.modes[chosen]
        )


def numbered(
    emitters: Iterable[str | None], names: Sequence[str] | None = None
) -> tuple[tuple[str, ...], Ints]:
    """The names (sorted, unless given), and each burst's place among them; -1 for no label."""
    emitters = list(emitters)
    names = sorted({name for name in emitters if name is not None}) if names is None else names
    places = {name: place for place, name in enumerate(names)}
    return tuple(names), np.array([-1 if name is None else places[name] for name in emitters], int)


def members_of(labels: Ints) -> list[Ints]:
    """The positions of each label that occurs, in rising order of label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def split_modes(labels: Ints, groups: Ints) -> Ints:
    """A mode for each sizeable group within an emitter. Its other bursts join its largest."""
    modes, count = np.empty_like(labels), 0
    for members in members_of(labels):
        _, own, sizes = np.unique(groups[members], return_inverse=True, return_counts=True)
        own = np.where(sizes[own] >= _LEAST_MODE, own, sizes.argmax())
        modes[members] = count + np.unique(own, return_inverse=True)[1]
        count = int(modes[members].max()) + 1
    return modes


def single_emitter_files(labels: Ints, files: Ints) -> Flags:
    """Which bursts lie in a file that holds no other emitter."""
    pairs = np.unique(np.stack([files, labels]), axis=1)
    return np.bincount(pairs[0])[files] == 1


def deal_folds(labels: Ints, files: Ints, folds: int) -> Ints:
    """A fold for each burst, or -1 for an emitter's only one, which cannot be held out.

    Bursts of one recording are more alike than fresh ones will be, so they stay together wherever
    an emitter has several recordings of its own. So do neighbours, because radios drift.
    """
    own = single_emitter_files(labels, files)
    dealt, turn = np.full(len(labels), -1), 0
    for members in members_of(labels):
        units = np.unique(files[members], return_inverse=True)[1]
        if units.max() + 1 < _LEAST_FILES or not own[members].all():
            units = np.arange(len(members))
        if len(members) > 1:
            count = units.max() + 1
            dealt[members] = (units * min(folds, count) // count + turn) % folds
            turn += min(folds, count)
    return dealt
