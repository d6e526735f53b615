"""The command line: which commands there are, and how a run ends."""

import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from emitprint import progress
from emitprint.cli import output
from emitprint.errors import EmitprintError, InputError

COMMANDS = {
    "demo": "demonstrating",
    "simulate": "simulating",
    "inspect": "inspecting",
    "pretrain": "learning",
    "train": "learning",
    "identify": "identifying",
    "evaluate": "evaluating",
    "embed": "embedding",
    "enroll": "enrolling",
    "adapt": "adapting",
    "discover": "discovering",
    "label-adsb": "adsb",
    "export": "exporting",
    "distil": "distilling",
    "study": "studying",
}
"""Each command and its module here, in the order of the help. The function has the same name."""


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status. Without `arguments`, we are the program."""
    if arguments is None:
        arguments = sys.argv[1:]
        _set_up_process(arguments)
    arguments = list(arguments)
    try:
        with _messages_on_stderr():
            try:
                _application(arguments)(arguments or ["--help"], prog_name="emitprint")
            finally:
                sys.stdout.flush()
    except SystemExit as stop:
        if not isinstance(stop.__context__, BrokenPipeError):
            return int(stop.code or 0)
        _drop_stdout()
    except BrokenPipeError:
        _drop_stdout()
    except KeyboardInterrupt:
        return 130
    except EmitprintError as error:
        output.say(f"error: {error}")
        return output.BAD_INPUT if isinstance(error, InputError) else 1
    except OSError as error:  # such as a full disk behind `> verdicts.jsonl`
        output.say(f"error: {error}")
        if error.filename is None:
            _drop_stdout()
        return 1
    return 0


def _set_up_process(arguments: Sequence[str]) -> None:
    """The process-wide settings, which the library leaves alone."""
    # A service manager's stop then ends a run as tidily as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    if arguments and arguments[0] in COMMANDS:
        from emitprint.allocator import keep_freed_memory

        keep_freed_memory()


def _application(arguments: list[str]) -> typer.Typer:
    # Plain help: it loads in a fraction of the time of Rich's.
    application = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback()(_emitprint)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        application.command(name)(getattr(module, name.replace("-", "_")))
    return application


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("emitprint", version("emitprint"))
        raise typer.Exit


def _emitprint(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Tell which physical radio sent a signal. Start with `emitprint demo`."""


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if progress.is_first_process():
            prefix = "warning: " if record.levelno >= logging.WARNING else ""
            output.say(prefix + record.getMessage())


@contextmanager
def _messages_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("emitprint"), _Messages()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate


def _drop_stdout() -> None:
    """Nothing more can be written (`| head`), so keep Python's last flush from complaining."""
    with suppress(io.UnsupportedOperation), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), sys.stdout.fileno())
