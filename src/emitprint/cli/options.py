"""Arguments and options that several commands share."""

import inspect
import json
import re
from collections.abc import Callable
from decimal import Decimal
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from emitprint.errors import InputError

ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A model that `train` wrote.")]
Paths = Annotated[
    list[Path],
    Argument(metavar="PATH", help="Recordings, arrays of bursts, folders or manifests."),
]
LABELED_HELP = "A folder with a subfolder per emitter, a CSV manifest, or a file with labels."
Labeled = Annotated[Path, Argument(metavar="LABELED", help=LABELED_HELP)]
Json = Annotated[bool, Option("--json", help="Print JSON Lines instead of a table.")]
Per = Annotated[
    Literal["burst", "file"], Option(help="One verdict for each burst, or for each recording.")
]
Seed = Annotated[int, Option(min=0, metavar="N", help="The same seed gives the same result.")]


def _option(name: str, kind: Any, flag: str, metavar: str, text: str) -> inspect.Parameter:
    annotation = Annotated[kind | None, Option(flag, metavar=metavar, help=text)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


# fmt: off
READING = [
    _option("datatype", str, "--datatype", "TYPE", "Sample format, such as cu8, ci16 or cf32."),
    _option("sample_rate", str, "--sample-rate", "HZ", "Samples per second, such as 2e6 or 2M."),
    _option("center_frequency", str, "--center-frequency", "HZ", "Where the radio was tuned."),
    _option("variable", str, "--variable", "NAME", "Which array of a file that holds several."),
    _option("channel", int, "--channel", "N", "Which channel of a file that holds several."),
]
FRAMING = [
    *READING,
    _option("offset_hz", str, "--offset", "HZ", "Use the band this far from the centre."),
    _option("bandwidth_hz", str, "--bandwidth", "HZ", "Use a band this wide."),
    _option("part", str, "--part", "START:STOP", "Use only these samples of each burst."),
]
LEARNING = [
    *FRAMING,
    _option("window", int, "--window", "N", "Samples seen at once. Default: from the data."),
    _option("seed", int, "--seed", "N", "The same seed gives the same model. Default: 0."),
    _option("device", str, "--device", "NAME", "cpu, cuda or cuda:N. Default: a GPU if any."),
    _option("network", str, "--network", "NAME", "Another encoder than the method's own."),
    _option("epochs", int, "--epochs", "N", "Epochs of pre-training."),
    _option("finetune_epochs", int, "--finetune-epochs", "N", "Epochs of fine-tuning."),
    _option("settings", list[str], "--set", "KEY=VALUE", "A setting of the method. May repeat."),
]
# fmt: on

_EXPONENTS = {"%": -2, "k": 3, "K": 3, "M": 6, "G": 9}

Command = Callable[..., None]


def with_options(group: list[inspect.Parameter]) -> Callable[[Command], Command]:
    """Give a command a group of options. Those that the user sets arrive in its `**options`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            for name in (option.name for option in group):
                value = given.pop(name)
                if value is not None:
                    given[name] = _PARSERS[name](value) if name in _PARSERS else value
            command(**given)

        own = inspect.signature(command, eval_str=True).parameters.values()
        parameters = [p for p in own if p.kind is not p.VAR_KEYWORD] + group
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate


def number(text: str, option: str) -> float:
    """A number, also as other radio tools take it (250k, 2.4M, 868.1MHz) or as a percentage."""
    bare = re.sub(r"(?i)hz$", "", text.strip())
    exponent = _EXPONENTS.get(bare[-1:])
    try:
        return float(Decimal(bare[:-1]).scaleb(exponent)) if exponent else float(bare)
    except (ValueError, ArithmeticError):
        raise InputError(f"{option} is {text!r}, but must be a number.") from None


def _part(text: str) -> tuple[int, int]:
    try:
        start, stop = text.split(":")
        return int(start or 0), int(stop)
    except ValueError:
        raise InputError(f"--part is {text!r}, but must be START:STOP, such as 0:320.") from None


def _settings(pairs: list[str]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        key, equals, text = (piece.strip() for piece in pair.partition("="))
        if not key or not equals:
            raise InputError(f"--set is {pair!r}, but must be KEY=VALUE, such as batch_size=64.")
        settings[key.replace("-", "_")] = _value(text)
    return settings


def _value(text: str) -> Any:
    """A number, truth value or list where the text is one, and otherwise the text."""
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (json.loads, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "sample_rate": partial(number, option="--sample-rate"),
    "center_frequency": partial(number, option="--center-frequency"),
    "offset_hz": partial(number, option="--offset"),
    "bandwidth_hz": partial(number, option="--bandwidth"),
    "part": _part,
    "settings": _settings,
}
