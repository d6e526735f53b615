"""`emitprint export`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from emitprint.cli.options import READING, Json, ModelFile, with_options
from emitprint.cli.output import print_record


@with_options(READING)
def export(
    model: ModelFile,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE.onnx", help="The file to write.")
    ],
    paths: Annotated[
        list[Path] | None,
        Argument(
            metavar="PATH", help="Bursts to calibrate and try it on. Default: the model's own."
        ),
    ] = None,
    int8: Annotated[bool, Option("--int8", help="Round a network to 8 bits.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write a model as one file for ONNX Runtime.

    It reports the file's size, its speed, and how well it agrees with the model.
    """
    from emitprint.api import exporting

    result = exporting.export(model, output, int8=int8, calibration=paths or None, **options)
    print_record(asdict(result), as_json)
