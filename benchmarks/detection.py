"""Speed and accuracy of reading and burst detection, as Markdown tables.

    python benchmarks/detection.py [--samples 100e6] [FOLDER]

The scenes are simulated. FOLDER holds real uncut recordings, whose bursts are only counted.
"""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np

from emitprint.bursts import Framing, iter_bursts
from emitprint.recordings import ReadOptions, open_recordings

RNG = np.random.default_rng(0)
SNRS_DB = 3, 6, 10, 20


def gaussian(count):
    return RNG.standard_normal(2 * count, np.float32).view(np.complex64) * 0.5**0.5


def fsk(count, symbol):
    bits = RNG.choice([-1, 1], count // symbol + 1).repeat(symbol)[:count]
    return np.exp(2j * np.pi * np.cumsum(0.03 * bits + 0.02))


def keyed(envelope):
    return envelope * np.exp(2j * np.pi * RNG.uniform(-0.1, 0.1) * np.arange(len(envelope)))


def sensor():
    lengths = np.c_[np.full(37, 125), RNG.choice([500, 1000], 37)].ravel()[:-1]
    return keyed(np.resize([1, 0], len(lengths)).repeat(lengths))


def mode_s():
    bits = RNG.integers(2, size=112)
    return keyed(np.r_[np.isin(np.arange(16), [0, 2, 7, 9]), np.c_[bits, 1 - bits].ravel()])


SCENES = {
    "Noise-like packets of 4,000 samples, 10% of the time": (lambda: gaussian(4000), 20e6, 36_000),
    "The same with pauses of 320 samples": (lambda: gaussian(4000), 20e6, 320),
    "FSK frames of 100,000 samples": (lambda: fsk(100_000, 50), 1e6, 200_000),
    "On-off pulse trains, half of the time": (sensor, 250e3, 30_000),
    "Mode S frames, 500 a second": (mode_s, 2e6, 3760),
}


def scene(make, pause, snr_db, samples=4_000_000):
    """Noise with bursts in it, and where each lies."""
    parts, total = [], 0
    while total < samples:
        parts += [np.zeros(int(pause * RNG.uniform(0.7, 1.3))), make()]
        total += len(parts[-2]) + len(parts[-1])
    truth = np.cumsum([len(part) for part in parts]).reshape(-1, 2)
    signal = np.concatenate([*parts, np.zeros(pause)]) * 10 ** (snr_db / 20)
    return (0.02 * (signal + gaussian(len(signal)))).astype(np.complex64), truth


def bursts_in(source, rate=None):
    (recording,) = open_recordings(source, ReadOptions(sample_rate=rate))
    return iter_bursts(recording, Framing())


def share_found(make, rate, pause, snr_db):
    """The share of bursts that one detection overlaps by 80% of their union."""
    samples, truth = scene(make, pause, snr_db)
    found = np.array([(b.start, b.start + b.length) for b in bursts_in(samples, rate)])
    inner = np.minimum(found[:, 1], truth[:, 1:]) - np.maximum(found[:, 0], truth[:, :1])
    outer = np.maximum(found[:, 1], truth[:, 1:]) - np.minimum(found[:, 0], truth[:, :1])
    return ((inner / outer).max(axis=1) > 0.8).mean()


def speed(make, rate, pause, count):
    """Millions of samples a second, from a cached cu8 file to unit-power bursts; best of three."""
    samples, _ = scene(make, pause, 20)
    content = np.clip(samples.view(np.float32) * 128 + 128, 0, 255).astype(np.uint8)
    repeats, seconds = max(1, round(count / len(samples))), []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scene.cu8"
        np.tile(content, repeats).tofile(path)
        for _ in range(3):
            started = time.process_time()
            for _ in bursts_in(path, rate):
                pass
            seconds.append(time.process_time() - started)
    return repeats * len(samples) / min(seconds) / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--samples", type=float, default=100e6, help="length of each timed file")
    arguments = parser.parse_args()
    print("| Scene |", *(f"{snr} dB |" for snr in SNRS_DB), "MS/s of CPU time |")
    print("| --- " * (len(SNRS_DB) + 2) + "|")
    for name, kind in SCENES.items():
        shares = (f"{share_found(*kind, snr):.0%} |" for snr in SNRS_DB)
        print(f"| {name} |", *shares, f"{speed(*kind, arguments.samples):.0f} |", flush=True)
    if arguments.folder:
        recordings = open_recordings(arguments.folder)
        counts = Counter(sum(1 for _ in iter_bursts(each, Framing())) for each in recordings)
        print("\n| Bursts in a file | Files |\n| --- | --- |")
        for bursts, files in sorted(counts.items()):
            print(f"| {bursts} | {files} |")


if __name__ == "__main__":
    main()
