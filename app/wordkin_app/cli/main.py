"""The list of commands, and the one place where errors become messages."""

import io
import logging
import os
import sys
import threading
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from wordkin import WordkinError
from wordkin_app.cli.options import with_flags
from wordkin_app.cli.output import Remarks, remark, say

_INTERRUPTED = 130

_PANELS = {
    "Train and serve": {"demo": "demo", "train": "train", "serve": "serve health"},
    "Ask": {"queries": "neighbors analogy similarity odd_one_out documents vector vocabulary plot"},
    "Build on a model": {"applications": "train_classifier train_tagger align"},
    "Collections": {"add": "add", "stores": "backup restore copy"},
    "Files": {"files": "import_ export apply"},
    "Look after a model": {"folders": "info index rollback", "evaluate": "evaluate"},
}
"""For each panel of the help, its modules with their commands' functions."""


def application(typed: str | None = None) -> typer.Typer:
    """If a command was typed, only its module is imported, since most of a quick command's time goes on imports."""
    commands = {
        function.strip("_").replace("_", "-"): (panel, module, function)
        for panel, modules in _PANELS.items()
        for module, functions in modules.items()
        for function in functions.split()
    }
    app = typer.Typer(callback=_wordkin, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name in [typed] if typed in commands else commands:
        panel, module, function = commands[name]
        app.command(name, rich_help_panel=panel)(
            with_flags(getattr(import_module(f".{module}", __package__), function))
        )
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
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
    typed = next(iter(sys.argv[1:] if arguments is None else arguments), None)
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
