"""`emitprint discover`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import FRAMING, Json, Paths, Seed, with_options
from emitprint.cli.output import print_rows, say


@with_options(FRAMING)
def discover(
    paths: Paths,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Group only this model's strangers.")
    ] = None,
    manifest: Annotated[
        Path | None,
        Option(
            "-o",
            "--manifest",
            metavar="FILE.csv",
            help="List each group's most typical bursts, to name and pass to `train`.",
        ),
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE.png", help="Draw the map of the bursts.")
    ] = None,
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Group unlabeled bursts by emitter, however many there are."""
    from emitprint.api import discovering

    found = discovering.discover(
        paths, model=model, manifest=manifest, plot=plot, seed=seed, **options
    )
    columns = ["file", "start", "length", "cluster", "typical", *(["emitter"] if model else [])]
    print_rows(map(asdict, found), as_json, columns)
    clusters = [sighting.cluster for sighting in found if sighting.cluster]
    say(f"Groups found: {max(clusters, default=0)}, with {len(clusters)} of {len(found)} bursts.")
