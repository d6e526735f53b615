"""`emitprint adapt`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import READING, Json, ModelFile, Paths, Seed, with_options
from emitprint.cli.output import print_record


@with_options(READING)
def adapt(
    model: ModelFile,
    paths: Paths,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL2", help="The model to write.")],
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Follow a new day, place or receiver, without labels."""
    from emitprint.api import adapting

    adapted, found, unassigned = adapting.adapt(model, paths, output, seed=seed, **options)
    record = {
        "file": output,
        "changed": bool(found),
        "found": found,
        "not_found": [name for name in adapted.emitters if name not in found],
        "unassigned_bursts": unassigned,
    }
    print_record(record, as_json)
