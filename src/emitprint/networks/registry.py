"""Finding a method or a network by name, in its package or in a user's file."""

import importlib
import importlib.util
import pkgutil
import sys
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from emitprint.errors import InputError

T = TypeVar("T")


class Registry(Generic[T]):
    """The subclasses of `base` in `package` that set a `name`: a new file needs no other edit."""

    def __init__(self, base: type[T], package: str, option: str) -> None:
        self._base, self._package, self._option = base, package, option

    @cached_property
    def classes(self) -> dict[str, type[T]]:
        """The built-in classes by name."""
        found = {}
        for entry in pkgutil.iter_modules(importlib.import_module(self._package).__path__):
            module = importlib.import_module(f"{self._package}.{entry.name}")
            for value in vars(module).values():
                if self._is_subclass(value) and "name" in vars(value):
                    found[value.name] = value
        return dict(sorted(found.items()))

    def get(self, name: str) -> type[T]:
        """The class called `name`, or the one that `file.py:Class` points to."""
        file, _, class_name = name.rpartition(":")
        if file.endswith(".py"):
            return self._load(Path(file).expanduser(), class_name)
        if name.lower() not in self.classes:
            raise InputError(
                f"{self._option} {name}: unknown. Use one of {', '.join(self.classes)}, "
                f"or your own as {self._option} FILE.py:CLASS."
            )
        return self.classes[name.lower()]

    def label(self, kind: type[T]) -> str:
        """The name that files record. It holds no path, so that opening a file runs no code."""
        names = {value: name for name, value in self.classes.items()}
        return names.get(kind, f"custom:{kind.__name__}")

    def _is_subclass(self, value: object) -> bool:
        return isinstance(value, type) and issubclass(value, self._base)

    def _load(self, file: Path, class_name: str) -> type[T]:
        spec = importlib.util.spec_from_file_location(f"emitprint_custom_{file.stem}", file)
        if not file.is_file() or spec is None or spec.loader is None:
            raise InputError(f"{file}: no such file. Check the path given to {self._option}.")
        # Dataclasses look their module up by name to resolve annotations.
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            raise InputError(f"{file}: fails on import ({error!r}). Fix the file.") from error
        if not self._is_subclass(getattr(module, class_name, None)):
            raise InputError(
                f"{file}: has no class {class_name} that derives from "
                f"{self._package}.{self._base.__name__}. Check the name after the colon."
            )
        return getattr(module, class_name)
