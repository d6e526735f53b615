"""`emitprint pretrain` and `emitprint train`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from emitprint.cli.options import LEARNING, Json, Labeled, Paths, number, with_options
from emitprint.cli.output import print_record


@with_options(LEARNING)
def pretrain(
    paths: Paths,
    output: Annotated[Path, Option("-o", "--output", metavar="ENCODER", help="The file to write.")],
    method: Annotated[
        str, Option(metavar="NAME", help="A self-supervised method, or FILE.py:CLASS.")
    ] = "caml",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn an encoder from unlabeled bursts, for `train --encoder`.

    If the run is cut short, repeat the command to resume it.
    """
    from emitprint.api import learning

    encoder = learning.pretrain(paths, output, method=method, **options)
    print_record({"file": output, **encoder.describe()}, as_json)


@with_options(LEARNING)
def train(
    labeled: Labeled,
    output: Annotated[Path, Option("-o", "--output", metavar="MODEL", help="The file to write.")],
    unlabeled: Annotated[
        list[Path] | None, Option(metavar="PATH", help="More bursts, without labels. May repeat.")
    ] = None,
    encoder: Annotated[
        Path | None, Option(metavar="FILE", help="Start from what `pretrain` wrote.")
    ] = None,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Another method than the default: caml, cssl, ae, dcgan, mae, amae, byol, simclr, "
            "sa2sei, cvnn, rssl, rdan, rrn, scratch, spectrum, or FILE.py:CLASS.",
        ),
    ] = None,
    shots: Annotated[
        int | None,
        Option(metavar="K", help="Keep K labels for each emitter, and use the rest as unlabeled."),
    ] = None,
    false_reject: Annotated[
        str, Option(metavar="RATE", help="The share of known bursts that may be turned away.")
    ] = "0.05",
    as_json: Json = False,
    **options: Any,
) -> None:
    """Learn to name the emitters in labeled recordings.

    If the run is cut short, repeat the command to resume it.
    """
    from emitprint.api import learning

    model = learning.train(
        labeled,
        output,
        unlabeled=unlabeled or None,
        encoder=encoder,
        method=method,
        shots=shots,
        false_reject=number(false_reject, "--false-reject"),
        **options,
    )
    print_record({"file": output, **model.describe()}, as_json)
