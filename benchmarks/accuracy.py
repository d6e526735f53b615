"""The default method's accuracy, rejection and field tests, as Markdown tables.

python benchmarks/accuracy.py DATASET [--tables lora,ablation,simulated] [--draws 5]

DATASET is the `dataset` folder of github.com/awb-devs/lora-id-cnn.
"""

import argparse
import logging
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import scenes
from scenes import Bursts, Scene
from sklearn.metrics import adjusted_rand_score

import emitprint
from emitprint import Model
from emitprint.evaluation.metrics import Metrics
from emitprint.training.recipe import PARTS

FLEETS = {"wifi": 16, "adsb": 30, "psk": 8}
Figures = Iterator[tuple[str, float]]


def train(scene: Scene, draw: int, shots: int = 10, known: Iterable[str] = (), **how) -> Model:
    """On shots of the `known` emitters (or all), with every emitter in the unlabeled pool."""
    labeled = scene.pool.sent_by(set(known) or set(scene.pool.names))
    drawn = labeled.shots(shots, np.random.default_rng(draw))
    return emitprint.train(drawn.pair, unlabeled=scene.pool.x, seed=draw, **how)


def test(model: Model, bursts: Bursts) -> Metrics:
    return emitprint.evaluate(model, bursts.pair).metrics


def misnamed(model: Model, bursts: Bursts, also: np.ndarray) -> float:
    """The share accepted under the name of an emitter that did not send."""
    said = [verdict.emitter for verdict in emitprint.identify(model, bursts.x)]
    senders = zip(said, bursts.names, also, strict=True)
    return float(np.mean([name not in (None, first, second) for name, first, second in senders]))


def naming(scene: Scene, draw: int, model: Model) -> Figures:
    rng = np.random.default_rng(draw)
    yield "Same set-up: right", test(model, scene.later).accuracy
    yield "New set-up: right", test(model, scene.moved).accuracy
    if scene.message:
        yield "New message: right", test(model, scene.message).accuracy
    for snr_db in (10, 0):
        noisy = scene.later.noisy(snr_db, rng)
        yield f"Noise added at {snr_db} dB: right", test(model, noisy).accuracy


