"""Ranking a collection for a query by keywords, by meaning or by both, in the mode asked for or the next best.

Each way gives its documents best first, in ever longer rounds, so that a caller reads only as far as it needs. The
order never depends on how far that is. So pages neither overlap nor leave gaps.
"""

import functools
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import FEW_DOCUMENTS, Reader, State
from wordkin.collections.filters import fields_of
from wordkin.collections.index.segments import Segment
from wordkin.collections.index.vectors import Coded, Read, VectorIndex
from wordkin.collections.results import Found, Hit, Match, Mode, Span
from wordkin.collections.search.bm25 import NO_SCORES, Keywords, Lookup, Scores, containing, precedence
from wordkin.collections.search.highlights import best_stretch, find_matches
from wordkin.collections.search.options import Wanted
from wordkin.collections.search.typos import Mended, mended, with_accents
from wordkin.encoders.interface import TextEncoder
from wordkin.support.arrays import Doubles, Floats, Ints, either, held_in
from wordkin.words.lexicon import Lexicon, in_any_case
from wordkin.words.queries import translations

QUERY_SHARE = 0.15
PRETRAINED_QUERY_SHARE = 0.38
REWORDED_QUERY_SHARE, COVERAGES = 0.93, (0.5, 1.1)
"""If the best keyword hits hold little of a query, it is in other words than its answer. A model that knows the
language then decides nearly alone."""
FEEDBACK_SHARE = 0.35
FEEDBACK_DOCUMENTS = 5
TUNED_ALPHA, FAMILIARITIES = 0.98, (0.25, 0.95)
"""Meaning's share rises to this as a query comes near an example that the model was tuned on."""
DESCRIPTIVE_TERMS = 4
"""A query with fewer terms is likely to be a name, for which keywords count for more."""
CODE, CODE_DOCUMENTS = re.compile(r"\d{5}|[a-z]\d{3}|_"), 20
"""A term such as E4521 or max_retries that few documents hold. No embedding can judge it."""
FIRST_ROUND = 40

FREQUENCY_SHARE = 0.7
MEANING_WEIGHT = 0.9
HALFWAY = 0.65
"""The evidence that gives a relevance of one half."""

_KEYWORD_DEPTH, _COVERED_DEPTH = 100, 10
_DEEPER = 4
# Twice as many as are wanted make up for the index's coarse codes.
_PROPOSED = 2
# Or among a handful of documents, the words that are held would weigh next to nothing beside the others.
_IMAGINED_DOCUMENTS = 100
# Hybrid scores lie between -1 and 1.
_HYBRID_RANGE = 2

_WORDS_TRANSLATED = 32
_TRANSLATIONS = 2
_Rounds = Iterator[Scores]


class Meaning:
    """A query's embedding, and the documents' embeddings from the same model."""

    def __init__(self, lookup: Lookup, index: VectorIndex, encoder: TextEncoder, vector: Floats) -> None:
        self.encoder = encoder
        self._vector = vector
        self._lookup = lookup
        self._index = index
        self._codes: list[Segment[Coded]] = []
        self._last: Read | None = None

    @functools.cached_property
    def direction(self) -> Floats:
        return self._index.whitening.directions(self._vector)

    def nearest(self, count: int) -> Ints:
        """Find `count` or more candidates, if there are so many, for the nearest documents after whitening."""
        among = self._lookup.among
        if among is not None and len(among) <= FEW_DOCUMENTS:
            return among
        if self._index.few:
            return self._index.few.numbers
        self._codes = self._lookup.indexes.codes(self._lookup.reader, self._index.embedded)
        return self._index.nearest(self._codes, self.direction, _PROPOSED * count, among)

    def read(self, numbers: Ints) -> Read:
        self._last = self._index.read(self._lookup.reader, numbers, self._codes)
        return self._last

    def closeness(self, numbers: Ints) -> Doubles:
        """How far a document's cosine lies from the collection's mean one towards 1. Some models give 0.8 for all."""
        read = self._last or self._index.few
        if read and held_in(read.numbers, numbers).all():
            cosines = np.vecdot(read.of(numbers).vectors, self._vector)
        else:
            ordered = np.sort(numbers)
            vectors = self._lookup.reader.vectors(self._index.embedded, ordered)
            cosines = np.vecdot(vectors, self._vector)[ordered.searchsorted(numbers)]
        return self.encoder.trust * self._above_usual(cosines)

    def familiarity(self) -> float:
        """The query's `closeness` to the nearest of the examples that the model was tuned on."""
        tuned = self.encoder.tuned
        return float(self._above_usual(tuned.embeddings @ self._vector).max()) if tuned else 0

    def _above_usual(self, cosines: Floats) -> Doubles:
        usual = float(self._index.whitening.centre @ self._vector)
        return np.asarray(np.minimum(np.maximum((cosines - usual) / (1 - usual), 0), 1, dtype=np.float64))


