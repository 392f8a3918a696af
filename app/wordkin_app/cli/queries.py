"""The commands that query a model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from wordkin.words.queries import DEFAULT_K, DEFAULT_METHOD, AnalogyMethod, Neighbor
from wordkin_app.cli.options import AsJson, ModelPlace, ServedName, WordWeights, opened
from wordkin_app.cli.output import remark, say_json, say_table

if TYPE_CHECKING:
    from wordkin import Model
    from wordkin.client.model import RemoteModel

_K = Annotated[int, typer.Option("--k", "-k", help="How many results.")]
_Exact = Annotated[bool, typer.Option("--exact", help="Compare with every word instead of asking the index.")]
_TopWords = Annotated[int | None, typer.Option(help="Answer only from this many of the most frequent words.")]


def vector(model: ModelPlace, word: str, name: ServedName = None, as_json: AsJson = False) -> None:
    with opened(model, name) as asked:
        found = asked.look_up(word)
    _show(as_json, found, [[" ".join(map(str, found.vector))]], [] if found.known else [word])


def vocabulary(
    model: ModelPlace,
    prefix: Annotated[str, typer.Argument()] = "",
    k: _K = DEFAULT_K,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    with opened(model, name) as asked:
        found = asked.words(prefix, k)
    _show(as_json, {"words": found}, [(one.word, "" if one.count is None else f"{one.count:,}") for one in found])


def neighbors(
    model: ModelPlace,
    words: list[str],
    negative: Annotated[list[str] | None, typer.Option(help="A word to move away from.")] = None,
    k: _K = DEFAULT_K,
    exact: _Exact = False,
    top_words: _TopWords = None,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    with opened(model, name) as asked:
        found = asked.neighbors(words, negative or [], k=k, exact=exact, top_words=top_words)
        _show_neighbors(found, asked, words + (negative or []), as_json)


def analogy(
    model: ModelPlace,
    a: str,
    b: str,
    c: str,
    k: _K = DEFAULT_K,
    method: Annotated[AnalogyMethod, typer.Option(help="How an answer is scored.")] = DEFAULT_METHOD,
    exact: _Exact = False,
    top_words: _TopWords = None,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    with opened(model, name) as asked:
        found = asked.analogy(a, b, c, k=k, method=method, exact=exact, top_words=top_words)
        _show_neighbors(found, asked, [a, b, c], as_json)


def similarity(model: ModelPlace, a: str, b: str, name: ServedName = None, as_json: AsJson = False) -> None:
    with opened(model, name) as asked:
        result = asked.similarity(a, b)
    rows = [("cosine", f"{result.cosine:.4f}"), ("euclidean", f"{result.euclidean:.4f}")]
    _show(as_json, result, rows, result.unknown)


def odd_one_out(model: ModelPlace, words: list[str], name: ServedName = None, as_json: AsJson = False) -> None:
    with opened(model, name) as asked:
        result = asked.odd_one_out(words)
    _show(as_json, result, [[result.word]], result.unknown)


def documents(
    model: ModelPlace,
    query: str,
    texts: list[str],
    weighting: WordWeights = None,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    with opened(model, name) as asked:
        ranking = asked.document_similarity(query, texts, weighting)
    rows = [(f"{found.score: .4f}", texts[found.index]) for found in ranking.results]
    unknown = ranking.unknown + [token for found in ranking.results for token in found.unknown]
    _show(as_json, ranking, rows, unknown, numeric=False)


def translate(
    model: ModelPlace,
    texts: Annotated[list[str] | None, typer.Argument(help="By default, each line of standard input.")] = None,
    name: ServedName = None,
    as_json: AsJson = False,
) -> None:
    from wordkin.records.plain_text import numbered_lines

    with opened(model, name) as asked:
        # A model that cannot translate says so before anyone types.
        asked.translate([])
        found = asked.translate(texts or [line.rstrip("\n") for _, line in numbered_lines("-")])
    _show(as_json, {"results": found}, [[one.text] for one in found], numeric=False)


def _show_neighbors(found: list[Neighbor], asked: "Model | RemoteModel", words: list[str], as_json: bool) -> None:
    unknown = asked.unknown(words)
    suggestions = asked.close_spellings(unknown[0]) if unknown else []
    result = {"neighbors": found, "unknown": unknown, "suggestions": suggestions}
    _show(as_json, result, [(one.word, f"{one.score:.4f}") for one in found], unknown)
    if suggestions and not as_json:
        remark(f"Did you mean {', '.join(map(repr, suggestions))}?")


def _show(
    as_json: bool, result: object, rows: Sequence[Sequence[str]], unknown: Sequence[str] = (), numeric: bool = True
) -> None:
    if as_json:
        say_json(result)
        return
    say_table(rows, numeric)
    if unknown:
        remark(f"Not in the vocabulary: {', '.join(dict.fromkeys(unknown))}")
