"""`wordkin add`."""

from collections.abc import Sequence
from typing import Annotated

import typer

import wordkin
from wordkin import UnknownCollectionError
from wordkin.collections.adding.addition import Added, AddOptions, reading_input
from wordkin.collections.adding.files import stored_files
from wordkin.records.reader import Split
from wordkin_app.cli import options
from wordkin_app.cli.best_model import best_model
from wordkin_app.cli.options import configured
from wordkin_app.cli.output import remark, say
from wordkin_app.cli.progress import shown_progress
from wordkin_app.server.settings import ServerSettings

_NAMED = 20


def add(
    collection: Annotated[str, typer.Argument(help="The collection, created if need be.")],
    file: Annotated[str, typer.Argument(help="A table, a document, a text file or a folder; - for standard input.")],
    url: Annotated[
        str | None, typer.Option(envvar="WORDKIN_URL", help="The server. By default, where `wordkin serve` listens.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(help="The column of ids. By default, made from each row.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(help="A column to store with the text. Repeatable.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The served model to use. By default the collection's own, or the one that knows the text."),
    ] = None,
    split: Annotated[
        Split | None, typer.Option(help="Cut into passages, or one document a line. By default, by each file's look.")
    ] = None,
    prune: Annotated[bool, typer.Option("--prune", help="Remove the files that have left the folder.")] = False,
    moved_from: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where the folder or file was when it was last added.")
    ] = None,
    *,
    reading: options.ReadingFlags,
) -> None:
    """If the server has a key, set WORDKIN_API_KEY."""
    settings = configured(ServerSettings)
    chosen = AddOptions(reading, id_column, metadata or (), split, prune, moved_from)
    with wordkin.connect(url or settings.url, settings.key) as server, shown_progress() as report:
        try:
            stored = stored_files(existing := server.collection(collection))
        except UnknownCollectionError:
            existing, stored = None, iter(())
        with reading_input(file, chosen, stored, report) as addition:
            if existing is None:
                model = model or best_model(server, addition.sample())
            target = server.create(collection, model) if existing is None or model else existing
            before = len(target)
            added = addition.send(target, report)
        info = target.info()
    if existing is None:
        say(f"Created {collection}, with the model {info.model}.")
    _say_files(added, prune)
    say(f"Stored {added.documents:,} documents in {collection}, which now holds {info.documents:,}.")
    if 0 < (known := added.documents - (info.documents - before)) <= added.rows == added.documents and not split:
        say(f"{known:,} of these rows were there already, and are stored once.")


def _say_files(added: Added, pruned: bool) -> None:
    if added.moved:
        say("This folder has every file of the collection, so it takes the place of the one that they came from.")
    if added.in_passages:
        say(f"Cut {_files(added.in_passages)} into passages. For one document a line, give --split lines.")
    if added.by_lines:
        say(f"Took each line of {_files(added.by_lines)} as a document. For passages, give --split passages.")
    if added.unchanged:
        say(f"Unchanged: {_files(added.unchanged)}.")
    if added.gone and pruned:
        say(f"Removed, being gone from the folder: {_listed(added.gone)}.")
    elif added.gone:
        remark(f"Gone from the folder, and kept: {_listed(added.gone)}. To remove them, give --prune.", "yellow")
    if added.namesakes:
        remark(
            f"The collection has other files named {_listed(added.namesakes)}, from another folder. Both are kept. "
            "If it is this folder that has moved, give --moved-from with its old path.",
            "yellow",
        )


def _files(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names):,} files"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + (f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else "")
