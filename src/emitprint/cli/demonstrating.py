"""`emitprint demo`."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from emitprint.cli.evaluating import print_figures
from emitprint.cli.options import Json, Seed
from emitprint.cli.output import print_record, print_rows, print_text


def demo(
    output: Annotated[
        Path, Option("-o", "--output", metavar="DIR", help="The folder for its files.")
    ] = Path("emitprint-demo"),
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Simulate radios, train, identify them, and write a report."""
    from emitprint.api import demonstrating

    result = demonstrating.demo(output, seed=seed)
    summary = result.evaluation.summary()
    if as_json:
        print_record({**summary, "model": result.model, "report": result.report}, as_json)
        return
    print_text("\nOne verdict for each radio's recording:\n")
    rows = (
        {
            "sent by": name,
            "verdict": verdict.emitter or f"turned away ({verdict.reason})",
            "closest": verdict.closest,
            "score": verdict.score,
        }
        for name, verdict in result.verdicts.items()
    )
    print_rows(rows, as_json)
    print_text("\nBurst by burst, on these simulated radios:\n")
    print_figures(summary)
    print_text(f"\nOpen the report:  {result.report}")
    command = ["emitprint", "identify", str(result.model), str(result.test), "--per", "file"]
    print_text(f"Try it yourself:  {shlex.join(command)}")
