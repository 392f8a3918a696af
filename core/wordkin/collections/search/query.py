"""Answering a query in the mode asked for, or in the next best that is possible."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from wordkin.arrays import Doubles, Ints
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Reader, State
from wordkin.collections.filters import fields_of, parse_filter
from wordkin.collections.index.cache import Indexes
from wordkin.collections.results import Found, Hit, Match, Mode, Span
from wordkin.collections.search.bm25 import NO_SCORES, Keywords, Scores
from wordkin.collections.search.highlights import best_stretch, find_matches
from wordkin.collections.search.lookup import Lookup
from wordkin.collections.search.mending import Mended, mended
from wordkin.collections.search.options import Wanted
from wordkin.collections.search.phrases import containing
from wordkin.collections.search.ranking import Meaning, Ranking, relevance
from wordkin.encoders.interface import TextEncoder
from wordkin.words.lexicon import Lexicon, in_any_case
from wordkin.words.translation import translations

_WORDS_TRANSLATED = 32
_TRANSLATIONS = 2
_Rounds = Iterator[Scores]


class QueryLanguage(NamedTuple):
    """Translates a query from another language (`source`) into the collection's (`target`)."""

    encoder: TextEncoder
    source: Lexicon
    target: Lexicon

    def translated(self, query: str) -> str:
        """Add each word's best translations. The word stays too, since names and numbers need none."""
        source, asked = self.source, Analyzer.of(self.source.tokenizer).words(query)
        words = list(dict.fromkeys(word.spelling for word in asked if not word.is_stop))[:_WORDS_TRANSLATED]
        rows = (in_any_case(source.row, word) for word in words)
        known = [source.vocabulary[row] for row in rows if row is not None and source.vectors.norms[row]]
        added = [one.word for word in known for one in translations(source, self.target, word, _TRANSLATIONS)]
        return " ".join(words + added)


def search(
    reader: Reader,
    indexes: Indexes,
    encoder: TextEncoder | None,
    query: str,
    wanted: Wanted,
    foreign: QueryLanguage | None = None,
    without: int = 0,
) -> Found:
    condition, lookup = parse_filter(wanted.filter), Lookup(reader, indexes)
    among = None if condition is None else reader.matching(condition)
    if wanted.contains is not None:
        among = containing(lookup, wanted.contains, among)
    if not reader.state.documents:
        return Found([], wanted.mode, "The collection is empty.", [], None)
    if foreign or not (wanted.typos or wanted.prefix):
        read = Mended(query, lookup.analyzer.words(foreign.translated(query) if foreign else query))
    else:
        read = mended(lookup, encoder, query, among, wanted.typos, wanted.prefix)
    meaning, mode, notice, unknown = _understood(lookup, encoder, read.text, wanted.mode, foreign)
    keywords = Keywords(lookup, read.words)
    ranking, rate = Ranking(lookup, keywords, among, without), partial(relevance, keywords, meaning)
    if mode == "keyword" or wanted.alpha == 0:
        rounds = ranking.by_keyword()
    elif not meaning:
        return Found([], mode, notice, unknown, None, read.corrected)
    elif mode == "centroid" or wanted.alpha == 1:
        rounds = ranking.by_centroid(meaning)
    else:
        rounds = ranking.by_both(meaning, wanted.alpha)
    if wanted.min_relevance:
        rounds = _relevant(rounds, rate, wanted.min_relevance)
    if wanted.group_by is not None:
        rounds = _first_of_each(rounds, reader, wanted.group_by)
    page, following = _page_of(rounds, wanted.offset, wanted.k)
    documents = reader.in_order(page.numbers)
    texts = [document.text for document in documents]
    explained = _explained(texts, lookup, keywords, wanted, encoder, mode)
    rows = zip(documents, page.values.tolist(), rate(page.numbers).tolist(), explained, strict=True)
    hits = [Hit(one.id, score, rated, one.text, one.metadata, *why) for one, score, rated, why in rows]
    return Found(hits, mode, notice, unknown, following, read.corrected)