class _Mix(NamedTuple):
    """The weights of a hybrid score's parts. Keywords have the rest."""

    query: float
    feedback: float
    exact: float = 1
    """How far a code, or the query's words in order, outweigh those."""

    def steered(self, alpha: float) -> "_Mix":
        """Give meaning this share. Towards 1, all but the query's own cosine fades, as the centroid mode has it."""
        usual = self.query + self.feedback
        fading = min((1 - alpha) / (1 - usual), 1)
        feedback = fading * alpha * self.feedback / usual
        return _Mix(alpha - feedback, feedback, fading)


def _by_keyword(lookup: Lookup, keywords: Keywords, without: int) -> _Rounds:
    scores = keywords.scores(without)
    lifted = _lifted(scores, precedence(lookup, keywords.words), scores.values.max(initial=0))
    return _rounds(lambda depth: lifted, len(lifted.numbers))


def _by_centroid(lookup: Lookup, meaning: Meaning, without: int) -> _Rounds:
    def scored(depth: int) -> Scores:
        numbers, _, directions = meaning.read(meaning.nearest(depth))
        cosines = np.vecdot(directions, meaning.direction).clip(-1, 1).astype(np.float64)
        return Scores(numbers, cosines).where((numbers != without) & directions.any(axis=1))

    return _rounds(scored, lookup.size)


def _by_both(lookup: Lookup, keywords: Keywords, meaning: Meaning, alpha: float | None, without: int) -> _Rounds:
    """Rank the candidates of either way by both scores, and by a third for being like the first few of them."""
    scores = keywords.scores(without)
    highest = scores.values.max(initial=1e-30)
    in_order = precedence(lookup, keywords.words)
    leading = _lifted(scores, in_order, highest)
    coded = _holding_codes(keywords)
    mix = _usual_mix(keywords, scores, meaning.encoder)
    if alpha is None and meaning.encoder.tuned:
        alpha = float(np.interp(meaning.familiarity(), FAMILIARITIES, [mix.query + mix.feedback, TUNED_ALPHA]))
    if alpha is not None:
        mix = mix.steered(alpha)
    feedback: Floats | None = None

    def scored(depth: int) -> Scores:
        nonlocal feedback
        by_keyword = np.sort(leading.best(max(depth, _KEYWORD_DEPTH)).numbers)
        numbers, _, directions = meaning.read(either(meaning.nearest(depth), by_keyword))
        kept = (numbers != without) & directions.any(axis=1)
        if not kept.all():
            kept |= held_in(by_keyword, numbers)
            numbers, directions = numbers[kept], directions[kept]
        bm25 = scores.of(numbers) / highest
        values = (1 - mix.query - mix.feedback) * bm25 + mix.query * np.vecdot(directions, meaning.direction)
        if feedback is None:
            feedback = _like_the_best(values, directions)
        values += mix.feedback * np.vecdot(directions, feedback)
        if len(coded):
            values += mix.exact * held_in(coded, numbers) * (bm25 - values).clip(0)
        return _lifted(Scores(numbers, values), in_order, mix.exact * _HYBRID_RANGE)

    return _rounds(scored, lookup.size)


def _usual_mix(keywords: Keywords, scores: Scores, encoder: TextEncoder) -> _Mix:
    terms = len({word.forms[0] for word in keywords.words if not word.is_stop})
    trust = encoder.trust * (min(max(terms, 1), DESCRIPTIVE_TERMS) / DESCRIPTIVE_TERMS) ** 0.5
    if not encoder.is_pretrained:
        return _Mix(trust * QUERY_SHARE, trust * FEEDBACK_SHARE)
    covered = _coverage(keywords, scores.best(_COVERED_DEPTH).numbers).max(initial=0)
    query = np.interp(covered, COVERAGES, [REWORDED_QUERY_SHARE, trust * PRETRAINED_QUERY_SHARE])
    feedback = np.interp(covered, COVERAGES, [0, trust * FEEDBACK_SHARE])
    return _Mix(float(query), float(feedback))


