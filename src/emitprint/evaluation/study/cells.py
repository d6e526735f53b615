"""A study's units of work, each saved under a hash of everything that decides its result."""

import hashlib
import inspect
import json
import re
import time
from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from emitprint.errors import TrainingError
from emitprint.evaluation.assessment import assess
from emitprint.evaluation.metrics import Metrics
from emitprint.evaluation.study.controls import SHORTCUTS
from emitprint.evaluation.study.plan import is_neural, options_of, pretrains
from emitprint.evaluation.study.protocol import Protocol
from emitprint.evaluation.study.spec import METRICS, Row
from emitprint.files import atomic_path
from emitprint.methods import METHODS
from emitprint.model.encoder import Encoder
from emitprint.networks import NETWORKS
from emitprint.training import checkpoint
from emitprint.training.fit import fit
from emitprint.training.neural import pretrain
from emitprint.training.setup import Setup


@dataclass(frozen=True)
class Cell:
    """One row, trained on one draw of shots, and put to every test."""

    row: Row
    shots: int
    draw: int
    file: Path
    encoder: Path | None
    """Where the pre-training lies that all cells of the row start from."""
    model: Path | None
    """Where the model is kept, for the one cell that the report shows in detail."""

    def read(self) -> dict[str, Any] | None:
        """`scores`, a table for each condition, or the `error` that stopped it; None if unsaved."""
        try:
            return json.loads(self.file.read_bytes())
        except (OSError, ValueError):
            return None

    def is_done(self) -> bool:
        """Whether nothing is left to compute."""
        saved = self.read()
        return saved is not None and ("error" in saved or not self.model or self.model.exists())


def list_cells(protocol: Protocol, folder: Path) -> list[Cell]:
    """Every cell of the study. Studies in one folder share the cells that they have in common."""
    study = protocol.study
    cells: list[Cell] = []
    shared = [version("emitprint"), protocol.seed, protocol.train_identity, study.data.unseen]
    tests = [protocol.test_identity, protocol.added_db, study.data.strangers]
    for row in study.rows:
        recipe = _recipe(row)
        own = folder / "cells" / re.sub(r"\W+", "-", recipe["method"])
        pretraining = {key: value for key, value in recipe.items() if "finetune_" not in key}
        encoder = own / f"{_hash(shared, pretraining)}.encoder" if pretrains(row) else None
        for shots in study.shots:
            for draw in range(study.draws):
                file = own / f"{_hash(shared, recipe, tests, shots, draw)}.json"
                shown = not cells and row.method not in SHORTCUTS
                model = file.with_suffix(".model") if shown else None
                cells.append(Cell(row, shots, draw, file, encoder, model))
    return cells


class Worker:
    """Computes cells on one device."""

    def __init__(self, protocol: Protocol, device: str) -> None:
        self.protocol, self.device = protocol, device
        self._shortcuts = {name: kind(protocol.seed) for name, kind in SHORTCUTS.items()}

    def pretrain(self, row: Row, file: Path) -> None:
        """Write the row's encoder, or else why there is none, so that it is tried only once."""
        if file.exists() or _failure_file(file).exists():
            return
        saves = file.with_suffix(".checkpoint")
        options = replace(options_of(row, self.protocol.seed, self.device), checkpoint=saves)
        try:
            pretrain(self.protocol.pool(row), options).save(file)
        except TrainingError as error:
            _write(_failure_file(file), str(error))
        checkpoint.discard(saves)

    def compute(self, cell: Cell) -> None:
        """Save the cell. Training that diverges or collapses is a result, not the study's end."""
        started, saves = time.monotonic(), cell.file.with_suffix(".checkpoint")
        outcome: dict[str, Any]
        try:
            results = self._results(cell, saves)
            outcome = {"scores": [{key: getattr(m, key) for key in METRICS} for m in results]}
        except TrainingError as error:
            outcome = {"error": str(error)}
        facts = {"row": _recipe(cell.row), "shots": cell.shots, "draw": cell.draw}
        _write(cell.file, {**facts, "seconds": time.monotonic() - started, **outcome})
        checkpoint.discard(saves)

    def _results(self, cell: Cell, saves: Path) -> list[Metrics]:
        protocol, row = self.protocol, cell.row
        shots, tests = protocol.shots(row, cell.shots, cell.draw), protocol.test_sets(row)
        if row.method in SHORTCUTS:
            return self._shortcuts[row.method].score(shots, tests)
        if cell.encoder and not cell.encoder.exists():
            raise TrainingError(json.loads(_failure_file(cell.encoder).read_bytes()))
        pool = protocol.pool(row)
        pool = pool.select(~np.isin(pool.digests, shots.digests))
        options = replace(options_of(row, protocol.seed + cell.draw, self.device), checkpoint=saves)
        encoder = Encoder.load(cell.encoder) if cell.encoder else None
        model = fit(shots, pool or None, options, encoder)
        if cell.model:
            model.save(cell.model)
        return [assess(model, test).metrics for test in tests]


def _recipe(row: Row) -> dict[str, Any]:
    """All that decides how a row trains, with defaults spelt out and without its name."""
    shape = {key: getattr(row, key) for key in ("pool_share", "pool_of", "window_share")}
    if not is_neural(row):
        return {**row.settings, "method": row.method.lower(), **shape}
    setup = Setup.of(options_of(row))
    names = {"method": METHODS.label(setup.method), "network": NETWORKS.label(setup.network)}
    kinds = zip((setup.method, setup.network), names.values(), strict=True)
    own_code = [_hash(Path(inspect.getfile(k)).read_bytes()) for k, name in kinds if ":" in name]
    settings = asdict(setup.settings) | asdict(setup.network_settings)
    return {**settings, **names, **shape, "own_code": own_code}


def _hash(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=repr)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def _failure_file(encoder: Path) -> Path:
    return encoder.with_suffix(".failed")


def _write(path: Path, content: Any) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text(json.dumps(content, indent=1, default=repr), encoding="utf-8")
