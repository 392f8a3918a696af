"""Answering a query in the mode asked for, or in the next best that is possible."""

from typing import NamedTuple

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import State
from wordkin.collections.results import Found, Hit, Match, Mode
from wordkin.collections.search.highlights import find_matches
from wordkin.collections.search.ranking import Ranking
from wordkin.collections.search.scores import NO_SCORES, Scores
from wordkin.encoders.interface import Embeddings, TextEncoder
from wordkin.errors import require_one_of
from wordkin.words.lexicon import Lexicon, in_any_case
from wordkin.words.translation import translations

_WORDS_TRANSLATED = 32
_TRANSLATIONS = 2


class QueryLanguage(NamedTuple):
    """Translates a query from another language (`source`) into the collection's (`target`)."""

    encoder: TextEncoder
    source: Lexicon
    target: Lexicon

    def translated(self, query: str) -> str:
        """Add each word's best translations. The word stays too, since names and numbers need none."""
        source, analyzer = self.source, Analyzer.of(self.source.tokenizer)
        content = analyzer.stems(words := list(dict.fromkeys(analyzer.words(query))))
        words = [word for word in words if word in content][:_WORDS_TRANSLATED]
        rows = (in_any_case(source.row, word) for word in words)
        known = [source.vocabulary[row] for row in rows if row is not None and source.vectors.norms[row]]
        added = [one.word for word in known for one in translations(source, self.target, word, _TRANSLATIONS)]
        return " ".join(words + added)


def search(
    ranking: Ranking,
    encoder: TextEncoder | None,
    query: str,
    mode: Mode,
    matches: bool,
    foreign: QueryLanguage | None = None,
) -> Found:
    require_one_of(Mode, mode=mode)
    reader = ranking.reader
    if not reader.state.documents:
        return Found([], mode, "The collection is empty.", [])
    embedded = (foreign.encoder if foreign else encoder).embed([query]) if encoder and mode != "keyword" else None
    query = foreign.translated(query) if foreign else query
    scores, mode, notice, unknown = _ranked(ranking, encoder, query, embedded, mode)
    by_number = reader.documents(scores.numbers)
    documents = [by_number[number] for number in scores.numbers.tolist()]
    reasons: list[list[Match]] = [[] for _ in documents]
    if matches:
        texts, analyzer = [document.text for document in documents], Analyzer.from_recipe(reader.state.terms.recipe)
        reasons = find_matches(query, texts, analyzer, None if mode == "keyword" else encoder)
    hits = [
        Hit(document.id, score, document.text, document.metadata, reason)
        for document, score, reason in zip(documents, scores.values.tolist(), reasons, strict=True)
    ]
    return Found(hits, mode, notice, unknown)


def why_no_vectors(state: State, encoder: TextEncoder | None) -> str:
    if encoder is None:
        return (
            f"The collection's model {state.model!r} is not loaded, or cannot embed texts. "
            "Load it, or give the collection another."
        )
    done = state.documents - state.missing(encoder.id)
    return f"The model has changed, and {done:,} of {state.documents:,} documents are re-embedded so far."


def _ranked(
    ranking: Ranking, encoder: TextEncoder | None, query: str, embedded: Embeddings | None, mode: Mode
) -> tuple[Scores, Mode, str | None, list[str]]:
    state = ranking.reader.state
    if mode == "keyword":
        return ranking.by_keyword(query), mode, None, []
    if encoder is None or embedded is None or (vectors := state.usable_vectors(encoder)) is None:
        return ranking.by_keyword(query), "keyword", f"Answered by keyword alone. {why_no_vectors(state, encoder)}", []
    [vector], [unknown] = embedded.vectors, embedded.unknown
    if embedded.empty or (mode == "hybrid" and encoder.only_guesses(query)):
        cause = "The model knows none of the query's words."
        if mode == "centroid":
            return NO_SCORES, mode, f"{cause} Try mode hybrid.", unknown
        return ranking.by_keyword(query), "keyword", f"Answered by keyword alone. {cause}", unknown
    if mode == "centroid":
        return ranking.by_centroid(vectors, vector), mode, None, unknown
    return ranking.by_both(vectors, query, vector, encoder), mode, None, unknown
