"""`emitprint embed`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import READING, Json, ModelFile, Paths, with_options
from emitprint.cli.output import batch, print_record


@with_options(READING)
def embed(
    model: ModelFile,
    paths: Paths,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE.npz", help="The file to write.")
    ],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write each burst's fingerprint, for your own analysis.

    The file holds the arrays embeddings, file, start, length and emitter, with a row per burst.
    """
    from emitprint.api import embedding

    with batch() as on_error:
        fingerprints = embedding.embed(model, paths, output, on_error=on_error, **options)
        bursts, dimensions = fingerprints.embeddings.shape
        print_record({"file": output, "bursts": bursts, "dimensions": dimensions}, as_json)
