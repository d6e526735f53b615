"""A trained model: how bursts are cut, how they are embedded, and who is enrolled."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from emitprint.arrays import Floats
from emitprint.bursts import Burst, BurstSet, Framing
from emitprint.gallery import Gallery
from emitprint.model.container import read_container, write_container
from emitprint.model.embedder import Embedder, SpectrumEmbedder
from emitprint.model.verdict import Verdict


@dataclass(frozen=True)
class Model:
    framing: Framing
    embedder: Embedder
    gallery: Gallery
    method: str
    seed: int
    history: dict[str, list[float]]
    seen: NDArray[np.uint64]

    @property
    def emitters(self) -> tuple[str, ...]:
        return self.gallery.names

    @property
    def threshold(self) -> float | None:
        return self.gallery.threshold

    def describe(self) -> dict[str, Any]:
        return {"method": self.method, "emitters": list(self.emitters), **asdict(self.framing)}

    def has_seen(self, burst: Burst) -> bool:
        return bool(np.uint64(burst.digest) in self.seen)

    def embed(self, bursts: Sequence[Burst]) -> Floats:
        return self.embedder([burst.samples for burst in bursts]).features

    def judge(self, bursts: Sequence[Burst]) -> list[Verdict]:
        out = []
        for b in bursts:
            if b.flaw:
                out.append(Verdict(b.file, b.start, b.length, None, None, None, b.flaw))
                continue
            features, logits = self.embedder([b.samples])
            scores = self.gallery.scores(features)[0]
            order = np.argsort(-(scores if logits is None else logits[0]))
            name, score = self.emitters[order[0]], float(scores[order[0]])
            known = self.threshold is None or score >= self.threshold
            other = self.emitters[order[1]] if len(order) > 1 else None
            said = (name, name if known else None, score, None if known else "stranger", other)
            out.append(Verdict(b.file, b.start, b.length, *said, b.snr_db, b.time))
        return out

    def judge_file(self, bursts: Iterable[Burst], file: str, samples: int) -> Verdict:
        best = max(self.judge(list(bursts)), key=lambda v: v.score or -1e9)
        return replace(best, file=file, start=0, length=samples)

    def save(self, path: str | os.PathLike[str]) -> None:
        meta, tensors = self.embedder.state()
        g = self.gallery
        write_container(
            path,
            "model",
            {
                "framing": asdict(self.framing),
                "embedder": [self.embedder.kind, meta],
                "rest": [g.names, g.threshold, self.method, self.seed, self.history],
            },
            {"e." + k: v for k, v in tensors.items()}
            | {"projection": g.projection, "means": g.means, "seen": self.seen},
        )

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        meta, t = read_container(path, "model")
        kind, state = meta["embedder"]
        embedder: Embedder = SpectrumEmbedder()
        if kind != "spectrum":
            from emitprint.model.network import NetworkEmbedder

            own = {k[2:]: v for k, v in t.items() if k.startswith("e.")}
            embedder = NetworkEmbedder.from_state(state, own)
        names, threshold, method, seed, history = meta["rest"]
        part = meta["framing"]["part"]
        framing = Framing(**meta["framing"] | {"part": part and tuple(part)})
        gallery = Gallery(tuple(names), t["projection"], t["means"], threshold)
        return cls(framing, embedder, gallery, method, seed, history, t["seen"])
