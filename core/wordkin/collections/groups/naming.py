"""Naming groups of texts by the words and phrases that set each apart."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import regex

from wordkin.support import lazy
from wordkin.text.folding import stems_of
from wordkin.text.language import likeliest_languages, negations, stop_words
from wordkin.text.markup import without_markup
from wordkin.text.scripts import UNSPACED_CHARACTER
from wordkin.text.tokenizer import Tokenizer

Phrase = tuple[str, ...]
Clauses = list[list[str]]

_LONGEST_PHRASE = 3
_PHRASE_TEXTS = 3
# A phrase stands for its words if it is in this share of the texts that have the rarer, and this of the commoner.
_OF_THE_RARER, _OF_THE_COMMONER = 0.5, 0.2
_CANDIDATES_PER_NAME = 4
_LEAST_LIFT = 1.1
_CUT_STEM = 6
# In running text, the stop words of its language are more than this share of the words.
_FITTING = 0.1
# A word or two prove nothing: "sea" is a Spanish stop word.
_DISTINCT = 5

# People search for these, so they are not stop words, but they name no subject.
_ENGLISH_FILLERS = """
    may us one ones else ever always yet still even already almost really actually quite rather maybe much many lot
    anything something nothing everything anyone someone everyone anybody somebody everybody thing things however thus
    therefore since unless within among toward towards across around along via per etc get gets got getting gotten let
    let's like please yes yeah oh ok okay im ive youre thats whats he'll she'll he'd we'd they'd it'll here's who's
