"""A study as it will run: the user's choices applied, every setting checked, controls added."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from emitprint.errors import InputError
from emitprint.evaluation.study.controls import CONTROLS, SHORTCUTS
from emitprint.evaluation.study.spec import Row, Study, row_name
from emitprint.methods import get_method
from emitprint.networks import NETWORKS
from emitprint.networks.settings import names_of
from emitprint.options import TrainOptions
from emitprint.training.setup import Setup


def is_neural(row: Row) -> bool:
    """Whether the row trains a method's network, and so has epochs and settings."""
    return row.method.lower() not in ("default", "spectrum", *SHORTCUTS)


def pretrains(row: Row) -> bool:
    """Whether the row's cells start from an encoder."""
    return is_neural(row) and get_method(row.method).pretrains


def options_of(row: Row, seed: int = 0, device: str = "cpu") -> TrainOptions:
    """How the row is trained. No network is rounded to int8, since only some would be."""
    return TrainOptions(
        method=row.method if is_neural(row) else row.method.lower(),
        seed=seed,
        device=device,
        network=row.network,
        epochs=row.epochs,
        finetune_epochs=row.finetune_epochs,
        settings={"int8": False, **row.settings} if is_neural(row) else row.settings,
    )


def scaled(count: int, budget: float) -> int:
    """`budget` of `count`, but not nothing."""
    return min(count, max(round(count * budget), 1))


def plan(
    study: Study,
    given: TrainOptions,
    budget: float = 1.0,
    draws: int | None = None,
    shots: Sequence[int] = (),
    methods: Sequence[str] = (),
) -> Study:
    """What the user gives outright is kept; `budget` scales the epochs and draws that are not."""
    rows = [_row_for(method, study) for method in dict.fromkeys(methods)] or study.rows
    known = {key for row in rows if is_neural(row) for key in _keys(row, given)}
    for key in sorted(given.settings.keys() - known):
        remedy = f"Use: {', '.join(sorted(known))}" if known else "Leave it out"
        raise InputError(f"--set {key}: no method here has that setting. {remedy}.")
    planned = []
    for row in rows:
        try:
            planned.append(_settled(row, study, given, budget))
        except InputError as error:
            raise InputError(f"row {row.name!r}: {error}") from error
    planned = [row for row in planned if row not in CONTROLS] + list(CONTROLS)
    names = [row.name for row in planned]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two rows are called {name!r}. Give each a `name` of its own.")
    return replace(
        study,
        rows=planned,
        shots=sorted(set(shots or study.shots)),
        snr_db=sorted(set(study.snr_db), reverse=True),
        draws=draws or scaled(study.draws, budget),
    )


def _row_for(method: str, study: Study) -> Row:
    """The study's own plain row for this method, which has the name that its paper uses."""
    plain = (row for row in study.rows if row == Row(row.name, method.lower()))
    return next(plain, Row(row_name(method), method))


def _keys(row: Row, given: TrainOptions) -> list[str]:
    method = get_method(row.method)
    network = NETWORKS.get(row.network or given.network or method.network)
    return names_of(method.Settings) + names_of(network.Settings)


def _settled(row: Row, study: Study, given: TrainOptions, budget: float) -> Row:
    if not is_neural(row):
        if row.network or (row.epochs, row.finetune_epochs) != (None, None):
            raise InputError(f"{row.method} has no network or epochs. Leave them out.")
        if row.settings and row.method.lower() != "default":
            raise InputError(f"{row.method} has no settings. Leave them out.")
        return row
    shared = {key: given.settings[key] for key in _keys(row, given) if key in given.settings}
    row = replace(row, network=row.network or given.network, settings={**shared, **row.settings})
    full: dict[str, Any] = {}
    for key in ("epochs", "finetune_epochs"):
        choices = (
            getattr(given, key),
            row.settings.get(key),
            getattr(row, key),
            getattr(study, key),
        )
        full[key] = next((choice for choice in choices if choice is not None), None)
    settings = Setup.of(options_of(replace(row, **full))).settings
    for key in full:
        outright = getattr(given, key) is not None or key in shared
        full[key] = scaled(getattr(settings, key), 1.0 if outright else budget)
    return replace(row, **full)
