"""The data of the accuracy benchmark: the public LoRa set, and simulated fleets.

`python benchmarks/scenes.py DATASET` writes the LoRa splits here as four manifests.
"""

import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emitprint.recordings.spreadsheet import manifest_name, write_csv
from emitprint.simulation import Fleet

BOARDS = "ABCDEF"
SPLITS = {
    "pool": ("wired_250_24", [0] * 6, 400),
    "later": ("wired_250_24", [400] * 6, 200),
    "room": ("room_250_16", [0] * 6, 200),
    "message": ("wired_250_24", [938, 995, 1015, 1048, 1643, 1184], 50),
}
"""The folder, the number in the name of each board's first burst, and how many each gives."""


@dataclass(frozen=True)
class Bursts:
    """Rows of samples at unit power, and who sent each."""

    x: np.ndarray
    names: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, names: np.ndarray) -> "Bursts":
        x = x / np.sqrt(np.mean(np.abs(x) ** 2, axis=1, keepdims=True))
        return cls(x.astype(np.complex64), names)

    @property
    def pair(self) -> tuple[np.ndarray, np.ndarray]:
        return self.x, self.names

    def where(self, chosen: np.ndarray) -> "Bursts":
        return Bursts(self.x[chosen], self.names[chosen])

    def sent_by(self, emitters: Collection[str]) -> "Bursts":
        return self.where(np.isin(self.names, list(emitters)))

    def halves(self, rng: np.random.Generator, in_order: bool = False) -> tuple["Bursts", "Bursts"]:
        """Each emitter's bursts, split at random or into the earlier and the later."""
        first = np.zeros(len(self.x), bool)
        for name in np.unique(self.names):
            own = np.flatnonzero(self.names == name)
            first[(own if in_order else rng.permutation(own))[: len(own) // 2]] = True
        return self.where(first), self.where(~first)

    def shots(self, count: int, rng: np.random.Generator) -> "Bursts":
        each = [np.flatnonzero(self.names == name) for name in np.unique(self.names)]
        return self.where(np.concatenate([rng.permutation(own)[:count] for own in each]))

    def noisy(self, snr_db: float, rng: np.random.Generator) -> "Bursts":
        noise = rng.standard_normal((*self.x.shape, 2)) @ [1, 1j] * 10 ** (-snr_db / 20) / 2**0.5
        return Bursts.of(self.x + noise, self.names)

    def jammed(self, rng: np.random.Generator) -> "Bursts":
        """With a tone as strong as the burst, at a random frequency."""
        frequency, phase = rng.uniform(-0.5, 0.5, (2, len(self.x), 1))
        tone = np.exp(2j * np.pi * (frequency * np.arange(self.x.shape[1]) + phase))
        return Bursts.of(self.x + tone, self.names)

    def collided(self, rng: np.random.Generator) -> tuple["Bursts", np.ndarray]:
        """Summed at equal power with another emitter's burst, and that emitter's name."""
        other = self.where(rng.permutation(len(self.x)))
        turn = np.exp(2j * np.pi * rng.random((len(self.x), 1)))
        differ = other.names != self.names
        return Bursts.of(self.x + turn * other.x, self.names).where(differ), other.names[differ]


@dataclass(frozen=True)
class Scene:
    """A pool to train on, fresh bursts from the same set-up, and bursts from changed ones."""

    pool: Bursts
    later: Bursts
    moved: Bursts
    message: Bursts | None = None


def lora_files(dataset: Path, split: str) -> list[Path]:
    """In the `dataset` folder of github.com/awb-devs/lora-id-cnn."""
    folder, starts, count = SPLITS[split]
    files = [
        file
        for board, start in zip(BOARDS, starts, strict=True)
        for file in sorted((dataset / folder / f"esp32{board}").glob("*.cfile"))
        if start <= int(file.name.split("_")[1]) < start + count
    ]
    if len(files) != count * len(starts):
        raise SystemExit(f"{dataset / folder}: has {len(files)} of the bursts that are needed.")
    return files


def lora(dataset: Path) -> Scene:
    def read(files: list[Path]) -> Bursts:
        x = np.stack([np.fromfile(file, np.complex64) for file in files])
        return Bursts.of(x, np.array([file.parent.name for file in files]))

    return Scene(*(read(lora_files(dataset, split)) for split in SPLITS))


def simulated(kind: str, radios: int, seed: int, own_messages: bool = False) -> Scene:
    """A fleet on two days. With `own_messages`, each radio repeats one, and `later` swaps them."""
    fleet = Fleet(kind, radios, seed=seed)

    def bursts(count: int, **how: object) -> Bursts:
        x, labels = fleet.bursts(count, **how)
        return Bursts.of(x, np.array(fleet.names)[labels])

    return Scene(
        bursts(100, seed=0, messages="own" if own_messages else "random"),
        bursts(30, seed=1, messages="swapped" if own_messages else "random"),
        bursts(60, seed=2, day=1),
    )


if __name__ == "__main__":
    for split in SPLITS:
        files, manifest = lora_files(Path(sys.argv[1]), split), f"{split}.csv"
        rows = ((manifest_name(str(file), manifest), file.parent.name) for file in files)
        write_csv(manifest, ["file", "emitter"], rows)
