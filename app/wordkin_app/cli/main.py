"""The commands, running one, and the one place where errors become messages.

Each has its function, as `module:name`, and the first line of its help. A function's docstring adds to that line.
So listing the commands imports none of them, and running one imports no other.
"""

import inspect
import io
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from pkgutil import resolve_name
from typing import Annotated, NamedTuple, NoReturn

import typer

from wordkin import WordkinError
from wordkin_app.cli.output import Remarks, remark, say

_INTERRUPTED = 130

_PANELS = {
    "Train and serve": {
        "serve:demo": "Train on the State of the Union addresses, once, and serve the model.",
        "train:train": "Train word vectors on your text, and write a model folder.",
        "applications:train_translator": "Learn to translate sentences, from pairs of them.",
        "serve:serve": "Answer queries over HTTP.",
        "serve:health": "Succeed if the server answers. For a container's health check.",
    },
    "Ask": {
        "queries:neighbors": "List the words nearest to one word or several.",
        "queries:analogy": "A is to B as C is to what?",
        "queries:similarity": "Say how alike two words are.",
        "queries:odd_one_out": "Name the word that does not belong.",
        "queries:documents": "Rank texts by their likeness to a query.",
        "queries:vector": "Print a word's vector.",
        "queries:vocabulary": "List the most frequent words that begin with a prefix.",
        "queries:translate": "Translate texts with a translator.",
        "files:plot": "Draw the explorer's map, or some words of your choice.",
    },
    "Build on a model": {
        "evaluate:tune": "Move the vectors for texts towards your questions and answers, or your labels.",
        "applications:train_classifier": "Learn to label texts: sentiment, spam, topics.",
        "applications:train_tagger": "Learn to find named entities in texts.",
        "applications:align": "Map one language's vectors into another's, to translate words and search across them.",
    },
    "Collections": {
        "collections:add": "Send what is new in a file or folder to a running server.",
        "collections:search": "Search a collection of a running server.",
        "stores:backup": "Write a collection store to one file, safely even while it is served.",
        "stores:restore": "Check a backup, and put it in a store's place. Stop the server first.",
        "stores:copy": "Copy collections, with their vectors, from one store to another.",
    },
    "Files": {
        "train:download": "Fetch a teacher from Hugging Face, so that training needs no network.",
        "files:import_": "Make a model folder from another tool's vectors.",
        "files:export": "Write a model's vectors for another tool.",
        "files:apply": "Write an embedding, a label, the names or a translation for every row of a file.",
    },
    "Look after a model": {
        "folders:info": "Describe a model.",
        "folders:index": "Rebuild a model's search index.",
        "folders:rollback": "Go back to the model's previous version. Doing it again undoes it.",
        "evaluate:evaluate": "Score a model's search on your questions, or its words on analogies and similarity.",
    },
}


class Command(NamedTuple):
    function: str
    summary: str
    panel: str

    def load(self) -> Callable[..., None]:
        from wordkin_app.cli.options import with_flags

        return with_flags(resolve_name(f"{__package__}.{self.function}"))


COMMANDS = {
    function.partition(":")[2].strip("_").replace("_", "-"): Command(function, summary, panel)
    for panel, commands in _PANELS.items()
    for function, summary in commands.items()
}


def application(typed: str = "") -> typer.Typer:
    """Build the command line. Only the `typed` command can be run; the others are there to be listed or suggested."""
    app = typer.Typer(callback=_wordkin, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    for name, command in COMMANDS.items():
        function = command.load() if name == typed else lambda: None
        help = f"{command.summary}\n\n{inspect.getdoc(function) or ''}"
        app.command(name, help=help, rich_help_panel=command.panel)(function)
    return app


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
        if typed == "train":
            _fail("Out of memory. Use a smaller vocabulary or fewer dimensions.")
        _fail("Out of memory. Use a smaller input or a machine with more.")


def _fail(message: str) -> NoReturn:
    remark(f"Error: {message}", "red")
    sys.exit(1)


def typed_in(arguments: Iterable[str]) -> str:
    """The word that stands where a command's name belongs, if any. No option before it takes a value."""
    return next((argument for argument in arguments if not argument.startswith("-")), "")
