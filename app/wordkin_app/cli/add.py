"""`wordkin add`."""

from collections.abc import Sequence
from typing import Annotated

import typer

import wordkin
from wordkin import UnknownCollectionError
from wordkin.collections.ingest.sync import Added, AddOptions, Sync
from wordkin.records.reader import Split
from wordkin.records.sources import scratch_file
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
    url: options.ServerUrl = None,
    id_column: Annotated[str | None, typer.Option(help="The column of ids. By default, made from each row.")] = None,
    metadata: Annotated[list[str] | None, typer.Option(help="A column to store with the text. Repeatable.")] = None,
    model: Annotated[
        str | None,
        typer.Option(help="The served model to use. By default the collection's own, or the one that knows the text."),
    ] = None,
    split: Annotated[
        Split | None, typer.Option(help="Cut into passages, or one document a line. By default, by each file's look.")
    ] = None,
    prune: Annotated[
        bool,
        typer.Option("--prune", help="Remove the rows that have left a file, and the files that have left the folder."),
    ] = False,
    keep: Annotated[
        bool, typer.Option("--keep", help="Keep those, as for an export that is written anew each day.")
    ] = False,
    moved_from: Annotated[
        str | None, typer.Option(metavar="PATH", help="Where the folder or file was when it was last added.")
    ] = None,
    *,
    reading: options.MetadataFlags,
) -> None:
    """If the server has a key, set WORDKIN_API_KEY."""
    settings = configured(ServerSettings)
    chosen = AddOptions(reading, id_column, metadata or (), split, prune, keep, moved_from)
    with (
        wordkin.connect(url or settings.url, settings.key) as server,
        scratch_file() as spool,
        shown_progress() as report,
    ):
        try:
            existing = server.collection(collection)
        except UnknownCollectionError:
            existing = None
        sync = Sync(existing, chosen, spool)
        sync.read(file, report)
        if existing is None:
            model = model or best_model(server, sync.sample())
        target = server.create(collection, model) if existing is None or model else existing
        added, info = sync.send(target, report), target.info()
    if existing is None:
        say(f"Created {collection}, with the model {info.model}.")
    _say_files(added, chosen)
    counts = f"{added.new:,} new, {added.changed:,} changed, {added.unchanged:,} unchanged, {added.removed:,} removed"
    say(f"Documents: {counts}. {collection} now holds {info.documents:,}.")


def _say_files(added: Added, chosen: AddOptions) -> None:
    if added.moved:
        say(f"Took {_files(added.moved)} for what was added before from another place, under the same name.")
    if added.in_passages:
        say(f"Cut {_files(added.in_passages)} into passages. For one document a line, give --split lines.")
    if added.by_lines:
        say(f"Took each line of {_files(added.by_lines)} as a document. For passages, give --split passages.")
    if added.kept:
        say(f"Kept {added.kept:,} earlier rows that their file no longer holds.")
    if added.gone and chosen.prune:
        say(f"Removed, being gone from the folder: {_listed(added.gone)}.")
    elif added.gone and not chosen.keep:
        remark(f"Gone from the folder, and kept: {_listed(added.gone)}. To remove them, give --prune.", "yellow")
    for name, count in added.replaced.most_common(_NAMED):
        say(f"{count:,} documents from {name} were replaced by rows with the same ids.")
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
