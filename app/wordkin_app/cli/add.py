"""`wordkin add`."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

import typer

import wordkin
from wordkin import InputError, Server, UnknownCollectionError
from wordkin.collections.ingest.sync import Added, AddOptions, Sync
from wordkin.records.reader import Split
from wordkin.records.sources import scratch_file
from wordkin.text.language import recognise
from wordkin_app.cli import options
from wordkin_app.cli.options import configured
from wordkin_app.cli.output import remark, say
from wordkin_app.server.settings import ServerSettings
from wordkin_trainer.progress import shown_progress

_NAMED = 20

KNOWN = 0.5
"""A model that has less than this share of a text's words does not know it."""
CLEAR_LEAD = 0.1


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


class _Fit(NamedTuple):
    name: str
    language: str
    share: float

    def __str__(self) -> str:
        return f"{self.name} is for {self.language} and knows {self.share:.0%} of its words"


def best_model(server: Server, texts: Sequence[str]) -> str | None:
    """Choose the served model that knows these texts best. None leaves the choice to the server."""
    if not (fits := _fits(server, texts)):
        return None
    # A large English vocabulary holds more German words than a small German one does, so the language comes first.
    language = recognise(texts)
    best, *others = sorted([fit for fit in fits if fit.language == language] or fits, key=lambda fit: -fit.share)
    text = f"This text is in {language}" if language else "This text's language is unclear"
    is_doubtful = best.share < KNOWN or language not in (None, best.language)
    if len(fits) > 1 and (is_doubtful or (others and best.share - others[0].share < CLEAR_LEAD)):
        raise InputError(f"{text}; {'; '.join(map(str, fits))}. Choose one with --model.")
    if is_doubtful:
        remark(f"{text}; {best}. A model that was trained on it would search it better.", "yellow")
    return best.name


def _fits(server: Server, texts: Sequence[str]) -> list[_Fit]:
    """A classifier or tagger knows the same words as its base, so the first of them stands for all."""
    fits: dict[tuple[str, float], _Fit] = {}
    for model in server.models():
        try:
            embedded = model.embed(texts)
        except InputError:
            continue
        share = 1 - sum(map(len, embedded.unknown)) / max(embedded.tokens, 1)
        fits.setdefault((model.space, share), _Fit(model.name, model.tokenizer.language, share))
    return list(fits.values())