"""

# What no phrase reaches across. All of it is dropped, as are the addresses that the tokenizer knows.
_BREAK = lazy.pattern(
    r"""
      (?<![\w.+-]) @\w++ | \bRT\b | &amp\b | <\w{1,30}>
    | (?: \bhttps?\b | \bwww\. ) [!-~]*+ | \bht{1,2}p?…
    | (?<![\w.@-]) (?: [a-z0-9-]{1,63}+ \. ){1,4} (?:com|org|net|co|ly|io|gov|edu) \b [!-~]*+
    | (?<!\b\p{L}\.\p{L}) [.,:;!?] (?!\S) | \s[-/&]\s | \.\. | [\n()\[\]"“”«»„…–—|，。、；：！？（）《》「」]
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
# "b12" and "3dsmax" are words. "2nd", "150p" and a single letter are not.
_WORDLIKE = lazy.pattern(r"\p{L}.|\d\p{L}{3}")


def names(tokenizer: Tokenizer, texts: Sequence[str], groups: Sequence[int], count: int) -> dict[int, list[str]]:
    """Give up to `count` names for each group, the most telling first, in lower case."""
    tokenizer = Tokenizer(kind=tokenizer.kind, language=tokenizer.language, case="lower")
    grouped: dict[int, list[Clauses]] = {}
    for text, group in zip(texts, groups, strict=True):
        grouped.setdefault(group, []).append(_clauses(tokenizer, text))
    naming = _Naming(tokenizer, grouped)
    return {group: naming.of(group, count) for group in grouped}


def _clauses(tokenizer: Tokenizer, text: str) -> Clauses:
    return [words for clause in _BREAK.split(without_markup(text)) if (words := tokenizer.tokenize(clause))]


class _Naming:
    def __init__(self, tokenizer: Tokenizer, grouped: dict[int, list[Clauses]]) -> None:
        self._grouped = grouped
        self._spellings = {group: Counter(chain(*chain(*texts))) for group, texts in grouped.items()}
        spellings = _summed(self._spellings.values())
        fitting = _fitting_language(spellings, tokenizer.language)
        language = fitting or tokenizer.language
        self._negations = negations(language) | {word.replace("'", "") for word in negations(language)}
        self._small = stop_words(language).union(_ENGLISH_FILLERS.split() if language == "en" else ())
        if not fitting:
            self._small |= _common_to_all(list(self._spellings.values()), spellings)
        # Ready-made tokens may be item numbers.
        wordlike = _WORDLIKE.match if tokenizer.kind == "words" else regex.compile(r"\w").search
        subjects = list(filter(wordlike, spellings.keys() - self._small - self._negations))
        stems = stems_of(subjects, language)
        if not fitting:
            # The stemmer is then of no use either, and most languages inflect a word at its end.
            stems = [stem[:_CUT_STEM] if stem.isalpha() else stem for stem in stems]
        self._stems = dict(zip(subjects, stems, strict=True))
        self._within = {group: Counter(chain(*map(self._stems_in, texts))) for group, texts in grouped.items()}
        self._everywhere = _summed(self._within.values())

    def of(self, group: int, count: int) -> list[str]:
        ranked = self._telling(group)[: _CANDIDATES_PER_NAME * count]
        rarest_first = reversed(self._spellings[group].most_common())
        spelt = {self._stems[word]: word for word, _ in rarest_first if word in self._stems}
        phrases = self._phrases(group, set(ranked))
        chosen, used = list[str](), set[str]()
        for stem in ranked:
            for name in (*phrases.get(stem, []), (spelt[stem],)):
                if used.isdisjoint(stems := self._stems_in([list(name)])):
                    chosen.append(_written(name))
                    used |= stems
                    break
        return chosen[:count]

    def _stems_in(self, clauses: Clauses) -> set[str]:
        return {self._stems[word] for word in chain(*clauses) if word in self._stems}

    def _telling(self, group: int) -> list[str]:
        """A stem scores p · ln(p / q), where p and q are the shares of texts that hold it in and outside the group.

        If the group's texts are longer than the others, q is raised to match, or they would claim every word.
        """
        within = self._within[group]
        texts = len(self._grouped[group])
        others = sum(map(len, self._grouped.values())) - texts
        lifts = dict.fromkeys(within, math.e)
        if others and within:
            ratio = min((others + 1) / texts, (self._everywhere.total() - within.total() + 1) / within.total())
            lifts = {stem: ratio * held / (self._everywhere[stem] - held + 0.5) for stem, held in within.items()}
        telling = [stem for stem, lift in lifts.items() if lift > _LEAST_LIFT]
        return sorted(telling, key=lambda stem: (-within[stem] * math.log(lifts[stem]), stem))

    def _phrases(self, group: int, wanted: set[str]) -> dict[str, list[Phrase]]:
        """For each wanted stem, the phrases that may stand for it, the best first."""
        spellings = defaultdict[Phrase, Counter[Phrase]](Counter)
        for clauses in self._grouped[group]:
            runs = (run for words in clauses for run in self._runs(words, wanted))
            found = {tuple(self._stems.get(word, word) for word in run): run for run in runs}
            for stemmed, phrase in found.items():
                spellings[stemmed][phrase] += 1
        scored = []
        for spelt in spellings.values():
            [(phrase, _)] = spelt.most_common(1)
            texts = spelt.total()
            stems = [self._stems[word] for word in phrase if word in self._stems]
            counts = [self._within[group][stem] for stem in stems]
            needed = max(_PHRASE_TEXTS, _OF_THE_RARER * min(counts), _OF_THE_COMMONER * max(counts))
            if texts >= needed and len(set(stems)) == len(stems):
                scored.append((-texts * len(stems), len(phrase), phrase, stems))
        phrases: dict[str, list[Phrase]] = {}
        for *_, phrase, stems in sorted(scored):
            for stem in stems:
                phrases.setdefault(stem, []).append(phrase)
        return phrases

    def _runs(self, words: list[str], wanted: set[str]) -> Iterator[Phrase]:
        """Runs with a wanted stem at an end. One may begin with a negation, and have a small word in the middle."""
        stems = [self._stems.get(word) for word in words]
        for last, stem in enumerate(stems):
            for first in range(max(last + 1 - _LONGEST_PHRASE, 0), last) if stem else ():
                if (
                    (stem in wanted or stems[first] in wanted)
                    and (stems[first] or words[first] in self._negations)
                    and (stems[last - 1] or first == last - 1 or words[last - 1] in self._small)
                ):
                    yield tuple(words[first : last + 1])


def _fitting_language(words: Counter[str], named: str) -> str | None:
    """The texts need not be in the language that the model names. But another's stop words must fit far better."""

    def share(language: str) -> float:
        return sum(words[word] for word in stop_words(language)) / max(words.total(), 1)

    best = max(likeliest_languages(set(words), _DISTINCT), key=share, default=named)
    best = best if share(best) > 1.5 * share(named) else named
    return best if share(best) >= _FITTING else None


def _common_to_all(groups: list[Counter[str]], everywhere: Counter[str]) -> set[str]:
    """Stand in for a list of stop words: the frequent words that most groups use at about the same rate."""
    totals = [group.total() for group in groups]
    total = everywhere.total()

    def is_common(word: str, count: int) -> bool:
        using = sum(group[word] / size >= count / total / 3 for group, size in zip(groups, totals, strict=True) if size)
        return len(groups) > 1 and using > len(groups) * (0.5 if len(word) <= 4 else 0.66)

    return {word for word, count in everywhere.most_common(300) if is_common(word, count)}


def _summed(counters: Iterable[Counter[str]]) -> Counter[str]:
    total = Counter[str]()
    for counter in counters:
        total.update(counter)
    return total


def _written(name: Phrase) -> str:
    unspaced = all(UNSPACED_CHARACTER.match(word) for word in name)
    return ("" if unspaced else " ").join(name).replace("' ", "'")
