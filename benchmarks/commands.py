"""Time every command as a user runs it, on simulated Wi-Fi bursts of 4,000 samples.

Usage: python benchmarks/commands.py [ratios|sizes|large]    (all by default; prints Markdown)

Times are wall-clock and include starting Python, so run this on a quiet machine. `large` needs
15 GB of temporary disk.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

RADIOS = 10
USUAL_BURSTS = 400
WINDOW = 4000
RATE = 20e6
STREAM_SECONDS = 10
RATIO_BURSTS = 10_000
MANY_EMITTERS = 1000

# Each reads `data`, and may use what an earlier one wrote.
COMMANDS = [
    "simulate wifi -o data --radios {radios} --bursts {each} --days 2",
    "inspect data/day-0.csv",
    "train data/day-0.csv --shots 10 -o default.model",
    "identify default.model data/day-1.csv --json",
    "identify default.model data/day-1.csv --per file",
    "evaluate default.model data/day-1.csv",
    "evaluate default.model data/day-1.csv --report report.html",
    "embed default.model data/day-1.csv -o prints.npz",
    "enroll default.model data/day-1.csv -o enrolled.model",
    "adapt default.model data/day-1.csv -o adapted.model",
    "discover data/day-0.csv",
    "export default.model -o default.onnx",
    "pretrain data/day-0.csv --method cssl --epochs 1 -o cssl.encoder",
    "distil default.model data/day-0.csv --epochs 1 -o small.model",
    "export small.model --int8 -o small.onnx",
    "study methods data/day-0.csv --method spectrum --shots 10 --draws 1 -o study",
]
LARGE = [
    "inspect long.cs16",
    "identify few.model long.cs16 --json",
    "train train.npz --shots 10 --unlabeled long.cs16 -o pooled.model",
]
ADSB = "simulate adsb -o air --radios {radios} --bursts {each} --sample-rate 2.4e6"


def run(folder, command, stdin=None):
    """The seconds and peak megabytes of an emitprint command, or of a list of Python arguments."""
    arguments = ["-m", "emitprint", *command.split()] if isinstance(command, str) else command
    with tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=messages,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            messages.seek(0)
            sys.exit(f"{command} failed:\n{messages.read().decode()}")
    return seconds, usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))


def cell(folder, command):
    return "{:.1f} s, {:.0f} MB".format(*run(folder, command))


def fastest(folder, command, repeats=3):
    return min(run(folder, command)[0] for _ in range(repeats))


def apart(function, *arguments):
    """Call in another process. A child's peak memory starts from ours, which must stay low."""
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        return worker.submit(function, *arguments).result()