def _holding_codes(keywords: Keywords) -> Ints:
    rare = ((word, found) for word, found in keywords.by_word.items() if len(found.numbers) <= CODE_DOCUMENTS)
    holding = [found.numbers for word, found in rare if any(map(CODE.search, word.forms))]
    return np.sort(np.concatenate([NO_SCORES.numbers, *holding]))


def _lifted(scores: Scores, in_order: Scores, step: float) -> Scores:
    """Put the documents that hold the query's words in order above all the others."""
    if not len(in_order.numbers):
        return scores
    return Scores(scores.numbers, scores.values + step * in_order.of(scores.numbers))


def _rounds(scored: Callable[[int], Scores], size: int) -> _Rounds:
    """Give the best candidates that are new in each round. `scored` finds those for the first so many places."""
    depth = FIRST_ROUND
    given = NO_SCORES.numbers
    least = np.inf
    while True:
        found = scored(depth)
        if len(given):
            found = found.where(~held_in(given, found.numbers))
        numbers, values = found.best(depth - len(given))
        if len(numbers):
            # A deeper look may find a document that the index missed at first.
            yield Scores(numbers, np.minimum(values, least))
            given = either(given, numbers)
            least = min(least, values[-1])
        if depth >= size:
            return
        depth *= _DEEPER


def relevance(keywords: Keywords, meaning: Meaning | None, numbers: Ints) -> Doubles:
    """How well each document answers the query, from 0 to 1, whatever else was found.

    Either kind of evidence is enough, so they are combined as the sides of a right angle.
    """
    by_meaning = meaning.closeness(numbers) if meaning and len(numbers) else 0
    evidence = np.hypot(_coverage(keywords, numbers), MEANING_WEIGHT * by_meaning)
    return np.asarray(evidence**4 / (evidence**4 + HALFWAY**4))


def _coverage(keywords: Keywords, numbers: Ints) -> Doubles:
    """How much of the query a document holds, and how often. Words that no document holds count against it.

    As in a cosine, the query's weights are scaled to length 1, since a long query is never held whole.
    """
    rows = [found.of(numbers) for found in keywords.by_word.values()]
    scores = np.array(rows).reshape(len(rows), len(numbers))
    weights = np.array(list(keywords.weights(_IMAGINED_DOCUMENTS).values()))
    weights /= np.sqrt(weights @ weights) or 1
    held = np.sqrt(weights**2 @ (scores > 0))
    return np.asarray(FREQUENCY_SHARE * (weights @ np.sqrt(scores)) + (1 - FREQUENCY_SHARE) * held)


def _like_the_best(values: Doubles, directions: Floats) -> Floats:
    first = np.argsort(-values, kind="stable")[:FEEDBACK_DOCUMENTS]
    # The high power lets one clear winner speak alone.
    weights = values[first].clip(1e-6) ** 8
    return np.asarray(weights @ directions[first] / (weights.sum() or 1), np.float32)


class QueryLanguage(NamedTuple):
    """Translates a query from another language (`source`) into the collection's (`target`)."""

    encoder: TextEncoder
    source: Lexicon
    target: Lexicon

    def translated(self, query: str) -> str:
        """Add each word's best translations. The word stays too, since names and numbers need none."""
        source = self.source
        asked = Analyzer.named(Analyzer.name_for(source.tokenizer)).words(query)
        words = list(dict.fromkeys(word.spelling for word in asked if not word.is_stop))[:_WORDS_TRANSLATED]
        rows = (in_any_case(source.row, word) for word in words)
        known = [source.vocabulary[row] for row in rows if row is not None and source.vectors.norms[row]]
        added = [one.word for word in known for one in translations(source, self.target, word, _TRANSLATIONS)]
        return " ".join(words + added)


