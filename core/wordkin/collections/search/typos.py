"""Reading a query as it was meant: with its typos, spaces and accents mended, and its last word finished.

A word is only ever mended to one that is read from a document which the search may give.
"""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wordkin.collections.analyzer import SPELLING, STOP_MARK, Word, also_as
from wordkin.collections.index.keywords import FINGERPRINT_BITS, NUMBER_SHIFT, POSITION_BITS, Postings
from wordkin.collections.search.bm25 import Keywords, Lookup, occurrences, spelt_as
from wordkin.collections.search.highlights import LEAST_COSINE
from wordkin.encoders.interface import TextEncoder
from wordkin.records.limits import LONGEST_TEXT
from wordkin.support import lazy
from wordkin.support.arrays import Ints, held_in
from wordkin.text.folding import folded, parts
from wordkin.text.language import negations
from wordkin.text.scripts import UNSPACED_CHARACTER

MOST_WORDS = 32
"""A longer query has enough words that are right."""
ONE_EDIT_FROM, TWO_EDITS_FROM = 4, 8
"""Letters in a word."""
SURE_FROM, TELLING_WORDS = 6, 3
"""A shorter word, or one that needs more than one edit, is often a right word that is near another by chance. So beside
so many other words, it is mended only to a word of their best documents."""
LONGEST_ACRONYM = 5
RARE = 20
"""A word that occurs less often is also looked for as two. A commoner one fills the first page by itself."""
MOST_COMPLETIONS, COMPLETIONS_BUDGET = 50, 10_000

_MOST_CANDIDATES = 8
_DOCUMENTS_READ, _CHARACTERS_READ = 20, 2_000
_RESPELT_WORDS, _SPELLINGS_READ, _CHARACTERS_FOR_A_SPELLING = 16, 3, 20_000
_PLAIN_WORD = lazy.pattern(r"[^\w@#$/\\.-]*+ [\p{L}\p{M}]++ (?: [-'’] [\p{L}\p{M}]++ )*+ \W*+", re.VERBOSE)
"""A string that is no number, code, address or path."""
_STRING = re.compile(r"\S+")


def with_accents(lookup: Lookup, encoder: TextEncoder, query: str, unknown: Sequence[str]) -> str:
    """Put back the accents that a query was typed without, since a model knows words only as they are spelt.

    The model's `unknown` words are spelt as the documents do, or else as the model does.
    """
    spellings = {}
    for word in map(lookup.analyzer.word, unknown[:_RESPELT_WORDS]):
        if word.is_stop or lookup.has_spelling(word):
            continue
        if spelling := _accented_in_documents(lookup, word) or encoder.accented(word.spelling):
            spellings[word.spelling] = spelling
    pieces: list[str] = []
    done = 0
    for word, start, end in lookup.analyzer.located(query) if spellings else ():
        if word.spelling in spellings:
            pieces += query[done:start], spellings[word.spelling]
            done = end
    return "".join(pieces) + query[done:]


def _accented_in_documents(lookup: Lookup, word: Word) -> str | None:
    """Look in one document for each of the commonest spellings that have the word's stem."""
    found = lookup.postings_of(word)
    _, firsts, counts = np.unique(found.places & SPELLING, return_index=True, return_counts=True)
    numbers = np.unique(found.numbers[firsts[np.argsort(-counts, kind="stable")[:_SPELLINGS_READ]]])
    documents = lookup.reader.documents(numbers, _CHARACTERS_FOR_A_SPELLING).values()
    written = Counter(other.spelling for one in documents for other in lookup.analyzer.words(one.text))
    plain = folded(word.spelling)
    return next((spelling for spelling, _ in written.most_common() if folded(spelling) == plain), None)


class Mended(NamedTuple):
    text: str
    """What is embedded."""
    words: list[Word]
    """What keywords look for."""
    corrected: str | None = None


def mended(lookup: Lookup, query: str, typos: bool, prefix: bool) -> Mended:
    mending = _Mending(lookup, query)
    completions = mending.completions() if prefix else {}
    if typos and len(mending.typed) <= MOST_WORDS and lookup.analyzer.tokenizer.kind == "words":
        mending.mend(but_last=bool(completions))
    corrected = mending.text() if mending.changes else None
    if completions:
        mending.finish(completions)
    return Mended(mending.text(), mending.words(), corrected)


