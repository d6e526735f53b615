"""Fingerprints of a set of bursts, as recorded and with noise added."""

from collections.abc import Iterable

import numpy as np

from emitprint.arrays import Iq
from emitprint.bursts import BurstSet
from emitprint.gallery.examples import Examples, members_of
from emitprint.model.embedder import Embedder, Embedding
from emitprint.progress import track
from emitprint.statistics.batches import chunks

NOISE_LEVELS_DB = ((24.0, 14.0), (14.0, 7.0), (7.0, 2.5), (2.5, -2.5))
"""The ranges of added noise that the default gallery knows its emitters at."""

_COPIES, _COPY_SAMPLES, _LEAST_COPIES = 2400, 10_000_000, 6


def embed_all(embedder: Embedder, samples: Iterable[Iq], total: int, work: str) -> Embedding:
    """Embed any number of bursts in bounded memory, with progress."""
    parts = [embedder(chunk) for chunk in chunks(track(samples, work, total))]
    features = np.concatenate([part.features for part in parts])
    logits = [part.logits for part in parts if part.logits is not None]
    return Embedding(features, np.concatenate(logits) if logits else None)


def embed_set(embedder: Embedder, bursts: BurstSet) -> Embedding:
    """`embed_all` of a set of bursts."""
    return embed_all(embedder, (b.samples for b in bursts), len(bursts), "Measuring bursts")


def noise_levels(
    embedder: Embedder,
    bursts: BurstSet,
    clean: Examples,
    count: int,
    seed: int,
    copies: int = _COPIES,
) -> list[Examples]:
    """The fingerprints of `bursts` as recorded, then those of noisy copies: `count` in all."""
    rng = np.random.default_rng(seed)
    levels, members = [clean], members_of(clean.modes)
    copies = min(copies, _COPIES, int(_COPY_SAMPLES // bursts.lengths.mean()), 12 * len(bursts))
    each = max(copies // len(members), _LEAST_COPIES)
    for high, low in NOISE_LEVELS_DB[: count - 1]:
        sources = np.concatenate([np.resize(rng.permutation(own), each) for own in members])
        noisy = (add_noise(bursts[i].samples, rng.uniform(low, high), rng) for i in sources)
        x = embed_all(embedder, noisy, len(sources), "Adding noise").features
        levels.append(Examples(x, clean.labels[sources], sources, clean.modes[sources]))
    return levels


def add_noise(samples: Iq, snr_db: float, rng: np.random.Generator) -> Iq:
    """A burst of unit power with white noise `snr_db` below it, and again at about unit power."""
    variance = 10 ** (-snr_db / 10)
    noise = rng.standard_normal(2 * len(samples), np.float32).view(np.complex64)
    return (samples + noise * float(variance / 2) ** 0.5) * float(1 + variance) ** -0.5