def why_no_vectors(state: State, encoder: TextEncoder | None) -> str:
    if encoder is None:
        return (
            f"The collection's model {state.model!r} is not loaded, or cannot embed texts. "
            "Load it, or give the collection another."
        )
    done = state.documents - state.missing(encoder.id)
    return f"The model has changed, and {done:,} of {state.documents:,} documents are re-embedded so far."


def _understood(
    lookup: Lookup, encoder: TextEncoder | None, query: str, mode: Mode, foreign: QueryLanguage | None
) -> tuple[Meaning | None, Mode, str | None, list[str]]:
    """The query's meaning, the mode that can answer, why it is not the one asked for, and the unknown tokens."""
    state = lookup.reader.state
    if encoder is None or (stored := state.usable_vectors(encoder)) is None:
        notice = None if mode == "keyword" else f"Answered by keyword alone. {why_no_vectors(state, encoder)}"
        return None, "keyword", notice, []
    embedded = (foreign.encoder if foreign else encoder).embed([query])
    if not foreign and (accented := lookup.respelt(encoder, query, embedded.unknown[0])) != query:
        embedded = encoder.embed([query := accented])
    [vector], [unknown] = embedded.vectors, embedded.unknown
    meaning = Meaning(lookup, lookup.indexes.vectors(lookup.reader, stored), encoder, vector) if vector.any() else None
    cause = "The model knows none of the query's words."
    if mode == "keyword":
        return meaning, mode, None, []
    if mode == "hybrid" and (not meaning or (not foreign and encoder.only_guesses(query))):
        return meaning, "keyword", f"Answered by keyword alone. {cause}", unknown
    return meaning, mode, None if meaning else f"{cause} Try mode hybrid.", unknown


def _relevant(rounds: _Rounds, rate: Callable[[Ints], Doubles], least: float) -> _Rounds:
    """Relevance falls with the rank, if not strictly. So after a whole round below `least`, no more are looked for."""
    for scores in rounds:
        if not (kept := rate(scores.numbers) >= least).any():
            return
        yield scores.where(kept)


def _first_of_each(rounds: _Rounds, reader: Reader, key: str) -> _Rounds:
    """Keep the best document for each value of a metadata key. Documents that have no value all stay."""
    seen = set()
    for scores in rounds:
        documents, kept = reader.documents(np.sort(scores.numbers), 0), []
        for number in scores.numbers.tolist():
            fields = fields_of(documents[number].metadata)
            values = [(value, isinstance(value, bool)) for name, value in fields if name == key and value is not None]
            kept.append((group := frozenset(values) or number) not in seen)
            seen.add(group)
        yield scores.where(np.array(kept))


def _page_of(rounds: _Rounds, offset: int, k: int) -> tuple[Scores, int | None]:
    """Also gives the offset of the next page, if there is one."""
    scores, end = NO_SCORES, offset + k
    while len(scores.numbers) <= end and (more := next(rounds, None)):
        scores = Scores(np.append(scores.numbers, more.numbers), np.append(scores.values, more.values))
    return scores.where(slice(offset, end)), end if len(scores.numbers) > end else None


def _explained(
    texts: list[str], lookup: Lookup, keywords: Keywords, wanted: Wanted, encoder: TextEncoder | None, mode: Mode
) -> list[tuple[list[Match], Span | None]]:
    """Each text's matches, with those of the phrase that it must contain, and its snippet."""
    if not wanted.matches:
        return [([], None) for _ in texts]
    words = keywords.words + [word for word in lookup.analyzer.words(wanted.contains or "") if not word.is_stop]
    weights = {word.spelling: weight for word, weight in keywords.weights().items()}
    found = zip(texts, find_matches(words, texts, lookup.analyzer, encoder, mode != "keyword"), strict=True)
    return [(matches, best_stretch(text, matches, weights)) for text, matches in found]