class _Candidate(NamedTuple):
    term: str
    spelling: str
    """Folded, or only a stem."""
    postings: Postings


class _Mending:
    def __init__(self, lookup: Lookup, query: str) -> None:
        self._lookup = lookup
        self._query = query
        self._word = lookup.analyzer.word
        located = lookup.analyzer.located(query)
        self.typed = [word for word, _, _ in located]
        self._spans = [(start, end) for _, start, end in located]
        self._sought = [[word] for word in self.typed]
        """What is looked for in the place of each typed word."""
        self._best: dict[tuple[Word, ...], Ints] = {}
        self.changes: dict[tuple[int, int], str] = {}

    def words(self) -> list[Word]:
        return [word for words in self._sought for word in words]

    def text(self) -> str:
        text = self._query
        for (start, end), new in sorted(self.changes.items(), reverse=True):
            text = text[:start] + _cased_like(text[start:end], new) + text[end:]
        return text

    def mend(self, but_last: bool) -> None:
        places = [at for at in range(len(self.typed) - but_last) if self._is_plain_word(at)]
        small = negations(self._lookup.analyzer.tokenizer.language)
        content = [at for at in places if not self.typed[at].is_stop and self.typed[at].spelling not in small]
        postings = self._lookup.postings([self.typed[at] for at in content])
        counts = {at: len(postings[self.typed[at]].places) for at in content}
        self._join([at for at in places if at + 1 in places], counts)
        counts = {at: count for at, count in counts.items() if not self._is_changed(at)}
        near = {at: self._near(self.typed[at], self.typed[at].spelling, 1) for at in counts if not counts[at]}
        self._split([at for at in counts if counts[at] < RARE and not near.get(at)], counts)
        held = [self.typed[at] for at in counts if counts[at]]
        candidates = {at: self._candidates(self.typed[at], near[at], held) for at in near if not self._is_changed(at)}
        for at, own in candidates.items():
            if own:
                context = [[one.postings for one in candidates[other]] for other in candidates if other != at]
                self._choose(at, own, context + [[postings[word]] for word in held])

    def completions(self) -> dict[str, int]:
        """The terms that the last word may be the beginning of, commonest first. One more than will be used."""
        if not self.typed or self._spans[-1][1] < len(self._query):
            return {}
        if self.typed[-1].is_stop and not all(word.is_stop for word in self.typed):
            return {}
        return self._lookup.index.completions(folded(self.typed[-1].spelling), MOST_COMPLETIONS + 1)

    def finish(self, completions: dict[str, int]) -> None:
        """Let the last word stand for its completions too. If it is no word as it is, the likeliest is embedded."""
        last = self.typed[-1]
        spent = np.cumsum(list(completions.values())[:MOST_COMPLETIONS])
        terms = list(completions)[: max(int(spent.searchsorted(COMPLETIONS_BUDGET, "right")), 1)]
        if len(terms) < len(completions) or len(self.typed) > 1:
            terms = list(dict.fromkeys([*self._in_best_documents(folded(last.spelling)), *terms]))
        forms = tuple(dict.fromkeys([*(() if last.is_stop else last.forms), *terms]))
        self._sought[-1] = [last._replace(is_stop=False, forms=forms, terms=forms)]
        if last.is_stop or not self._lookup.has_spelling(last):
            likeliest = next(self._findable({term: term for term in terms}), None)
            if likeliest:
                self.changes[self._spans[-1]] = self._written(likeliest)

    def _findable(self, spellings: dict[str, str]) -> Iterator[_Candidate]:
        """Of some terms, each with a spelling, keep those that the search may find."""
        for term, postings in zip(spellings, self._lookup.of_terms(list(spellings)), strict=True):
            allowed = self._lookup.allowed(postings)
            if len(allowed.places):
                yield _Candidate(term, spellings[term], allowed)

    def _best_documents(self, words: list[Word]) -> Ints:
        key = tuple(words)
        if key not in self._best:
            self._best[key] = Keywords(self._lookup, words).scores().best(_DOCUMENTS_READ).numbers
        return self._best[key]

    def _in_best_documents(self, prefix: str) -> list[str]:
        """The completions that are found beside the query's other words, or else in what passes the filter."""
        others = [word for word in self.words()[:-1] if not word.is_stop]
        numbers = self._best_documents(others) if others else self._lookup.among
        if numbers is None or not len(numbers):
            return []
        documents = self._lookup.reader.in_order(numbers[:_DOCUMENTS_READ], _CHARACTERS_READ)
        text = folded(" ".join(document.text for document in documents))
        found = re.findall(rf"{re.escape(prefix)}(?<!\w{re.escape(prefix)})\w*", text)
        words = map(self._word, list(dict.fromkeys(found))[:MOST_COMPLETIONS])
        return [word.forms[0] for word in words if not word.is_stop]

    def _is_plain_word(self, at: int) -> bool:
        start, end = self._spans[at]
        written = self._query[start:end]
        if self.typed[at].parts or UNSPACED_CHARACTER.match(written):
            return False
        if written.isupper() and 1 < len(written) <= LONGEST_ACRONYM:
            return False
        string = next(one[0] for one in _STRING.finditer(self._query) if one.end() >= end)
        return string.isalpha() or bool(_PLAIN_WORD.fullmatch(string))

    def _is_changed(self, at: int) -> bool:
        return any(start <= self._spans[at][0] < end for start, end in self.changes)

    def _join(self, firsts: list[int], counts: dict[int, int]) -> None:
        """Look for two words as their compound too. If either is lacking, the compound takes their place."""
        joined = {}
        for at in firsts:
            first, second = self.typed[at : at + 2]
            # "log in" may be login, but "in form" is not inform.
            may_join = at in counts or counts.get(at + 1) == 0
            if may_join and self._query[self._spans[at][1] : self._spans[at + 1][0]].isspace():
                joined[at] = self._word(first.spelling + second.spelling)
        costs = self._lookup.costs([word for word in joined.values() if not word.is_stop])
        for at, word in joined.items():
            if not costs.get(word) or word.forms[0] in self.typed[at].forms or self._is_changed(at):
                continue
            if 0 not in (counts.get(at), counts.get(at + 1)):
                for half in {at, at + 1} & counts.keys():
                    self._sought[half] = [also_as(self._sought[half][0], word.forms[0])]
            elif len(self._lookup.allowed(self._lookup.postings_of(word)).places):
                self._sought[at : at + 2] = [word], []
                self.changes[self._spans[at][0], self._spans[at + 1][1]] = word.spelling

    def _split(self, places: list[int], counts: dict[int, int]) -> None:
        """Look for a word as two that some document has side by side too. If it is lacking, they take its place."""
        halves = {at: list(self._halves(self.typed[at].spelling)) for at in places}
        costs = self._lookup.costs([word for pairs in halves.values() for pair in pairs for word in pair])
        for at, pairs in halves.items():
            held = (pair for pair in pairs if costs[pair[0]] and costs[pair[1]] and self._are_neighbours(*pair))
            if not (pair := next(held, None)):
                continue
            if counts[at]:
                self._sought[at] = [self._sought[at][0]._replace(halves=(pair[0].forms[0], pair[1].forms[0]))]
            else:
                self._sought[at] = list(pair)
                self.changes[self._spans[at]] = f"{pair[0].spelling} {pair[1].spelling}"

    def _halves(self, spelling: str) -> Iterator[tuple[Word, Word]]:
        for cut in range(3, len(spelling) - 1) if spelling.isalpha() else ():
            first = self._word(spelling[:cut])
            if not first.is_stop:
                second = self._word(spelling[cut:])
                if second.is_stop or len(second.spelling) > 2:
                    yield first, second

    def _are_neighbours(self, first: Word, second: Word) -> bool:
        if not self._lookup.has_spelling(first):
            return False
        numbers, _ = occurrences(self._lookup, [(0, first), (1, second)])
        return bool(len(numbers) if self._lookup.among is None else held_in(self._lookup.among, numbers).any())

    def _candidates(self, word: Word, near: list[_Candidate], held: list[Word]) -> list[_Candidate]:
        """Propose corrections: words `near` by one edit; or else another form with one edit, or the word with two."""
        if near and len(word.spelling) >= SURE_FROM:
            return near
        if not near and word.forms[0] != folded(word.spelling):
            near = self._near(word, word.forms[0], 1)
        near = near or self._near(word, word.spelling, 2)
        if not near or len(held) < TELLING_WORDS:
            return near
        best = self._best_documents(held)
        return [one for one in near if held_in(one.postings.numbers, best).any()]

    def _near(self, word: Word, spelling: str, edits: int) -> list[_Candidate]:
        """The commonest of the terms that have a spelling within so many edits, and that the search may find."""
        spelling = folded(spelling)
        if len(spelling) < (ONE_EDIT_FROM if edits == 1 else TWO_EDITS_FROM):
            return []
        index = self._lookup.index
        near = {term: one for one, term in index.near(spelling, edits) if not re.search(r"[\d_]", one)}
        if len(near) > _MOST_CANDIDATES:
            counts = Counter(dict(zip(near, index.costs(list(near)), strict=True)))
            near = {term: near[term] for term, _ in counts.most_common(_MOST_CANDIDATES)}
        candidates = list(self._findable(near))
        encoder = self._lookup.encoder
        if not candidates or not encoder or not encoder.is_real_word(word.spelling):
            return candidates
        # It is no slip, so it may become "colour" from "color", but not "house" from "horse".
        own, *others = encoder.word_directions([word.spelling, *map(self._written, candidates)])
        return [one for one, other in zip(candidates, others, strict=True) if own @ other >= LEAST_COSINE]

    def _choose(self, at: int, candidates: list[_Candidate], context: list[list[Postings]]) -> None:
        """Look for the candidates that best fit the query's other words, and show the commonest of them."""
        if len(candidates) > 1:
            fits = [self._fit(one.postings, context) for one in candidates]
            candidates = [one for one, fit in zip(candidates, fits, strict=True) if fit == max(fits)]
        best = max(candidates, key=lambda one: len(one.postings.places))
        written = self._written(best)
        word = self._word(written)
        for other in candidates:
            word = word if word.is_stop else also_as(word, other.term)
        self._sought[at] = [word]
        self.changes[self._spans[at]] = written

    def _fit(self, postings: Postings, context: list[list[Postings]]) -> float:
        """Add up the rarity of the other words that share a document with this one."""
        fit = 0.0
        for others in context:
            rarest_first = sorted(others, key=lambda other: len(other.places))
            sharing = (len(other.places) for other in rarest_first if _share_a_document(postings, other))
            fit += math.log(1 + self._lookup.reader.state.documents / next(sharing, math.inf))
        return fit

    def _written(self, candidate: _Candidate) -> str:
        """Read how a document spells a term, where it stands earliest in one."""
        term, spelling, postings = candidate
        kept = spelt_as(self._word(spelling), postings)
        if not kept.any():
            fingerprints = postings.places & SPELLING
            kept = fingerprints == np.bincount(fingerprints).argmax()
        postings = postings.where(kept)
        positions = postings.places >> FINGERPRINT_BITS & 2**POSITION_BITS - 1
        first = int(positions.argmin())
        [document] = self._lookup.reader.documents(postings.numbers[first : first + 1], LONGEST_TEXT).values()
        written = self._lookup.analyzer.written_at(document.text, int(positions[first]))
        words = map(self._word, [*parts(written), written])
        return next((word.spelling for word in words if term in word.forms), term.removeprefix(STOP_MARK))


def _share_a_document(*both: Postings) -> bool:
    few, many = sorted(both, key=lambda postings: len(postings.places))
    starts = few.places >> NUMBER_SHIFT << NUMBER_SHIFT
    following = many.places.take(many.places.searchsorted(starts), mode="clip")
    return bool((following >> NUMBER_SHIFT == few.numbers).any())


def _cased_like(typed: str, word: str) -> str:
    if typed.isupper() and len(typed) > 1:
        return word.upper()
    return word.capitalize() if typed[0].isupper() else word
