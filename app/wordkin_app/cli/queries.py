"""The commands that query a model or plot it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from wordkin.layout import plotting
from wordkin.layout.reduction import Method
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS, WordMap
from wordkin.words.queries import DEFAULT_K, DEFAULT_METHOD, AnalogyMethod, Neighbor
from wordkin_app.cli.options import AsJson, ModelPlace, ServedName, WordWeights, is_url, opened
from wordkin_app.cli.output import remark, say, say_json, say_table

_K = Annotated[int, typer.Option("--k", "-k", help="How many results.")]
_Exact = Annotated[bool, typer.Option("--exact", help="Compare with every word instead of asking the index.")]
_TopWords = Annotated[int | None, typer.Option(help="Answer only from this many of the most frequent words.")]


def vector(model: ModelPlace, word: str, name: ServedName = None, as_json: AsJson = False) -> None:
    """Print a word's vector."""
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
    """List the most frequent words that begin with a prefix."""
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
    """List the words nearest to one word or several."""
    with opened(model, name) as asked:
        found = asked.neighbors(words, negative or [], k=k, exact=exact, top_words=top_words)
        _ranking(found, asked.unknown(words + (negative or [])), as_json)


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
    """A is to B as C is to what?"""
    with opened(model, name) as asked:
        found = asked.analogy(a, b, c, k=k, method=method, exact=exact, top_words=top_words)
        _ranking(found, asked.unknown([a, b, c]), as_json)


def similarity(model: ModelPlace, a: str, b: str, name: ServedName = None, as_json: AsJson = False) -> None:
    """Say how alike two words are."""
    with opened(model, name) as asked:
        result = asked.similarity(a, b)
    rows = [("cosine", f"{result.cosine:.4f}"), ("euclidean", f"{result.euclidean:.4f}")]
    _show(as_json, result, rows, result.unknown)


def odd_one_out(model: ModelPlace, words: list[str], name: ServedName = None, as_json: AsJson = False) -> None:
    """Name the word that does not belong."""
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
    """Rank texts by their likeness to a query."""
    with opened(model, name) as asked:
        ranking = asked.document_similarity(query, texts, weighting)
    rows = [(f"{found.score: .4f}", texts[found.index]) for found in ranking.results]
    unknown = ranking.unknown + [token for found in ranking.results for token in found.unknown]
    _show(as_json, ranking, rows, unknown, numeric=False)


def plot(
    model: ModelPlace,
    out: Annotated[Path, typer.Option(help="A .png or .svg file.")],
    words: Annotated[list[str] | None, typer.Argument(help="Words to draw. By default, the most frequent.")] = None,
    top_words: Annotated[
        int, typer.Option(min=1, max=MOST_WORDS, help="Words to draw, if none is listed.")
    ] = DEFAULT_WORDS,
    method: Annotated[
        Method | None, typer.Option(help="By default tsne for the most frequent words, and pca for a list.")
    ] = None,
    name: ServedName = None,
) -> None:
    """Draw the explorer's map, or some words of your choice."""
    plotting.check_picture(out, None if is_url(model) else Path(model))
    with opened(model, name) as asked:
        layout = WordMap.of(asked, words or top_words)
    if method == "tsne" or not (method or words):
        remark(f"Laying out {len(layout.words):,} words by t-SNE.")
        layout = layout.by_tsne()
    plotting.plot(layout, out)
    say(f"Wrote {out}.")


def _ranking(found: list[Neighbor], unknown: list[str], as_json: bool) -> None:
    _show(as_json, {"neighbors": found, "unknown": unknown}, [(one.word, f"{one.score:.4f}") for one in found], unknown)


def _show(
    as_json: bool, result: object, rows: Sequence[Sequence[str]], unknown: Sequence[str] = (), numeric: bool = True
) -> None:
    if as_json:
        say_json(result)
        return
    say_table(rows, numeric)
    if unknown:
        remark(f"Not in the vocabulary: {', '.join(dict.fromkeys(unknown))}")
