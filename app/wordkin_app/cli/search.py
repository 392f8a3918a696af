"""`wordkin search`."""

import shutil
import textwrap
from typing import Annotated

import orjson
import typer

import wordkin
from wordkin import InputError
from wordkin.collections.results import DEFAULT_MODE, Found, Hit, Mode, Span
from wordkin.support.progress import harmless
from wordkin.words.queries import DEFAULT_K
from wordkin_app.cli.options import AsJson, ServerUrl, configured
from wordkin_app.cli.output import remark, say, say_json
from wordkin_app.server.settings import ServerSettings

_PLACES = ("source", "heading", "page")
_INDENT = "    "
_WIDEST = 100
# No text holds these once it is `harmless`.
_BOLD, _PLAIN = "\x01", "\x02"


def search(
    collection: Annotated[str, typer.Argument(help="A collection of the server's.")],
    query: Annotated[list[str], typer.Argument(help="Words, or a question.")],
    url: ServerUrl = None,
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
    as_json: AsJson = False,
) -> None:
    """If the server has a key, set WORDKIN_API_KEY."""
    settings, condition = configured(ServerSettings), _parsed(filter)
    with wordkin.connect(url or settings.url, settings.key) as server:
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
        _show(found, offset)


def _parsed(filter: str | None) -> dict[str, object] | None:
    if filter is None:
        return None
    try:
        if isinstance(parsed := orjson.loads(filter), dict):
            return parsed
    except orjson.JSONDecodeError:
        pass
    raise InputError("""--filter takes a JSON object. Put it in quotes, as in --filter '{"stars": {"$lte": 2}}'.""")


def _show(found: Found, offset: int) -> None:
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
    """A passage's file and heading say more than its id."""
    if "passage" not in hit.metadata:
        return hit.id
    values = ((key, hit.metadata.get(key)) for key in _PLACES)
    return " > ".join(f"page {value}" if key == "page" else str(value) for key, value in values if value)


def _snippet(hit: Hit) -> str:
    """Wrapped, and on a terminal with its matches in bold."""
    shown = hit.snippet or Span(0, len(hit.text))
    parts, done = ["…" if shown.start else ""], shown.start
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
