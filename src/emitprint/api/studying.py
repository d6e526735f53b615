"""`study`: many methods compared on the same splits, with tables, plots and a report."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Unpack

from emitprint.api.inputs import Sources, find_recordings, name_of, only_labeled, tracked
from emitprint.api.keywords import LearnKeywords, check_keywords, framing, train_options
from emitprint.api.outputs import PathLike, check_folder, check_output
from emitprint.bursts import BurstSet, Framing, collect
from emitprint.errors import InputError
from emitprint.evaluation.study import sources
from emitprint.evaluation.study.cells import Worker, list_cells
from emitprint.evaluation.study.costs import Costs
from emitprint.evaluation.study.plan import is_neural, plan
from emitprint.evaluation.study.protocol import Protocol
from emitprint.evaluation.study.report import OUTPUTS, write_results
from emitprint.evaluation.study.results import StudyResult, gather
from emitprint.evaluation.study.runner import finish, helpers, without_repeats
from emitprint.evaluation.study.spec import MAX_DRAWS, Data, Study, load_study, study_file
from emitprint.progress import duration, track
from emitprint.training.devices import start_fabric

MAX_JOBS = 64

_log = logging.getLogger(__name__)


def study(
    name: PathLike,
    labeled: Sources | None = None,
    *,
    output: PathLike,
    tests: Mapping[str, Sources] | Sequence[PathLike] = (),
    unlabeled: Sources | None = None,
    budget: float = 1.0,
    draws: int | None = None,
    shots: Sequence[int] = (),
    methods: Sequence[str] = (),
    jobs: int | None = None,
    dry_run: bool = False,
    **keywords: Unpack[LearnKeywords],
) -> StudyResult:
    """Run the shipped study called `name`, or the one in that TOML file, into the folder `output`.

    Without `labeled` the data is simulated. Without `tests` (paths, or sources by name) the test
    bursts are split off `labeled`; any `unlabeled` ones join the pool. `budget` scales the study's
    epochs and draws, while `draws`, `shots` and `methods` replace its own. Repeating a call
    computes only the cells that are not yet saved.

    `jobs` processes take turns on `device`, which may list several, as in "cuda:0,cuda:1". A script
    that starts more than one needs the usual `if __name__ == "__main__":` guard.
    """
    check_keywords(keywords, LearnKeywords)
    _check_numbers(budget, draws, shots, jobs)
    file, folder, options = study_file(name), Path(output), train_options(keywords)
    named_tests = _named(tests)
    if labeled is None and (named_tests or unlabeled is not None):
        option = "--test" if named_tests else "--unlabeled"
        raise InputError(f"{option} needs LABELED, the bursts to train on. Give both, or neither.")
    _check_output(folder, [file, labeled, unlabeled, *named_tests.values()])
    devices = _devices(options.device, jobs)
    loaded = load_study(file)
    try:
        planned = plan(loaded, options, budget, draws, shots, methods)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    if labeled is None:
        _log.warning("No LABELED is given, so the data is simulated (%s).", planned.data.simulate)
    prepare = partial(_prepare, planned, labeled, named_tests, unlabeled, budget, keywords)
    protocol = prepare()
    cells, costs = list_cells(protocol, folder), Costs(protocol, devices[0])
    missing = [cell for cell in cells if not cell.is_done()]
    seconds = dict(zip(map(id, missing), costs.seconds(missing), strict=True))
    # Processes on one device share it, so only further devices shorten the estimate.
    result = StudyResult(protocol, sum(seconds.values()) / len(set(devices)), budget=budget)
    _log.info(
        "%s: %d of %d cells are to do, which will take about %s.",
        *(planned.title, len(missing), len(cells), duration(result.estimated_seconds)),
    )
    if dry_run:
        return result
    rows = [row for row in planned.rows if planned.costs and is_neural(row)]
    result = replace(result, costs={row.name: costs.of(row) for row in rows})
    with helpers(prepare, folder, devices[1 : len(missing)]), without_repeats():
        work = finish(missing, Worker(protocol, devices[0]))
        for _ in track(work, "Study", sum(seconds.values()), weight=lambda cell: seconds[id(cell)]):
            pass
    scores, failures = gather(protocol, cells)
    result = replace(result, scores=scores, failures=failures)
    write_results(result, cells, folder, file.stem)
    return result


def _prepare(
    planned: Study,
    labeled: Sources | None,
    tests: Mapping[str, Sources],
    unlabeled: Sources | None,
    budget: float,
    keywords: Mapping[str, Any],
) -> Protocol:
    """Read and split the data. Each process of a study does so, and gets the same."""
    seed, cutting = train_options(keywords).seed, framing(keywords)
    if labeled is None:
        return Protocol(planned, sources.simulated(planned, cutting, budget, seed), {}, seed, None)
    bursts = _read(labeled, planned.data, cutting, keywords)
    anywhere = replace(planned.data, where={})
    read = partial(_read, data=anywhere, cutting=bursts.framing, keywords=keywords)
    sets = {name: read(test) for name, test in tests.items()}
    pool = None if unlabeled is None else read(unlabeled, labeled=False)
    return Protocol(planned, bursts, sets, seed, name_of(labeled), pool)


def _read(
    source: Sources, data: Data, cutting: Framing, keywords: Mapping[str, Any], labeled: bool = True
) -> BurstSet:
    found = find_recordings(source, keywords, labeled=labeled)
    found = list(sources.cut(sources.wanted(found, data, name_of(source)), data))
    bursts = collect(chain.from_iterable(tracked(found, "Reading")), cutting)
    return only_labeled(bursts, source) if labeled else bursts


def _named(tests: Mapping[str, Sources] | Sequence[PathLike]) -> Mapping[str, Sources]:
    """Each test set under its file's name, or under its path where two have the same."""
    if isinstance(tests, Mapping):
        return tests
    paths = [Path(path) for path in ([tests] if isinstance(tests, str | os.PathLike) else tests)]
    stems = [path.resolve().stem for path in paths]
    return dict(
        zip(stems if len(set(stems)) == len(stems) else map(str, paths), paths, strict=True)
    )


def _devices(device: str, jobs: int | None) -> list[str]:
    """The device of each process."""
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise InputError(
            "A study does not run under torchrun. Use --jobs, or --device with a list."
        )
    names = [name.strip() for name in device.split(",")]
    for name in names:
        start_fabric(name, "auto")
    return [names[job % len(names)] for job in range(jobs or len(names))]


def _check_numbers(
    budget: float, draws: int | None, shots: Sequence[int], jobs: int | None
) -> None:
    if not 0 < budget <= 1:
        raise InputError(f"--budget is {budget}, but must be above 0 and at most 1, such as 0.1.")
    for option, value, most in (("--draws", draws, MAX_DRAWS), ("--jobs", jobs, MAX_JOBS)):
        if value is not None and not 1 <= value <= most:
            raise InputError(f"{option} is {value}, but must be from 1 to {most}.")
    if shots and min(shots) < 1:
        raise InputError(f"--shots is {min(shots)}, but must be at least 1.")


def _check_output(folder: Path, inputs: list[Any]) -> None:
    check_folder(folder)
    for name in OUTPUTS:
        check_output(folder / name, inputs)
    for source in chain.from_iterable(s if isinstance(s, list) else [s] for s in inputs):
        is_path = isinstance(source, str | os.PathLike)
        if is_path and folder.resolve().is_relative_to(Path(source).resolve()):
            raise InputError(
                f"{folder}: lies inside the input {source}, where results would be read as "
                "recordings. Choose another folder."
            )
