"""`wordkin tune`, and what it shares with `wordkin evaluate`: where the documents come from."""

import contextlib
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

import wordkin
from wordkin import InputError
from wordkin_app.cli import options
from wordkin_app.cli.options import Flags, configured
from wordkin_app.cli.output import say, say_table
from wordkin_app.cli.progress import shown_progress
from wordkin_app.server.settings import ServerSettings
from wordkin_trainer.applications.classifier_settings import ClassifierSettings
from wordkin_trainer.questions import QuestionColumns

Documents = Annotated[
    str | None, typer.Option(metavar="PATH", help="The file or folder that holds the answers, among other documents.")
]
ServedCollection = Annotated[
    str | None, typer.Option("--collection", metavar="NAME", help="A served collection, in place of --documents.")
]
ColumnFlags = Annotated[QuestionColumns, Flags(*QuestionColumns.model_fields, panel="Questions")]


def tune(
    examples: Annotated[str, typer.Argument(help="A table with the columns query and answer, or text and label.")],
    model: Annotated[Path, typer.Option(help="The model to tune.")],
    out: Annotated[Path, typer.Option(help="The model folder to write. The model's own gives it a new version.")],
    documents: Documents = None,
    collection: ServedCollection = None,
    url: options.ServerUrl = None,
    *,
    columns: ColumnFlags,
    labels: Annotated[ClassifierSettings, Flags("label_column", "multi_label", "label_separator", panel="Labels")],
    reading: options.TableFlags,
) -> None:
    """An answer is a document's text or a part of it, its id, or its file's name."""
    base = wordkin.load(model)
    from wordkin_trainer import examples_api

    with documents_in(documents, collection, url) as found, shown_progress() as report:
        made = examples_api.tune(base, examples_api.Inputs(examples, found, columns, reading, labels), out, report)
    rows = [
        (name, f"{scores.examples:,}", f"{scores.before:.3f}", f"{scores.after:.3f}")
        for name, scores in (("Held out", made.held_out), ("Tuned on", made.given))
        if scores
    ]
    say_table([("nDCG@10 by meaning", "Examples", "Before", "After"), *rows])
    say(f"Wrote the model, tuned on all the examples, to {out}.")
    if out.samefile(model):
        say(f"A server that has it loads this version by itself. To undo: wordkin rollback {shlex.quote(str(out))}")
    else:
        say(f"Serve it with: wordkin serve {shlex.quote(str(out))}")


@contextlib.contextmanager
def documents_in(path: str | None, collection: str | None, url: str | None) -> Iterator[Any]:
    """The path, or the served collection."""
    if collection is None:
        yield path
        return
    if path is not None:
        raise InputError("Give either --documents or --collection.")
    settings = configured(ServerSettings)
    with wordkin.connect(url or settings.url, settings.key) as server:
        yield server.collection(collection)
