"""`emitprint label-adsb`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import READING, Json, Paths, with_options
from emitprint.cli.output import batch, print_rows, say
from emitprint.errors import InputError


@with_options(READING)
def label_adsb(
    paths: Paths,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="The folder to write.")
    ] = None,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="List the frames whose address it disagrees with."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Label ADS-B frames with their address, or find spoofers.

    A model trained on DIR sees only each frame's preamble and carrier, never what it says.
    """
    from emitprint.api import adsb

    if output is None and model is None:
        raise InputError("Give -o DIR to write labeled frames, or --model MODEL to check them.")
    with batch() as on_error:
        found = adsb.label_adsb(paths, output, model=model, on_error=on_error, **options)
        total = found.frames.total()
        if model is None:
            rows = [{"address": name, "frames": count} for name, count in found.frames.items()]
            print_rows(rows, as_json)
        else:
            print_rows(map(asdict, found.disagreements), as_json)
            say(f"The model disagrees with {len(found.disagreements)} of {total} frames.")
            for address, count in Counter(each.address for each in found.disagreements).items():
                if count > found.frames[address] / 2:
                    say(f"Suspect {address}: {count} of its {found.frames[address]} frames.")
        if output is not None:
            say(f"Wrote {total} frames to {output}.")
