"""`emitprint distil`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import READING, Json, ModelFile, Paths, Seed, with_options
from emitprint.cli.output import print_record


@with_options(READING)
def distil(
    model: ModelFile,
    paths: Paths,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL2", help="The model to write.")],
    epochs: Annotated[
        int | None, Option(metavar="N", help="Default: enough for about 1,500 steps.")
    ] = None,
    device: Annotated[str, Option(metavar="NAME", help="auto, cpu, cuda or cuda:N.")] = "auto",
    seed: Seed = 0,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Teach a small network a model's verdicts, for edge devices."""
    from emitprint.api import distilling

    student, agreement, compared = distilling.distil(
        model, paths, output, seed=seed, device=device, epochs=epochs, **options
    )
    record = {"file": output, "agreement": agreement, "compared_bursts": compared}
    print_record({**record, **student.describe()}, as_json)
