"""`emitprint enroll`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emitprint.cli.options import LABELED_HELP, READING, Json, ModelFile, with_options
from emitprint.cli.output import print_record


@with_options(READING)
def enroll(
    model: ModelFile,
    labeled: Annotated[list[Path] | None, Argument(metavar="LABELED", help=LABELED_HELP)] = None,
    name: Annotated[
        str | None,
        Option(
            "--name", metavar="NAME", help="Enroll every burst as this emitter, labeled or not."
        ),
    ] = None,
    forget: Annotated[
        list[str] | None, Option(metavar="NAME", help="Drop this emitter. May repeat.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="MODEL2", help="Write a new file, and leave MODEL alone."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Add, extend or forget emitters, without training again."""
    from emitprint.api import enrolling

    changed = enrolling.enroll(
        model, labeled or None, name=name, forget=forget or (), output=output, **options
    )
    print_record({"file": output or model, **changed.describe()}, as_json)
