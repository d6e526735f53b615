"""`emitprint inspect`."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emitprint.cli.options import FRAMING, Json, with_options
from emitprint.cli.output import Row, batch, print_record, print_rows, say

_COLUMNS = [
    *("file", "datatype", "samples", "sample_rate", "center_frequency", "duration_s"),
    *("bursts", "snr_db", "clipping", "dc_db", "gaps", "labels"),
]


@with_options(FRAMING)
def inspect(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH", help="Recordings, arrays of bursts, folders, manifests or models."
        ),
    ],
    plot: Annotated[
        Path | None,
        Option(metavar="FILE.png", help="Also draw the spectrogram, with the bursts marked."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Show what is in these files, and whether it is usable.

    A bad file is reported, the others are still shown, and the exit status is then 2.
    """
    from emitprint.api.inspecting import iter_descriptions

    with batch() as on_error:
        rows = iter_descriptions(paths, plot, on_error, options)
        for are_recordings, group in groupby(rows, lambda row: "head" in row):
            if are_recordings:
                print_rows(_with_notes_said(group), as_json, _COLUMNS)
            else:
                for row in group:
                    print_record(row, as_json)


def _with_notes_said(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        for note in row["notes"]:
            say(f"warning: {row['file']}: {note}")
        yield row
