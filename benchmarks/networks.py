"""Times the papers' networks beside plain PyTorch (float32, eager, default allocator).

    python benchmarks/networks.py [--device cuda] [--cpu-time]

Each figure is the median of several repeats in a fresh process, on windows of 4,000 samples.
"""

import argparse
import multiprocessing
import resource
import statistics
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import plain
import torch

from emitprint.allocator import keep_freed_memory
from emitprint.bursts import Burst, BurstSet, Framing
from emitprint.model.quantize import quantize
from emitprint.options import TrainOptions
from emitprint.simulation import Fleet
from emitprint.training.devices import start_fabric
from emitprint.training.neural import finetune
from emitprint.training.setup import Setup
from emitprint.training.stepper import Stepper

WINDOW = 4000
RADIOS = 4


def seconds(work, repeats, arguments):
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    on_gpu, taken = arguments.device != "cpu", []
    warm_up = 5 if on_gpu else 1
    for _ in range(warm_up + repeats):
        started = clock()
        work()
        if on_gpu:
            torch.cuda.synchronize()
        taken.append(clock() - started)
    return statistics.median(taken[warm_up:])


def time_step(name, precision, allocator, arguments):
    """Seconds for views, forward, backward and update. A precision of None is the plain step."""
    if allocator:
        keep_freed_memory()
    setup = Setup.of(TrainOptions(name))
    settings = setup.settings
    x = torch.randn(settings.batch_size, WINDOW, dtype=torch.complex64, device=arguments.device)
    repeats = 3 if name == "caml" and arguments.device == "cpu" else 50
    if precision is None:
        model = (
            plain.Caml(WINDOW) if name == "caml" else plain.Cssl(settings.queue, settings.momentum)
        )
        step, iq = plain.training_step(model.to(x.device)), torch.stack([x.real, x.imag], 1)
        taken = seconds(lambda: step(iq), repeats, arguments)
    else:
        method, generator = setup.build(WINDOW), torch.Generator(x.device)
        stepper = Stepper(method, start_fabric(arguments.device, precision), 1e-3)
        taken = seconds(lambda: stepper(method.views(x, generator)), repeats, arguments)
    return taken, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def time_plain_forward(arguments):
    """The best rate in windows per second, and the batch size that gives it."""
    network, x = plain.CserNet(WINDOW).eval(), torch.randn(128, 2, WINDOW)

    @torch.inference_mode()
    def rate(size):
        return len(x) / seconds(lambda: [network(part) for part in x.split(size)], 3, arguments)

    return max((rate(size), size) for size in (1, 2, 4, 8, 32, 128))


def time_identifying(arguments):
    """Rate and accuracy of CSERNet, trained on simulated radios, in float32 and in int8."""
    fleet = Fleet("psk", RADIOS, 0)

    def bursts(per_radio, seed):
        samples, labels = fleet.bursts(per_radio, seed=seed)
        samples = samples[:, :WINDOW] / samples[:, :WINDOW].std(1, keepdims=True)
        return list(samples), labels

    (train, labels), (test, truth) = bursts(100, 0), bursts(500, 1)
    labeled = BurstSet.from_bursts(
        (
            Burst("", 0, WINDOW, x, emitter=fleet.names[y])
            for x, y in zip(train, labels, strict=True)
        ),
        Framing(WINDOW),
    )
    settings = {"int8": False, "finetune_batch_size": 32}
    options = TrainOptions("scratch", device="cpu", finetune_epochs=10, settings=settings)
    exact, _ = finetune(labeled, fleet.names, options)

    def measure(embedder):
        rate = 128 / seconds(lambda: embedder(test[:128]), 5, arguments)
        return rate, np.mean(embedder(test).logits.argmax(1) == truth)

    return {"float32": measure(exact), "int8": measure(quantize(exact, train))}


def apart(function, *values):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *values).result()


def print_steps(arguments):
    paths = {"float32, Python API": ("float32", False), "float32, command line": ("float32", True)}
    paths["bfloat16, command line"] = ("bfloat16", True)
    print("| Pre-training step | Path | ms | Speed-up | Peak memory |\n" + "| --- " * 5 + "|")
    for name in "caml", "cssl":
        baseline, peak = apart(time_step, name, None, False, arguments)
        print(f"| {name} | plain | {baseline * 1e3:,.1f} | | {peak:.1f} GB |", flush=True)
        for path, choices in paths.items():
            taken, peak = apart(time_step, name, *choices, arguments)
            figures = f"{taken * 1e3:,.1f} | {baseline / taken:.1f}x | {peak:.1f} GB"
            print(f"| {name} | {path} | {figures} |", flush=True)


def print_identifying(arguments):
    baseline, size = apart(time_plain_forward, arguments)
    print("\n| CSERNet identifying | Windows/s | Speed-up | Accuracy |\n" + "| --- " * 4 + "|")
    print(f"| plain, best batch size ({size}) | {baseline:,.0f} | | |")
    for path, (rate, accuracy) in apart(time_identifying, arguments).items():
        print(f"| {path} | {rate:,.0f} | {rate / baseline:.1f}x | {accuracy:.2%} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is busy")
    arguments = parser.parse_args()
    print_steps(arguments)
    if arguments.device == "cpu":
        print_identifying(arguments)
