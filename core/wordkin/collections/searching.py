"""Answering a query in the mode asked for, or in the next best that is possible."""

from typing import get_args

from wordkin.applications.translation import translate
from wordkin.collections.backend import State
from wordkin.collections.deriving import usable_vectors
from wordkin.collections.matches import find_matches
from wordkin.collections.ranking import Mode, Ranking
from wordkin.collections.results import Found, Hit, Match
from wordkin.collections.scores import NO_SCORES, Scores
from wordkin.collections.terms import Analyzer
from wordkin.documents import Embeddings
from wordkin.errors import InputError
from wordkin.model import Model

_WORDS_TRANSLATED = 32
_TRANSLATIONS = 2


def search(
    ranking: Ranking, model: Model | None, query: str, mode: Mode, matches: bool, asked_in: Model | None = None
) -> Found:
    if mode not in get_args(Mode):
        raise InputError(f"There is no mode {mode!r}. Choose from {get_args(Mode)}.", "mode")
    reader = ranking.reader
    if not reader.state.documents:
        return Found([], mode, "The collection is empty.", [])
    embedded = None
    if model and mode != "keyword":
        embedded = (asked_in or model).embed([query])
    if model and asked_in:
        query = _translated(query, asked_in, model)
    scores, mode, notice, unknown = _ranked(ranking, model, query, embedded, mode)
    by_number = reader.documents(scores.numbers)
    documents = [by_number[number] for number in scores.numbers.tolist()]
    reasons: list[list[Match]] = [[] for _ in documents]
    if matches:
        texts = [document.text for document in documents]
        lexicon = model.lexicon if model and mode != "keyword" else None
        reasons = find_matches(query, texts, Analyzer.from_recipe(reader.state.terms.recipe), lexicon)
    hits = [
        Hit(document.id, score, document.text, document.metadata, reason)
        for document, score, reason in zip(documents, scores.values.tolist(), reasons, strict=True)
    ]
    return Found(hits, mode, notice, unknown)


def why_no_vectors(state: State, model: Model | None) -> str:
    if model is None:
        return f"The collection's model {state.model!r} is not loaded. Load it, or give the collection another."
    done = state.documents - state.missing(model.id)
    return f"The model has changed, and {done:,} of {state.documents:,} documents are re-embedded so far."


def _ranked(
    ranking: Ranking, model: Model | None, query: str, embedded: Embeddings | None, mode: Mode
) -> tuple[Scores, Mode, str | None, list[str]]:
    state = ranking.reader.state
    if mode == "keyword":
        return ranking.by_keyword(query), mode, None, []
    if model is None or embedded is None or (vectors := usable_vectors(state, model)) is None:
        return ranking.by_keyword(query), "keyword", f"Answered by keyword alone. {why_no_vectors(state, model)}", []
    [vector], [unknown] = embedded.vectors, embedded.unknown
    if embedded.empty:
        cause = "The model knows none of the query's words."
        if mode == "centroid":
            return NO_SCORES, mode, f"{cause} Try mode hybrid.", unknown
        return ranking.by_keyword(query), "keyword", f"Answered by keyword alone. {cause}", unknown
    if mode == "centroid":
        return ranking.by_centroid(vectors, vector), mode, None, unknown
    return ranking.by_both(vectors, query, vector, model.manifest.corpus.tokens), mode, None, unknown


def _translated(query: str, source: Model, target: Model) -> str:
    """Each word with its best translations. It stays too, since names and numbers need none."""
    analyzer = Analyzer.of(source.tokenizer)
    content = analyzer.stems(words := list(dict.fromkeys(analyzer.words(query))))
    words = [word for word in words if word in content][:_WORDS_TRANSLATED]
    spellings = (next((one for one in (word, word.capitalize()) if one in source), None) for word in words)
    known = [word for word in spellings if word and source.vector(word).any()]
    return " ".join(words + [found.word for word in known for found in translate(source, target, word, _TRANSLATIONS)])
