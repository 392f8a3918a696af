"""Answering a query in the mode asked for, or in the next best that is possible."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Reader, State
from wordkin.collections.document import require_unicode
from wordkin.collections.filters import parse_filter
from wordkin.collections.results import Found, Mode
from wordkin.collections.search.bm25 import Keywords
from wordkin.collections.search.hits import as_hits, explained, first_of_each, page_of, relevant
from wordkin.collections.search.lookup import Lookup
from wordkin.collections.search.phrases import containing
from wordkin.collections.search.ranking import Meaning, Ranking
from wordkin.collections.search.relevance import relevance
from wordkin.collections.search.spelling import respelt
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import InputError, require_at_least, require_one_of
from wordkin.words.lexicon import Lexicon, in_any_case
from wordkin.words.translation import translations

_WORDS_TRANSLATED = 32
_TRANSLATIONS = 2
_OUTDATED = "The keyword index is being rebuilt for this release. Until it is, a few words may not be found."


@dataclass(frozen=True)
class Wanted:
    """Which hits to give. `Collection.search` explains each."""

    k: int
    offset: int
    mode: Mode
    filter: Mapping[str, Any] | None
    contains: str | None
    min_relevance: float
    group_by: str | None
    matches: bool

    def __post_init__(self) -> None:
        require_at_least(1, k=self.k)
        require_at_least(0, offset=self.offset)
        require_one_of(Mode, mode=self.mode)
        require_unicode(self.contains or "", "contains")
        if not 0 <= self.min_relevance <= 1:
            raise InputError(f"min_relevance must be from 0 to 1, not {self.min_relevance}.", "min_relevance")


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
    encoder: TextEncoder | None,
    query: str,
    wanted: Wanted,
    foreign: QueryLanguage | None = None,
    without: int = 0,
) -> Found:
    condition, lookup = parse_filter(wanted.filter), Lookup(reader)
    among = None if condition is None else reader.matching(condition)
    if wanted.contains is not None:
        among = containing(lookup, wanted.contains, among)
    if not reader.state.documents:
        return Found([], wanted.mode, "The collection is empty.", [], None)
    meaning, mode, notice, unknown = _understood(lookup, encoder, query, wanted.mode, foreign)
    keywords = Keywords(lookup, lookup.analyzer.words(foreign.translated(query) if foreign else query))
    ranking, rate = Ranking(lookup, keywords, among, without), partial(relevance, reader, keywords, meaning)
    if mode == "keyword":
        rounds = ranking.by_keyword()
    elif meaning:
        rounds = ranking.by_both(meaning) if mode == "hybrid" else ranking.by_centroid(meaning)
    else:
        return Found([], mode, notice, unknown, None)
    if wanted.min_relevance:
        rounds = relevant(rounds, rate, wanted.min_relevance)
    if wanted.group_by is not None:
        rounds = first_of_each(rounds, reader, wanted.group_by)
    page, following = page_of(rounds, wanted.offset, wanted.k)
    hits = as_hits(page, reader, rate)
    if wanted.matches:
        hits = explained(hits, keywords, wanted.contains, lookup.analyzer, None if mode == "keyword" else encoder)
    return Found(hits, mode, notice or (None if lookup.is_current else _OUTDATED), unknown, following)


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
    if not foreign and (accented := respelt(lookup, encoder, query, embedded.unknown[0])) != query:
        embedded = encoder.embed([query := accented])
    [vector], [unknown] = embedded.vectors, embedded.unknown
    meaning = None if embedded.empty else Meaning(encoder, vector, stored)
    cause = "The model knows none of the query's words."
    if mode == "keyword":
        return meaning, mode, None, []
    if mode == "hybrid" and (not meaning or (not foreign and encoder.only_guesses(query))):
        return meaning, "keyword", f"Answered by keyword alone. {cause}", unknown
    return meaning, mode, None if meaning else f"{cause} Try mode hybrid.", unknown
