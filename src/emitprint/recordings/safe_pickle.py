"""Reading a pickle of lists, dicts and NumPy arrays without running it.

The opcodes are interpreted here, so nothing is imported or called. An array's bytes stay in the
file, which lets a set of many gigabytes be read in little memory.
"""

import math
import operator
import pickletools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

from emitprint.errors import InputError
from emitprint.recordings import binary
from emitprint.recordings.array_layout import Variable
from emitprint.recordings.binary import Extent
from emitprint.recordings.numpy_files import mapped_variable

_ADMITTED = re.compile(
    r"numpy(\._?core\.(multiarray|numeric))? (_reconstruct|_frombuffer|scalar|ndarray|dtype)"
    r"|_codecs encode|(builtins|__builtin__) bytes"
)
_LITERALS = frozenset(
    "INT BININT BININT1 BININT2 LONG LONG1 FLOAT BINFLOAT NONE UNICODE SHORT_BINUNICODE "  # noqa: SIM905
    "BINUNICODE BINUNICODE8".split()
)
_BYTES_HEADERS = {"SHORT_BINBYTES": 2, "BINBYTES": 5, "BINBYTES8": 9, "BYTEARRAY8": 9}
_SMALL_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_IGNORED = ("PROTO", "FRAME", "READONLY_BUFFER", "STOP")


@dataclass(eq=False)
class Call:
    """A call that the pickle asks for, which is recorded and never made."""

    function: str
    arguments: tuple[Any, ...]
    state: Any = None


@dataclass(frozen=True)
class _Name:
    function: str


class _Bounded:
    """A file that refuses to read past its end, so that an absurd length allocates nothing."""

    def __init__(self, stream: IO[bytes], size: int) -> None:
        self.stream, self.size = stream, size
        self.tell = stream.tell

    def read(self, count: int) -> bytes:
        if count > self.size - self.tell():
            raise EOFError
        return self.stream.read(count)

    def readline(self) -> bytes:
        line = self.stream.readline(1 << 16)
        if self.tell() == self.size:
            raise EOFError
        return line


def load(path: str) -> Any:
    """The pickle's content. Its arrays are `Call`s, which `to_variable` reads."""
    machine = _Machine(path)
    try:
        with Path(path).open("rb") as stream:
            source: Any = _Bounded(stream, binary.whole_file(path).size)
            for opcode, argument, position in pickletools.genops(source):
                machine.step(opcode.name, argument, position or 0)
        return machine.stack.pop()
    except InputError:
        raise
    except EOFError as error:
        raise InputError(f"{path}: the file is truncated. Download it again.") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(path) from error


def damaged(path: str) -> InputError:
    """The message for a pickle that makes no sense."""
    return InputError(f"{path}: is damaged, or is not a pickle of NumPy arrays. Download it again.")


class _Machine:
    """Pickle's stack machine, for data alone."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def step(self, name: str, argument: Any, position: int) -> None:
        stack = self.stack
        if name in ("BINPUT", "LONG_BINPUT", "PUT", "MEMOIZE"):
            self.memo[len(self.memo) if argument is None else argument] = stack[-1]
        elif name == "MARK":
            self.marks.append(len(stack))
        elif name in ("APPEND", "APPENDS"):
            items = self._take(1 if name == "APPEND" else None)
            stack[-1].extend(items)
        elif name in ("SETITEM", "SETITEMS"):
            items = self._take(2 if name == "SETITEM" else None)
            pairs = zip(items[::2], items[1::2], strict=True)
            stack[-1].update((key, value) for key, value in pairs if isinstance(key, str))
        elif name == "BUILD":
            state = stack.pop()
            stack[-1].state = state
        elif name not in _IGNORED:
            stack.append(self._value(name, argument, position))

    def _value(self, name: str, argument: Any, position: int) -> Any:
        if name in _LITERALS:
            return argument
        if name in _BYTES_HEADERS:
            return Extent(self.path, position + _BYTES_HEADERS[name], len(argument))
        if name in ("BINGET", "LONG_BINGET", "GET"):
            return self.memo[argument]
        if name in _SMALL_TUPLES or name == "TUPLE":
            return tuple(self._take(_SMALL_TUPLES.get(name)))
        if name in ("NEWTRUE", "NEWFALSE"):
            return name == "NEWTRUE"
        if name in ("EMPTY_LIST", "EMPTY_DICT"):
            return [] if name == "EMPTY_LIST" else {}
        if name == "REDUCE":
            target, arguments = self._take(2)
            return Call(target.function, arguments)
        if name in ("GLOBAL", "STACK_GLOBAL"):
            name = argument or " ".join(self._take(2))
            if _ADMITTED.fullmatch(name):
                return _Name(name.split()[1])
        raise InputError(
            f"{self.path}: asks for {name[:80]!r}. Only lists, dicts and NumPy arrays are read "
            "from a pickle, as anything else could run code. Save the bursts as .npz."
        )

    def _take(self, count: int | None) -> list[Any]:
        """The top of the stack: `count` items, or those since the last mark."""
        start = self.marks.pop() if count is None else len(self.stack) - count
        if start < 0:
            raise IndexError(start)
        items = self.stack[start:]
        del self.stack[start:]
        return items


def to_variable(path: str, call: Any) -> Variable:
    """The NumPy array or scalar that a `Call` stands for."""
    try:
        if call.function == "_reconstruct":
            _, shape, stored, fortran, data = call.state
        elif call.function == "_frombuffer":
            data, stored, shape, order = call.arguments[:4]
            fortran = ["C", "F"].index(order)
        else:
            (stored, data), shape, fortran = call.arguments, (), False
        code, shape = stored.state[1] + stored.arguments[0], tuple(map(operator.index, shape))
        if not re.fullmatch(r"[<>|=][fiucUS][0-9]{1,3}", code) or min(shape, default=0) < 0:
            raise ValueError(code)
        dtype = np.dtype(code)
        if isinstance(data, Call):  # protocol 2 keeps bytes as text
            content = data.arguments[0].encode("latin-1") if data.arguments else b""
            array = np.frombuffer(content, dtype).reshape(shape, order="F" if fortran else "C")
            return Variable.of(array)
        if data.size != math.prod(shape) * dtype.itemsize:
            raise ValueError(shape)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged(path) from error
    return mapped_variable(path, shape, dtype, bool(fortran), lambda: data)
