"""`emitprint simulate`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from emitprint.cli.options import Json, Seed
from emitprint.cli.output import print_record


def simulate(
    kind: Annotated[str, Argument(metavar="KIND", help="wifi, adsb, lora or psk.")],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")],
    radios: Annotated[int | None, Option(metavar="N", help="How many. Default: 8.")] = None,
    bursts: Annotated[
        int | None, Option(metavar="N", help="For each radio and day. Default: 100.")
    ] = None,
    days: Annotated[
        int, Option(metavar="N", help="Each has its own channels, receiver and drift.")
    ] = 1,
    paper_size: Annotated[
        bool, Option("--paper-size", help="As many radios and bursts as in the papers' data set.")
    ] = False,
    snr_db: Annotated[
        float | None, Option("--snr", metavar="DB", help="Default: 15 to 30, by kind.")
    ] = None,
    sample_rate: Annotated[
        float | None, Option(metavar="HZ", help="The receiver's. Default: by kind.")
    ] = None,
    messages: Annotated[
        Literal["random", "own", "swapped"],
        Option(help="New in every burst, or each radio repeats its own or the next radio's."),
    ] = "random",
    identical: Annotated[
        bool, Option("--identical", help="Give all radios the same flaws and channel.")
    ] = False,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Write labeled SigMF from simulated radios of one model.

    `train DIR` reads them all, and `train DIR/day-0.csv` reads one day's.
    """
    from emitprint.api import simulating

    written = simulating.simulate(
        kind,
        output,
        radios=radios,
        bursts=bursts,
        days=days,
        paper_size=paper_size,
        snr_db=snr_db,
        sample_rate=sample_rate,
        messages=messages,
        identical=identical,
        seed=seed,
    )
    print_record(vars(written) | {"emitters": len(written.emitters)}, as_json)
