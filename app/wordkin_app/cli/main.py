"""Running a command, and the one place where errors become messages."""

import inspect
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Annotated, NoReturn

import typer

from wordkin import WordkinError
from wordkin_app.cli.commands import COMMANDS, typed_in
from wordkin_app.cli.output import Remarks, remark, say

_INTERRUPTED = 130


def application(typed: str = "") -> typer.Typer:
    """Only the command that was `typed` can be run. The others are there to be listed, or suggested for a slip."""
    app = typer.Typer(callback=_wordkin, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name, command in COMMANDS.items():
        function = _runnable(command.load()) if name == typed else lambda: None
        help = f"{command.summary}\n\n{inspect.getdoc(function) or ''}"
        app.command(name, help=help, rich_help_panel=command.panel)(function)
    return app


def _runnable(function: Callable[..., None]) -> Callable[..., None]:
    from wordkin_app.cli.options import with_flags

    return with_flags(function)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"wordkin {version('wordkin')}")
        raise typer.Exit


def _wordkin(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    """Train word vectors on your own text, and serve them. Start with `wordkin demo`."""


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A console that cannot show some word must not stop the command.
        sys.stdout.reconfigure(errors="backslashreplace")
    for package in ("wordkin", "wordkin_trainer"):
        logger = logging.getLogger(package)
        logger.handlers = [Remarks()]
        logger.setLevel(logging.INFO)
    typed = typed_in(sys.argv[1:] if arguments is None else arguments)
    try:
        application(typed)(arguments, prog_name="wordkin")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED and threading.active_count() > 1:
            # Everything is tidied by now. Python would still wait for a thread that is compiling a kernel.
            sys.stdout.flush()
            os._exit(_INTERRUPTED)
        raise
    except WordkinError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        advice = (
            "a smaller vocabulary or fewer dimensions" if typed == "train" else "a smaller input or a machine with more"
        )
        _fail(f"Out of memory. Use {advice}.")


def _fail(message: str) -> NoReturn:
    remark(f"Error: {message}", "red")
    sys.exit(1)
