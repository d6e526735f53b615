"""How fast the simulator makes bursts, on one thread.

python benchmarks/simulator.py
"""

import time

import torch

from emitprint.simulation import KINDS, Fleet

if __name__ == "__main__":
    torch.set_num_threads(1)
    print("| Kind | Samples in a burst | Bursts a second |\n| --- | --- | --- |")
    for kind in KINDS:
        fleet = Fleet(kind, 8)
        fleet.bursts(32)
        start = time.process_time()
        rows, length = fleet.bursts(256)[0].shape
        print(f"| `{kind}` | {length:,} | {rows / (time.process_time() - start):,.0f} |")
