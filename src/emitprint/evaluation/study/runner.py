"""Working through a study's cells, alone or beside other processes.

A process claims work with a file lock, which the system releases if the process dies. So any
number of processes, started together or not, can share a folder, and none leaves a stale claim.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from emitprint.evaluation.study.cells import Cell, Worker, list_cells
from emitprint.evaluation.study.protocol import Protocol
from emitprint.training import fit

logger = logging.getLogger(__name__)

_WAIT_SECONDS = 1.0


def finish(cells: Sequence[Cell], worker: Worker) -> Iterator[Cell]:
    """Yield each cell once it is saved, by this process or by another."""
    while cells:
        waiting = []
        for cell in cells:
            if cell.is_done() or _attempt(cell, worker):
                yield cell
            else:
                waiting.append(cell)
        if len(waiting) == len(cells):
            time.sleep(_WAIT_SECONDS)
        cells = waiting


@contextmanager
def without_repeats() -> Iterator[None]:
    """Let fitting say each thing once, rather than once for each cell."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    fitting = logging.getLogger(fit.__name__)
    fitting.addFilter(is_new)
    try:
        yield
    finally:
        fitting.removeFilter(is_new)


def _attempt(cell: Cell, worker: Worker) -> bool:
    """Compute the cell, unless another process is at it or at its pre-training."""
    try:
        if cell.encoder and not cell.encoder.exists():
            with _claim(cell.encoder):
                worker.pretrain(cell.row, cell.encoder)
        with _claim(cell.file):
            if not cell.is_done():
                worker.compute(cell)
    except Timeout:
        return False
    return True


def _claim(file: Path) -> FileLock:
    locks = file.parent.parent / ".locks"
    locks.mkdir(parents=True, exist_ok=True)
    return FileLock(locks / file.stem, timeout=0)


@contextmanager
def helpers(
    prepare: Callable[[], Protocol], folder: Path, devices: Sequence[str]
) -> Iterator[None]:
    """Run a further process on each of `devices`, sharing this one's cores with them.

    They report nothing: what one of them fails to do falls to this process, error included.
    """
    if not devices:
        yield
        return
    threads = max(torch.get_num_threads() // (len(devices) + 1), 1)
    start = partial(multiprocessing.get_context("spawn").Process, target=_help, daemon=True)
    processes = [start(args=(prepare, folder, device, threads)) for device in devices]
    try:
        for process in processes:
            process.start()
        with _limited(threads):
            yield
    finally:
        for process, device in zip(processes, devices, strict=True):
            if process.exitcode:
                logger.warning("A process on %s failed, and the others took its cells.", device)
            if process.is_alive():
                process.kill()
                process.join()


def _help(prepare: Callable[[], Protocol], folder: Path, device: str, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    os.environ["OMP_NUM_THREADS"] = str(threads)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with _limited(threads):
        protocol = prepare()
        for _ in finish(list_cells(protocol, folder), Worker(protocol, device)):
            pass


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def _limited(threads: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        torch.set_num_threads(before)
