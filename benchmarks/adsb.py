"""What the ADS-B mask hides and keeps, and how sensitive and fast the decoder is. All simulated.

python benchmarks/adsb.py [--draws N]
"""

import argparse
import tempfile
import time

import numpy as np

import emitprint
from emitprint.bursts.adsb import find_frames
from emitprint.simulation import Fleet

RATE, RADIOS, SNR_DB = 2.4e6, 10, 20
CASES = {
    "identical, own messages, no mask": (True, "own", False),
    "identical, own messages, masked": (True, "own", True),
    "distinct, own messages, masked": (False, "own", True),
    "distinct, random messages, no mask": (False, "random", False),
}


def accuracies(seed, identical, messages, masked):
    """For each method, on the same day and on another."""
    fleet = Fleet("adsb", RADIOS, seed, sample_rate=RATE, identical=identical)
    sets = [
        fleet.bursts(50, day=day, seed=number, messages=messages, snr_db=SNR_DB)
        for number, day in enumerate([0, 0, 1])
    ]
    with tempfile.TemporaryDirectory() as folder:
        if masked:
            sets = [
                emitprint.label_adsb(x.ravel(), folder, sample_rate=RATE).files for x, _ in sets
            ]
        models = [emitprint.train(sets[0], method=m, sample_rate=RATE) for m in (None, "spectrum")]
        return [
            emitprint.evaluate(m, s, sample_rate=RATE).metrics.accuracy
            for m in models
            for s in sets[1:]
        ]


def mask_table(draws):
    print("| Radios | Default | Default, next day | `spectrum` | `spectrum`, next day |")
    print("| --- " * 5 + "|")
    for name, case in CASES.items():
        scores = 100 * np.array([accuracies(seed, *case) for seed in range(draws)])
        print(f"| {name} |", *(f"{each.mean():.1f} ± {each.std():.1f} |" for each in scores.T))


def decoder_table():
    levels = 3, 6, 9, 12, 15
    print("| MS/s |", *(f"{level} dB |" for level in levels), "MS/s searched |")
    print("| --- " * (len(levels) + 2) + "|")
    noise = np.random.default_rng(0).standard_normal(1 << 24, np.float32).view(np.complex64)
    for rate in 2e6, 2.4e6, 4e6, 10e6, 40e6:
        fleet = Fleet("adsb", 50, sample_rate=rate)
        streams = (fleet.bursts(10, snr_db=level)[0].ravel() for level in levels)
        shares = [f"{len(list(find_frames([x], rate))) / 500:.0%} |" for x in streams]
        start = time.process_time()
        list(find_frames([noise], rate))
        speed = len(noise) / (time.process_time() - start)
        print(f"| {rate / 1e6:g} |", *shares, f"{speed / 1e6:.0f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=5)
    mask_table(parser.parse_args().draws)
    print()
    decoder_table()