def field(scene: Scene, draw: int) -> Figures:
    """Every test of one draw."""
    rng = np.random.default_rng(draw)
    began = time.perf_counter()
    model = train(scene, draw)
    yield "Training, seconds", (time.perf_counter() - began) / 100
    yield from naming(scene, draw, model)
    yield "Same set-up: accepted", test(model, scene.later).accept_rate
    yield "New set-up: accepted", test(model, scene.moved).accept_rate
    yield "New set-up: misnamed", misnamed(model, scene.moved, scene.moved.names)
    spectrum = train(scene, draw, method="spectrum")
    yield from ((f"`spectrum`. {name}", value) for name, value in naming(scene, draw, spectrum))
    for shots in (3, 1):
        yield f"{shots}-shot: right", test(train(scene, draw, shots), scene.later).accuracy
    weak = Scene(scene.pool.noisy(0, rng), scene.later.noisy(0, rng), scene.moved)
    yield "Trained and tested at 0 dB: right", test(train(weak, draw), weak.later).accuracy
    yield "Two senders: misnamed", misnamed(model, *scene.later.collided(rng))
    yield "Tone: misnamed", misnamed(model, scene.later.jammed(rng), scene.later.names)

    emitters = rng.permutation(model.emitters).tolist()
    known, strangers = emitters[len(emitters) // 3 :], emitters[: len(emitters) // 3]
    partial = train(scene, draw, known=known)
    found = test(partial, scene.later)
    yield "A third are strangers: AUROC", found.auroc
    yield "A third are strangers: known accepted", found.accept_rate
    yield "A third are strangers: strangers rejected", found.reject_rate
    whole = emitprint.enroll(partial, scene.pool.sent_by(strangers).shots(10, rng).pair)
    yield "Then enrolled: right", test(whole, scene.later).accuracy

    seen, unseen = scene.moved.halves(rng)
    yield from adapting("New set-up", model, seen, unseen)
    yield from adapting("New set-up, split in time", model, *scene.moved.halves(rng, in_order=True))
    present = emitters[: len(emitters) // 2]
    yield "Half present, before `adapt`: right", test(model, unseen.sent_by(present)).accuracy
    yield from adapting("Half present", model, seen.sent_by(present), unseen.sent_by(present))
    yield from adapting("With strangers", partial, seen, unseen)
    if scene.message:
        yield from adapting("New message", model, *scene.message.halves(rng))

    clusters = [sighting.cluster or 0 for sighting in emitprint.discover(scene.pool.x, seed=draw)]
    yield "`discover`: adjusted Rand index", adjusted_rand_score(scene.pool.names, clusters)
    yield "`discover`: groups", max(clusters) / 100


def adapting(title: str, model: Model, seen: Bursts, unseen: Bursts) -> Figures:
    adapted, recognised, _ = emitprint.adapt(model, seen.x)
    yield f"{title}: `adapt` changed the model", bool(recognised)
    found = test(adapted, unseen)
    yield f"{title}, after `adapt`: right", found.accuracy
    yield f"{title}, after `adapt`: accepted", found.accept_rate
    yield f"{title}, after `adapt`: misnamed", misnamed(adapted, unseen, unseen.names)
    if found.strangers:
        yield f"{title}, after `adapt`: AUROC", found.auroc


def fleet(kind: str, draw: int) -> Figures:
    yield from field(scenes.simulated(kind, FLEETS[kind], draw), draw)
    scene = scenes.simulated(kind, FLEETS[kind], draw, own_messages=True)
    yield from swapping(scene, draw)


def swapping(scene: Scene, draw: int) -> Figures:
    models = {method: train(scene, draw, method=method) for method in ("default", "spectrum")}
    for method, model in models.items():
        yield f"Messages swapped, {method}: right", test(model, scene.later).accuracy
    halves = scene.later.halves(np.random.default_rng(draw))
    yield from adapting("Messages swapped", models["default"], *halves)


def ablated(lora: Scene, draw: int, part: str) -> Figures:
    how = {"settings": {"without": part}}
    real = naming(lora, draw, train(lora, draw, **how))
    yield from ((f"Real LoRa. {name}", value) for name, value in real)
    yield "Real LoRa. 1-shot: right", test(train(lora, draw, 1, **how), lora.later).accuracy
    psk = scenes.simulated("psk", FLEETS["psk"], draw)
    yield "Simulated PSK. New set-up: right", test(train(psk, draw, **how), psk.moved).accuracy
    wifi = scenes.simulated("wifi", FLEETS["wifi"], draw, own_messages=True)
    swapped = test(train(wifi, draw, **how), wifi.later)
    yield "Simulated Wi-Fi. Messages swapped: right", swapped.accuracy


def print_table(title: str, columns: dict[str, Iterable[Figures]]) -> None:
    """Percent, as the mean and deviation over the draws."""
    cells: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for column, draws in columns.items():
        for name, value in (figure for draw in draws for figure in draw):
            cells[name][column].append(100 * value)
    print(f"\n| {title} | {' | '.join(columns)} |\n|{' --- |' * (1 + len(columns))}")
    for name, row in cells.items():
        figures = (f"{np.mean(row[c]):.1f} ± {np.std(row[c]):.1f}" for c in columns)
        print(f"| {name} | {' | '.join(figures)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--tables", default="lora,ablation,simulated")
    parser.add_argument("--draws", type=int, default=5)
    arguments = parser.parse_args()
    logging.getLogger("emitprint").setLevel(logging.ERROR)
    draws, tables = range(arguments.draws), arguments.tables.split(",")
    lora = scenes.lora(arguments.dataset)
    if "lora" in tables:
        print_table("Real", {"LoRa": [field(lora, draw) for draw in draws]})
    if "ablation" in tables:
        parts = {
            part or "nothing": [ablated(lora, d, part) for d in draws] for part in ("", *PARTS)
        }
        print_table("Without", parts)
    if "simulated" in tables:
        print_table("Simulated", {kind: [fleet(kind, d) for d in draws] for kind in FLEETS})


if __name__ == "__main__":
    main()
