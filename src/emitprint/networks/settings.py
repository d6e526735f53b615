"""Settings of methods and networks: dataclasses, filled from `--set key=value` or TOML."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    TypeVar,
    get_args,
    get_origin,
    get_type_hints,
)

from emitprint.errors import InputError

T = TypeVar("T")


class Rule(NamedTuple):
    """The values that a numeric setting may take, in words and as a test."""

    words: str
    allows: Callable[[float], bool]


Count = Annotated[int, Rule("a whole number, 0 or more", lambda value: value >= 0)]
Size = Annotated[int, Rule("a whole number from 2 to 65,536", lambda value: 2 <= value <= 65536)]
Positive = Annotated[float, Rule("a number above 0", lambda value: value > 0)]
Weight = Annotated[float, Rule("a number, 0 or more", lambda value: value >= 0)]
Fraction = Annotated[float, Rule("a number between 0 and 1", lambda value: 0 < value < 1)]
Rate = Annotated[float, Rule("a number from 0 to below 1", lambda value: 0 <= value < 1)]

_KINDS = {int: "a whole number", float: "a number", str: "text"}


def names_of(kind: Any) -> list[str]:
    """The keys of a settings class."""
    return [field.name for field in dataclasses.fields(kind)]


def fill(kind: type[T], values: Mapping[str, Any]) -> T:
    """Build `kind` from those of `values` that it has, which may be text or typed."""
    hints = get_type_hints(kind, include_extras=True)
    keys = [key for key in names_of(kind) if key in values]
    return kind(**{key: _convert(key, values[key], hints[key]) for key in keys})


def refuse_unknown(values: Mapping[str, Any], owner: str, *kinds: Any) -> None:
    """Raise for a key that none of `kinds` has: a mistyped key must not pass in silence."""
    known = sorted({key for kind in kinds for key in names_of(kind)})
    for key in values:
        if key not in known:
            raise InputError(f"--set {key}: {owner} has no such setting. Use: {', '.join(known)}.")


def _convert(key: str, value: Any, hint: Any) -> Any:
    text = str(value).strip()
    if hint is bool or get_origin(hint) is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(hint) or (True, False)}
        if text.lower() in choices:
            return choices[text.lower()]
        raise InputError(f"--set {key}={value}: must be one of {', '.join(choices)}.")
    kind, rule = get_args(hint)[:2] if get_origin(hint) is Annotated else (hint, None)
    if kind not in _KINDS:
        return value
    try:
        converted = kind(text)
        if kind is str or (math.isfinite(converted) and (rule is None or rule.allows(converted))):
            return converted
    except (ValueError, OverflowError):
        pass
    raise InputError(f"--set {key}={value}: must be {rule.words if rule else _KINDS[kind]}.")
