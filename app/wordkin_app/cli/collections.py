"""Looking after collections: `add`, `backup` and `copy`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from wordkin import InputError, WordkinError, open_store
from wordkin.collections.loading import read_documents
from wordkin.collections.sqlite.backup import back_up
from wordkin.collections.store import is_url, place_beside
from wordkin.progress import Progress
from wordkin.records.options import ReadingOptions
from wordkin_app.cli import options
from wordkin_app.cli.options import configured
from wordkin_app.cli.output import remark, say
from wordkin_app.cli.progress import shown_progress
from wordkin_app.server.settings import ServerSettings


def add(
    collection: Annotated[str, typer.Argument(help="It is created if need be.")],
    file: Annotated[
        str, typer.Argument(help="A table, text with one document a line, or a folder; - for standard input.")
    ],
    url: Annotated[
        str | None, typer.Option(envvar="WORDKIN_URL", help="The server. By default, where `wordkin serve` listens.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(help="By default, ids are hashes of the content.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(help="A column to store with the text. Repeatable.")] = None,
    model: Annotated[
        str | None, typer.Option(help="The served model to use. By default the collection's own, or else the first.")
    ] = None,
    text_column: options.TextColumn = None,
    header: options.Header = None,
    sheet: options.Sheet = None,
    encoding: options.Encoding = None,
    paragraphs: options.Paragraphs = None,
) -> None:
    """Send a file's documents to a running server. If it has a key, set WORDKIN_API_KEY."""
    from wordkin_app.cli.remote import RemoteCollection, batches, connect

    reading, settings = configured(ReadingOptions, locals()), configured(ServerSettings, {})
    with connect(url or settings.url, settings.key) as client:
        remote, sent = RemoteCollection(client, collection), 0
        remote.require_server()
        with (
            read_documents(file, reading=reading, id_column=id_column, metadata=metadata or ()) as documents,
            shown_progress() as report,
        ):
            remote.create(model)
            report(Progress("Adding", 0, len(documents), unit="documents"))
            for batch in batches(documents):
                try:
                    remote.upsert(batch)
                except WordkinError as error:
                    raise WordkinError(
                        f"{error} {sent:,} documents are stored; adding them again is harmless."
                    ) from None
                sent += len(batch)
                report(Progress("Adding", sent, len(documents), unit="documents"))
        say(f"Stored {sent:,} documents in {collection}, which now holds {remote.size():,}.")
    if documents.repeats:
        advice = "" if id_column else " To keep each, give an --id-column."
        remark(f"{documents.repeats:,} rows repeat earlier ones, and are stored once.{advice}", "yellow")
    if documents.without_text:
        remark(f"{documents.without_text:,} of them have an id but no text, so no search will find them.", "yellow")
    if documents.blanks:
        remark(f"{documents.blanks:,} rows have no text, and were left out.", "yellow")


def backup(
    store: Annotated[
        str, typer.Argument(envvar="WORDKIN_STORE", help="The store, or the model folder that it lies beside.")
    ],
    out: Annotated[Path, typer.Option(help="A new file.")],
) -> None:
    """Copy a collection store, safely even while it is served."""
    if is_url(store):
        raise InputError("That store is a database. Back it up with pg_dump, or into a file with `wordkin copy`.")
    back_up(_place(store), out)
    say(f"Wrote {out}. To restore it: wordkin serve MODEL --store {shlex.quote(str(out))}")


def copy(
    source: Annotated[str, typer.Argument(help="A store's file or postgresql:// URL, or the model folder beside it.")],
    target: Annotated[str, typer.Argument(help="The same. It is created if need be.")],
    collection: Annotated[list[str] | None, typer.Option(help="By default, all. Repeatable.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite collections that the target has.")] = False,
) -> None:
    """Copy collections, with their vectors, from one store to another. Both may be in use meanwhile."""
    with open_store(_place(source)) as old, open_store(_place(target)) as new:
        if not (names := collection or [info.name for info in old.collections()]):
            raise InputError(
                f"There are no collections in {old.place}. `wordkin serve` prints their place as it starts."
            )
        for name in names:
            with shown_progress() as report:
                count = old.copy_to(new, name, replace=replace, report=report)
            say(f"Copied {name} to {new.place}: {count:,} documents.")


def _place(store: str) -> str:
    return str(place_beside([Path(store)])) if not is_url(store) and Path(store).is_dir() else store
