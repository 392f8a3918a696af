"""The list of commands, and the one place where errors become messages."""

import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from wordkin import WordkinError
from wordkin_app.cli import add, applications, demo, evaluate, files, folders, queries, serve, stores, train
from wordkin_app.cli.options import with_flags
from wordkin_app.cli.output import Remarks, remark, say

_INTERRUPTED = 130

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_PANELS: dict[str, list[Callable[..., None]]] = {
    "Train and serve": [demo.demo, train.train, serve.serve, serve.health],
    "Ask": [
        queries.neighbors,
        queries.analogy,
        queries.similarity,
        queries.odd_one_out,
        queries.documents,
        queries.vector,
        queries.vocabulary,
        queries.plot,
    ],
    "Build on a model": [applications.train_classifier, applications.train_tagger, applications.align],
    "Collections": [add.add, stores.backup, stores.restore, stores.copy],
    "Files": [files.import_, files.export, files.apply],
    "Look after a model": [folders.info, evaluate.evaluate, folders.index, folders.rollback],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(command.__name__.strip("_").replace("_", "-"), rich_help_panel=panel)(with_flags(command))


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"wordkin {version('wordkin')}")
        raise typer.Exit


@app.callback()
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
    try:
        app(arguments, prog_name="wordkin")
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
        training = "train" in (arguments or sys.argv[1:])[:1]
        advice = "a smaller vocabulary or fewer dimensions" if training else "a smaller input or a machine with more"
        _fail(f"Out of memory. Use {advice}.")


def _fail(message: str) -> NoReturn:
    remark(f"Error: {message}", "red")
    sys.exit(1)
