"""A trained model: how bursts are cut, how they are embedded, and who is enrolled."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Floats
from emitprint.bursts import Burst, BurstSet, Framing
from emitprint.errors import InputError
from emitprint.gallery import Gallery
from emitprint.gallery.decisions import Decisions, Tally, decide
from emitprint.gallery.examples import Examples, numbered
from emitprint.model import storage
from emitprint.model.embedder import Embedder
from emitprint.model.keepsakes import Keepsakes
from emitprint.model.levels import embed_set, noise_levels
from emitprint.model.verdict import Verdict
from emitprint.statistics.batches import chunks

_COPIES_FOR_A_MEAN = 48


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Names the emitter of a burst, or turns it away. Every change makes a new model."""

    framing: Framing
    embedder: Embedder
    gallery: Gallery
    method: str
    seed: int
    history: dict[str, list[float]]
    seen: NDArray[np.uint64]
    """The sorted digests of all bursts that it learnt from, labeled or not."""
    keepsakes: Keepsakes
    labeled_bursts: int
    uses_head: bool = False
    """Whether a network's own head chooses `closest`, as it does until the emitters change."""

    threshold = 0.0
    """The lowest score at which a burst is accepted."""

    def __repr__(self) -> str:
        return f"<emitprint.Model: {self.method}, {len(self.emitters)} emitters>"

    @property
    def emitters(self) -> tuple[str, ...]:
        return self.gallery.names

    @property
    def file_threshold(self) -> float:
        """The lowest score at which a typical recording is accepted."""
        return self.gallery.calibration.file_threshold

    def calibration_warning(self, per: str = "burst") -> str | None:
        """Why the false-reject rate is not vouched for, per "burst" or "file"; None if it is."""
        return self.gallery.calibration.shortfall(per)

    def describe(self) -> dict[str, Any]:
        """The facts that a user may want, as plain values."""
        return {
            "method": self.method,
            "emitters": list(self.emitters),
            "labeled_bursts": self.labeled_bursts,
            "unlabeled_bursts": max(len(self.seen) - self.labeled_bursts, 0),
            "false_reject": self.gallery.calibration.false_reject,
            "threshold": self.threshold,
            "calibrated": self.calibration_warning() is None,
            "file_threshold": round(self.file_threshold, 9) + 0.0,  # never -0.0
            "file_calibrated": self.calibration_warning("file") is None,
            "seed": self.seed,
            **asdict(self.framing),
        }

    def has_seen(self, burst: Burst) -> bool:
        """Whether it learnt from these very samples."""
        digest = np.uint64(burst.digest)
        return digest in self.seen[self.seen.searchsorted(digest) :][:1]

    def embed(self, bursts: Sequence[Burst]) -> Floats:
        """A fingerprint for each usable burst."""
        parts = [self.embedder(chunk).features for chunk in chunks(b.samples for b in bursts)]
        return np.concatenate(parts) if parts else np.empty((0, self.gallery.means.shape[-1]))

    def judge(self, bursts: Sequence[Burst]) -> list[Verdict]:
        """A verdict for each burst."""
        verdicts = []
        for chunk in chunks(bursts, lambda burst: len(burst.samples)):
            usable = [burst for burst in chunk if burst.flaw is None]
            rows = zip(*self._decide(usable)[1:], strict=True) if usable else iter(())
            for burst in chunk:
                said = self._said(*next(rows)) if burst.flaw is None else _unjudged(burst.flaw)
                place = burst.file, burst.start, burst.length
                verdicts.append(Verdict(*place, **said, snr_db=burst.snr_db, time=burst.time))
        return verdicts

    def judge_file(self, bursts: Iterable[Burst], file: str, samples: int) -> Verdict:
        """One verdict from all of a recording's bursts."""
        tally, snrs, time, flaw = Tally(len(self.emitters)), [], None, "no burst"
        for chunk in chunks(bursts, lambda burst: len(burst.samples)):
            if usable := [burst for burst in chunk if burst.flaw is None]:
                tally.add(self._decide(usable))
                known = [burst.snr_db for burst in usable if burst.snr_db is not None]
                snrs += [float(np.median(known))] if known else []
            time, flaw = time or chunk[0].time, chunk[0].flaw or flaw
        if not tally:
            return Verdict(file, 0, samples, **_unjudged(flaw), time=time)
        closest, runner_up = (tally.ranking() * 2)[:2]
        scores = tally.scores_of(closest)
        said = self._said(
            closest,
            runner_up,
            float(np.median(scores)),
            tally.commonest_reason(),
            self.gallery.calibration.threshold_for_file(len(scores)),
        )
        snr_db = float(np.median(snrs)) if snrs else None
        return Verdict(file, 0, samples, **said, snr_db=snr_db, time=time)

    def enrolled(self, labeled: BurstSet) -> "Model":
        """With these emitters added, or extended if it knows them."""
        names, labels = numbered(labeled.emitters)
        clean = Examples.plain(embed_set(self.embedder, labeled).features, labels)
        count, copies = len(self.gallery.exact), _COPIES_FOR_A_MEAN * len(names)
        levels = noise_levels(self.embedder, labeled, clean, count, self.seed, copies)
        return replace(
            self,
            gallery=self.gallery.enrolled(names, levels),
            seen=np.union1d(self.seen, labeled.digests),
            keepsakes=self.keepsakes.plus(labeled),
            labeled_bursts=self.labeled_bursts + len(labeled),
            uses_head=False,
        )

    def without(self, names: Collection[str], then: BurstSet | None = None) -> "Model":
        """With these emitters forgotten, and `then` enrolled. Someone must be left."""
        if unknown := sorted(set(names) - set(self.emitters)):
            raise InputError(
                f"The model has no emitter named {unknown[0]!r} to forget. "
                "`emitprint inspect MODEL` lists its emitters."
            )
        if then is None and set(names) == set(self.emitters):
            raise InputError("That would forget every emitter. Enroll another one first.")
        rest = replace(
            self,
            gallery=self.gallery.without(names),
            keepsakes=self.keepsakes.without(names),
            uses_head=False,
        )
        return rest if then is None else rest.enrolled(then)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model's file, whole or not at all."""
        storage.write(path, vars(self))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a model's file. No code in it is run."""
        return cls(**storage.read(path))

    def _decide(self, bursts: Sequence[Burst]) -> Decisions:
        features, logits = self.embedder([burst.samples for burst in bursts])
        return decide(self.gallery, features, logits if self.uses_head else None)

    def _said(
        self, closest: int, runner_up: int, score: float, reason: str, threshold: float = threshold
    ) -> dict[str, Any]:
        name, accepted = self.emitters[closest], score >= threshold
        return {
            "closest": name,
            "emitter": name if accepted else None,
            "score": float(score),
            "reason": None if accepted else reason,
            "runner_up": self.emitters[runner_up] if runner_up != closest else None,
        }


def _unjudged(flaw: str) -> dict[str, Any]:
    return {"closest": None, "emitter": None, "score": None, "reason": flaw}