def search(lookup: Lookup, query: str, wanted: Wanted, foreign: QueryLanguage | None = None, without: int = 0) -> Found:
    if wanted.contains is not None:
        lookup.among = containing(lookup, wanted.contains)
    if not lookup.reader.state.documents:
        return Found([], wanted.mode, "The collection is empty.", [], None)
    if foreign or not (wanted.typos or wanted.prefix):
        read = Mended(query, lookup.analyzer.words(foreign.translated(query) if foreign else query))
    else:
        read = mended(lookup, query, wanted.typos, wanted.prefix)
    meaning, mode, notice, unknown = _understood(lookup, read.text, wanted.mode, foreign)
    keywords = Keywords(lookup, read.words)
    if mode == "keyword" or wanted.alpha == 0:
        rounds = _by_keyword(lookup, keywords, without)
    elif not meaning:
        return Found([], mode, notice, unknown, None, read.corrected)
    elif mode == "centroid" or wanted.alpha == 1:
        rounds = _by_centroid(lookup, meaning, without)
    else:
        rounds = _by_both(lookup, keywords, meaning, wanted.alpha, without)
    rate = partial(relevance, keywords, meaning)
    if wanted.min_relevance:
        rounds = _relevant(rounds, rate, wanted.min_relevance)
    if wanted.group_by is not None:
        rounds = _first_of_each(rounds, lookup.reader, wanted.group_by)
    page, following = _page_of(rounds, wanted.offset, wanted.k)
    documents = lookup.reader.in_order(page.numbers)
    explained = _explained([document.text for document in documents], lookup, keywords, wanted, mode)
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
    lookup: Lookup, query: str, mode: Mode, foreign: QueryLanguage | None
) -> tuple[Meaning | None, Mode, str | None, list[str]]:
    """The query's meaning, the mode that can answer, why it is not the one asked for, and the unknown tokens."""
    state = lookup.reader.state
    encoder = lookup.encoder
    stored = state.usable_vectors(encoder)
    if not (encoder and stored):
        notice = None if mode == "keyword" else f"Answered by keyword alone. {why_no_vectors(state, encoder)}"
        return None, "keyword", notice, []
    embedded = (foreign.encoder if foreign else encoder).embed([query])
    accented = query if foreign else with_accents(lookup, encoder, query, embedded.unknown[0])
    if accented != query:
        embedded = encoder.embed([accented])
    [vector], [unknown] = embedded.vectors, embedded.unknown
    meaning = Meaning(lookup, lookup.indexes.vectors(lookup.reader, stored), encoder, vector) if vector.any() else None
    cause = "The model knows none of the query's words."
    if mode == "keyword":
        return meaning, mode, None, []
    if mode == "hybrid" and (not meaning or (not foreign and encoder.only_guesses(accented))):
        return meaning, "keyword", f"Answered by keyword alone. {cause}", unknown
    return meaning, mode, None if meaning else f"{cause} Try mode hybrid.", unknown


def _relevant(rounds: _Rounds, rate: Callable[[Ints], Doubles], least: float) -> _Rounds:
    """Keep the documents of `least` relevance or more. It falls with the rank, so a round with none is the last."""
    for scores in rounds:
        kept = rate(scores.numbers) >= least
        if not kept.any():
            return
        yield scores.where(kept)


def _first_of_each(rounds: _Rounds, reader: Reader, key: str) -> _Rounds:
    """Keep the best document for each value of a metadata key. Documents that have no value all stay."""
    seen = set()
    for scores in rounds:
        kept = []
        for document in reader.in_order(scores.numbers, longest=0):
            fields = fields_of(document.metadata)
            values = [(value, isinstance(value, bool)) for name, value in fields if name == key and value is not None]
            group = frozenset(values) or document.id
            kept.append(group not in seen)
            seen.add(group)
        yield scores.where(np.array(kept))


def _page_of(rounds: _Rounds, offset: int, k: int) -> tuple[Scores, int | None]:
    """Take one page of a ranking, with the offset of the next page if there is one."""
    scores = NO_SCORES
    end = offset + k
    for more in rounds:
        scores = Scores(np.append(scores.numbers, more.numbers), np.append(scores.values, more.values))
        if len(scores.numbers) > end:
            return scores.where(slice(offset, end)), end
    return scores.where(slice(offset, end)), None


def _explained(
    texts: list[str], lookup: Lookup, keywords: Keywords, wanted: Wanted, mode: Mode
) -> list[tuple[list[Match], Span | None]]:
    """Each text's matches, with those of the phrase that it must contain, and its snippet."""
    if not wanted.matches:
        return [([], None) for _ in texts]
    words = keywords.words + [word for word in lookup.analyzer.words(wanted.contains or "") if not word.is_stop]
    weights = {word.spelling: weight for word, weight in keywords.weights().items()}
    found = zip(texts, find_matches(words, texts, lookup.analyzer, lookup.encoder, mode != "keyword"), strict=True)
    return [(matches, best_stretch(text, matches, weights)) for text, matches in found]
