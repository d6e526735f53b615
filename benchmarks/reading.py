"""How fast recordings open and read, and in how much memory. Prints a Markdown table.

Usage: python benchmarks/reading.py [GIGABYTES]    (the size of the large file; 10 by default)
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from emitprint.recordings import ReadOptions, open_recordings, write_csv

SMALL_FILES = 4000
SAMPLES = 1 << 23


def cpu_seconds(work, *arguments):
    """The least CPU time of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def read_all(path, datatype):
    for recording in open_recordings(path, ReadOptions(datatype=datatype)):
        for _ in recording.chunks():
            pass


def open_all(path):
    for _ in open_recordings(path, labeled=True):
        pass


def main(folder, gigabytes):
    print("| Work | Result |\n| --- | --- |")
    large = folder / "large.iq"
    with large.open("wb") as stream:
        stream.truncate(int(gigabytes * 1e9))  # sparse, so it needs no disk
    read_all(large, "ci16")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| Reading {gigabytes:g} GB, peak memory of the process | {peak:.0f} MB |")

    noise = np.random.default_rng(0).normal(0, 10, 2 * SAMPLES)
    for datatype, stored in (("cu8", "u1"), ("ci8", "i1"), ("ci16_le", "<i2"), ("cf32_le", "<f4")):
        (noise + 128 * (stored == "u1")).astype(stored).tofile(large)
        rate = SAMPLES / cpu_seconds(read_all, large, datatype) / 1e6
        print(f"| Reading {datatype} as complex64 | {rate:.0f} MS/s |")

    rows = [(f"tree/radio{n % 8}/burst{n}.cfile", f"radio{n % 8}") for n in range(SMALL_FILES)]
    for name, _ in rows:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        noise[:2048].astype("<f4").tofile(folder / name)
    write_csv(folder / "manifest.csv", ["file", "emitter"], rows)
    for kind, name in (("a folder", "tree"), ("a manifest", "manifest.csv")):
        each = cpu_seconds(open_all, folder / name) / SMALL_FILES * 1e6
        print(f"| Opening 8 KB files from {kind} | {each:.0f} µs each |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), float(sys.argv[1]) if sys.argv[1:] else 10)
