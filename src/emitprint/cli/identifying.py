"""`emitprint identify`."""

import sys
from collections import deque
from contextlib import closing, suppress
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emitprint.cli.options import READING, Json, ModelFile, Per, with_options
from emitprint.cli.output import batch, print_rows

_PIPE_BYTES = 1 << 20
_COLUMNS = ["file", "start", "length", "emitter", "closest", "score", "snr_db", "reason"]


@with_options(READING)
def identify(
    model: ModelFile,
    paths: Annotated[
        list[str],
        Argument(
            metavar="PATH",
            help="Recordings, arrays of bursts, folders or manifests, or - for a live stream.",
        ),
    ],
    per: Per = "burst",
    csv: Annotated[
        Path | None, Option(metavar="FILE.csv", help="Also write the verdicts as a spreadsheet.")
    ] = None,
    annotations: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also write them as SigMF annotations of each recording."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Name the emitter of each burst, or turn it away as a stranger.

    A bad file is reported, the others are still judged, and the exit status is then 2.
    """
    from emitprint.api.identifying import iter_verdicts
    from emitprint.model.verdict import Verdict

    live = paths == ["-"]
    if live:
        _widen_pipe()
    keys = [field.name for field in fields(Verdict)]
    with batch() as on_error:
        verdicts = iter_verdicts(
            model, paths, per=per, csv=csv, annotations=annotations, on_error=on_error, **options
        )
        with closing(verdicts):
            rows = ({key: getattr(verdict, key) for key in keys} for verdict in verdicts)
            try:
                print_rows(rows, as_json, _COLUMNS, live=live)
            except BrokenPipeError:
                if live or not (csv or annotations):
                    raise
                deque(verdicts, maxlen=0)  # `| head` has seen enough, but the files are still due.
                raise


def _widen_pipe() -> None:
    """Linux's 64 KB is under a millisecond at 20 MS/s: too little to read at speed or to pause."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # not a pipe, or the system allows no more
            fcntl.fcntl(0, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
