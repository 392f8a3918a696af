"""The commands for the collections of a running server: `add` and `search`."""

import contextlib
import shutil
import textwrap
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import orjson
import typer

from wordkin import InputError, Server, UnknownCollectionError
from wordkin.collections.ingest.sync import Added, AddOptions, Sync
from wordkin.collections.results import DEFAULT_MODE, Found, Hit, Mode, Span
from wordkin.records.reader import Split
from wordkin.records.sources import scratch_file
from wordkin.support.progress import harmless
from wordkin.text.language import recognise
from wordkin.words.queries import DEFAULT_K
from wordkin_app.cli import options
from wordkin_app.cli.options import connected
from wordkin_app.cli.output import remark, say, say_json
from wordkin_trainer.progress import shown_progress

_NAMED = 20

_KNOWN = 0.5
"""A model that has less than this share of a text's words does not know it."""
_CLEAR_LEAD = 0.1

_PLACES = ("source", "heading", "page")
_INDENT = "    "
_WIDEST = 100
# No text holds these once it is `harmless`.
_BOLD, _PLAIN = "\x01", "\x02"


def add(
    collection: Annotated[str, typer.Argument(help="The collection, created if need be.")],
    file: options.InputPlace,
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
    chosen = AddOptions(reading, id_column, metadata or (), split, prune, keep, moved_from)
    with connected(url) as server, scratch_file() as spool, shown_progress() as report:
        try:
            existing = server.collection(collection)
        except UnknownCollectionError:
            existing = None
        sync = Sync(existing, chosen, spool)
        sync.read(file, report)
        if existing is None:
            model = model or _best_model(server, sync.sample())
        target = server.create(collection, model) if existing is None or model else existing
        added = sync.send(target, report)
        info = target.info()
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


def _best_model(server: Server, texts: Sequence[str]) -> str | None:
    """Choose the served model that knows these texts best. None leaves the choice to the server."""
    if not (fits := _fits(server, texts)):
        return None
    # A large English vocabulary holds more German words than a small German one does, so the language comes first.
    language = recognise(texts)
    best, *others = sorted([fit for fit in fits if fit.language == language] or fits, key=lambda fit: -fit.share)
    text = f"This text is in {language}" if language else "This text's language is unclear"
    is_doubtful = best.share < _KNOWN or language not in (None, best.language)
    if len(fits) > 1 and (is_doubtful or (others and best.share - others[0].share < _CLEAR_LEAD)):
        raise InputError(f"{text}; {'; '.join(map(str, fits))}. Choose one with --model.")
    if is_doubtful:
        remark(f"{text}; {best}. A model that was trained on it would search it better.", "yellow")
    return best.name


def _fits(server: Server, texts: Sequence[str]) -> list[_Fit]:
    """Measure how many of the texts' words each model knows. Those built on one base are listed only once."""
    fits: dict[tuple[str, float], _Fit] = {}
    for model in server.models():
        try:
            embedded = model.embed(texts)
        except InputError:
            continue
        share = 1 - sum(map(len, embedded.unknown)) / max(embedded.tokens, 1)
        fits.setdefault((model.space, share), _Fit(model.name, model.tokenizer.language, share))
    return list(fits.values())


def search(
    collection: Annotated[str, typer.Argument(help="A collection of the server's.")],
    query: Annotated[list[str], typer.Argument(help="Words, or a question.")],
    url: options.ServerUrl = None,
    k: Annotated[int, typer.Option("--k", "-k", help="How many hits.")] = DEFAULT_K,
    offset: Annotated[int, typer.Option(help="Hits to pass over.")] = 0,
    mode: Annotated[Mode, typer.Option(help="By keywords, by meaning (centroid), or by both.")] = DEFAULT_MODE,
    alpha: Annotated[float | None, typer.Option(help="The mix of both: from 0, keywords, to 1, meaning.")] = None,
    filter: Annotated[str | None, typer.Option(metavar="JSON", help="On metadata, as in '{\"stars\": 5}'.")] = None,
    contains: Annotated[str | None, typer.Option(metavar="PHRASE", help="Only documents that hold this.")] = None,
    min_relevance: Annotated[float, typer.Option(help="Only hits this relevant. 0.5 is a good start.")] = 0,
    group_by: Annotated[str | None, typer.Option(metavar="KEY", help="One hit for each value, as of source.")] = None,
    typos: Annotated[bool, typer.Option(help="Mend the words that the collection lacks.")] = True,
    prefix: Annotated[bool, typer.Option("--prefix", help="The last word may be unfinished.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """If the server has a key, set WORDKIN_API_KEY."""
    condition = None if filter is None else _parsed(filter)
    with connected(url) as server:
        found = server.collection(collection, wait=False).search(
            " ".join(query),
            k=k,
            offset=offset,
            mode=mode,
            alpha=alpha,
            filter=condition,
            contains=contains,
            min_relevance=min_relevance,
            group_by=group_by,
            typos=typos,
            prefix=prefix,
        )
    if as_json:
        say_json(found)
    else:
        _say_hits(found, offset)


def _parsed(filter: str) -> dict[str, object]:
    with contextlib.suppress(orjson.JSONDecodeError):
        if isinstance(parsed := orjson.loads(filter), dict):
            return parsed
    raise InputError("""--filter takes a JSON object. Put it in quotes, as in --filter '{"stars": {"$lte": 2}}'.""")


def _say_hits(found: Found, offset: int) -> None:
    if found.corrected:
        remark(f"Searched for: {found.corrected}. To search as typed, give --no-typos.")
    if found.notice:
        remark(found.notice, "yellow")
    if not found.results:
        remark("Nothing was found.")
    for rank, hit in enumerate(found.results, offset + 1):
        if rank > offset + 1:
            say()
        say(f"{rank:>2}. {_place(hit)}  (relevance {hit.relevance:.2f})")
        typer.echo(_snippet(hit))


def _place(hit: Hit) -> str:
    """Name a hit. For a passage, its file and heading say more than its id."""
    if "passage" not in hit.metadata:
        return hit.id
    values = ((key, hit.metadata.get(key)) for key in _PLACES)
    return " > ".join(f"page {value}" if key == "page" else str(value) for key, value in values if value)


def _snippet(hit: Hit) -> str:
    """Wrap a hit's snippet, with its matches in bold on a terminal."""
    shown = hit.snippet or Span(0, len(hit.text))
    parts = ["…" if shown.start else ""]
    done = shown.start
    for start, end in sorted((span.start, span.end) for match in hit.matches for span in match.spans):
        if done <= start and end <= shown.end:
            parts += _on_one_line(hit.text[done:start]), _BOLD, _on_one_line(hit.text[start:end]), _PLAIN
            done = end
    parts += _on_one_line(hit.text[done : shown.end]), "…" if hit.text[shown.end :].strip() else ""
    width = min(shutil.get_terminal_size().columns, _WIDEST)
    wrapped = textwrap.fill(" ".join("".join(parts).split()), width, initial_indent=_INDENT, subsequent_indent=_INDENT)
    return wrapped.replace(_BOLD, typer.style("", bold=True, reset=False)).replace(_PLAIN, typer.style(""))


def _on_one_line(text: str) -> str:
    return harmless(text.replace("\r", " ").replace("\t", " "))