def plain_bursts_per_second():
    """CSERNet's forward pass in plain PyTorch, at its best batch size."""
    import torch
    from plain import CserNet

    network, rates = CserNet(WINDOW).eval(), []
    with torch.inference_mode():
        for size in (1, 2, 4, 8, 16, 32, 128):
            batch = torch.randn(size, 2, WINDOW)
            network(batch)
            start = time.perf_counter()
            for _ in range(256 // size):
                network(batch)
            rates.append(256 / (time.perf_counter() - start))
    return max(rates)


def write_ratio_data(folder):
    """Training sets, many small files of bursts, and a second of air that is 10% bursts."""
    import numpy as np

    from emitprint.simulation import Fleet

    fleet = Fleet("wifi", RADIOS)
    rows, labels = fleet.bursts(USUAL_BURSTS // RADIOS)
    np.savez(folder / "train.npz", iq=rows, labels=np.array(fleet.names)[labels])
    crowd = Fleet("wifi", MANY_EMITTERS - RADIOS, seed=1)
    rows, labels = crowd.bursts(3)
    np.savez(folder / "crowd.npz", iq=rows, labels=np.array(crowd.names)[labels])

    rows, _ = fleet.bursts(round(0.1 * RATE / WINDOW / RADIOS), seed=1)
    (folder / "files").mkdir()
    for index in range(RATIO_BURSTS):
        rows[index % len(rows)].tofile(folder / "files" / f"{index}.cf32")
    generator = np.random.default_rng(0)
    air = generator.standard_normal((len(rows), 10 * WINDOW, 2), np.float32).view(np.complex64)
    air = air[..., 0] * rows.std() * np.float32(10 ** (-fleet.kind.snr_db / 20) / 2**0.5)
    air[:, WINDOW : 2 * WINDOW] = generator.permutation(rows)
    (air.view(np.float32) * 32767).astype("<i2").tofile(folder / "air.cs16")


def prepare(folder):
    apart(write_ratio_data, folder)
    run(folder, f"train train.npz --shots 10 --sample-rate {RATE} -o few.model")


def ratios(folder):
    prepare(folder)
    run(folder, "enroll few.model crowd.npz -o many.model")
    plain = apart(plain_bursts_per_second)
    few, many = (fastest(folder, f"identify {n}.model files --json", 2) for n in ("few", "many"))
    cold = fastest(folder, "identify few.model files/0.cf32")
    torch = fastest(folder, ["-c", "import torch"])
    radio = subprocess.Popen(
        ["cat", *["air.cs16"] * STREAM_SECONDS], cwd=folder, stdout=subprocess.PIPE
    )
    with radio:
        live = f"identify few.model - --datatype ci16 --sample-rate {RATE} --json"
        streamed, megabytes = run(folder, live, radio.stdout)

    print("| Work | Measured | Against | Ratio |\n| --- | --- | --- | --- |")
    print(
        f"| Default model, {RATIO_BURSTS:,} files to verdicts | {RATIO_BURSTS / few:,.0f} bursts/s "
        f"| plain CSERNet forward pass, {plain:,.0f} bursts/s | {RATIO_BURSTS / few / plain:.1f}x |"
    )
    print(
        f"| `identify` on one short file, from a cold start | {cold:.2f} s "
        f"| `import torch`, {torch:.2f} s | {torch / cold:.1f}x |"
    )
    print(f"| `--help` | {fastest(folder, '--help'):.2f} s | | |")
    print(
        f"| Live 20 MS/s stream that is 10% bursts | {streamed:.1f} s, {megabytes:.0f} MB "
        f"| {STREAM_SECONDS} s of signal | {STREAM_SECONDS / streamed:.1f}x |"
    )
    print(
        f"| The same files, {MANY_EMITTERS:,} emitters enrolled | {many:.1f} s "
        f"| {RADIOS} emitters, {few:.1f} s | {many / few:.2f} of the time |\n",
        flush=True,
    )


def sizes(folder):
    counts = (USUAL_BURSTS, 10 * USUAL_BURSTS)
    places = {count: folder / str(count) for count in counts}
    for count, place in places.items():
        place.mkdir()
        run(place, ADSB.format(radios=RADIOS, each=count // RADIOS))
    print("| Command | " + " | ".join(f"{count:,} bursts" for count in counts) + " |")
    print("| --- | --- | --- |")
    for command in [*COMMANDS, "label-adsb air -o frames"]:
        cells = " | ".join(
            cell(place, command.format(radios=RADIOS, each=count // RADIOS))
            for count, place in places.items()
        )
        print(f"| `{command.format(radios=RADIOS, each='N')}` | {cells} |", flush=True)
    print(f"| `demo` (of a fixed size) | {cell(folder, 'demo')} | |")


def large(folder):
    prepare(folder)
    second, cells = (folder / "air.cs16").read_bytes(), {command: [] for command in LARGE}
    for gigabytes in (1, 10):
        with (folder / "long.cs16").open("wb") as file:
            for _ in range(round(gigabytes * 1e9 / len(second))):
                file.write(second)
            os.fsync(file.fileno())
        for command, row in cells.items():
            row.append(cell(folder, f"{command} --sample-rate {RATE}"))
    print("\n| Command | 1 GB | 10 GB |\n| --- | --- | --- |")
    for command, row in cells.items():
        print(f"| `{command}` | {' | '.join(row)} |")


if __name__ == "__main__":
    for part in (ratios, sizes, large):
        if not sys.argv[1:] or part.__name__ in sys.argv[1:]:
            with tempfile.TemporaryDirectory() as temporary:
                part(Path(temporary))
