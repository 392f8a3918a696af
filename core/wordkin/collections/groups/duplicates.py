"""Finding near-duplicates: MinHash proposes pairs, their words decide, and groups grow around their first text."""

import functools
import hashlib
import math
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from wordkin.collections.backend import Reader, count_as_read
from wordkin.collections.groups.boilerplate import RUN, Boilerplate, letter_parts, runs_over
from wordkin.collections.results import DuplicateGroup, Duplicates
from wordkin.support import lazy
from wordkin.support.arrays import Bytes, Ints, row_blocks
from wordkin.text.folding import folded
from wordkin.text.language import likeliest_languages, negations
from wordkin.text.markup import without_markup
from wordkin.text.scripts import UNSPACED_CHARACTER
from wordkin.text.tokenizer import Tokenizer

Words = list[str]

# What an edit costs, where a word that only one text has costs 1.
_SLIGHT = 0.25
_TYPO = 0.5
_TYPO_IN_A_SMALL_WORD = 1.5
_OTHER_NAME = 3
_OTHER_FACT = 10
_NEGATION = 20
# In a text of fewer words, each says more, and so costs more.
_SHORT = 20
_FEW = 4
_SLIP = 2
_LONGEST_FOOTER = 1_000
# Aligning takes time that grows with the words times the edits, so one of the two must stay below this.
_MOST_ALIGNED = 2_000

distance = lazy.module("rapidfuzz.distance")
_TOKENIZER = Tokenizer()
# Unlike a model's tokenizer this keeps links, long numbers, signs and smileys: they may be all that differs.
_WORD = lazy.pattern(
    r"""(?x) ( https?://[!-~]++ | [\p{L}\p{N}] [\p{L}\p{N}\p{M}]*+ (?: [.,:/*٫] (?<=\d.) \d [\p{L}\p{N}]*+ )*+
        | (?!^>) [\p{S}%‰٪′] | [:;]-?[()] | (?<=\w)\# | !(?==) | (?<=\d\ ) [*/] (?=\ \d) | (?<![\w.,]) [.,]\d++
        | (?<![\p{Ll}\d-]) -(?=\ ?[\p{Sc}.]?\d) | (?<=\d|\b\w\w?) -(?![\w-]) | \((?=\p{Sc}?[\d.,]++\))  # -5, AB-, (5)
    ) \ ? | \.(?!\w) | [!?。।؟] | (?:\n|^>) [>\ ]*+    # The end of a sentence gives an empty word."""
)
_SIGN = lazy.pattern(r"(?![|~])[\p{Sc}\p{Sm}%‰٪°′#!*/^(-]")
_NUMBER_OR_SYMBOL = lazy.pattern(r"\d|(?<!\S)[^\p{L}\s]")
_RAISED = lazy.pattern(r"[¹²³⁰⁴-⁻]++|[¼-¾⅐-⅞]")
_DASH = lazy.pattern(r"[−‐-–]")
_MARKS = lazy.pattern(r"\p{M}++")
_SHORT_LINK = lazy.pattern(r"https?://(\w{1,4}\.\w\w)/\w+")

DEFAULT_THRESHOLD = 0.9
EXCERPT_CHARACTERS = 200
# A few edits spoil many pairs of words, so texts are compared if they have this share of the threshold in common.
_PAIRS_IN_COMMON = 0.25
_HASHES = 128
_ORDERS = 64
_NEIGHBOURS = 4
_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=_HASHES, dtype=np.uint32) | 1


class Text(NamedTuple):
    """A text's parts, each with one space between its words and more between its sentences."""

    greeting: str
    message: str
    signature: str
    rest: str

    @classmethod
    def of(cls, text: str) -> "Text":
        parts = cls(*(part and _spelt(part) for part in letter_parts(without_markup(text))))
        return parts if "".join(parts).strip() else cls("", " ".join(text.split()), "", "")

    def words(self) -> Words:
        return f"{self.message} {self.rest}".split()

    def sentences(self) -> list[str]:
        return [sentence.strip() for sentence in f"{self.message}  {self.rest}".split("  ")]

    def has_accents(self) -> bool:
        return any(_bare(word) != word for word in self.words() if not word.isascii())

    def without_footer(self, boilerplate: Boilerplate) -> "Text":
        """Drop what follows the signature, if far more texts have it than have the message."""
        if not (self.rest and self.message.strip()):
            return self
        length = len(self.message.split())
        holders = float(np.median(boilerplate.holders(self.words())[:length]))
        return self._replace(rest="") if boilerplate.repeated(self.words(), 2 * holders)[length:].all() else self


class _Gap(NamedTuple):
    """Where two texts differ, how many words there each alone has, and the cost of typos and changed facts."""

    ours: slice
    theirs: slice
    lost: int
    gained: int
    cost: float


def similarity(one: Text, other: Text, boilerplate: Boilerplate, least: float = 0) -> float:
    """shared / (shared + cost): the words that both texts have in order, counted in each, and the cost of the rest.

    It is for texts that differ, and so is below 1. A result below `least` is not exact.
    """
    ours, theirs = one.words(), other.words()
    # One language's negation is another's "be". A footer may be in another language than the request.
    languages = likeliest_languages(set(" ".join({*one.sentences()} ^ {*other.sentences()}).split()))
    if one.has_accents() != other.has_accents():
        accented = sum(_bare(word) != word for word in {*ours, *theirs})
        # One text was typed without accents. But outside English, a lone accent may be what tells año from ano.
        if accented > 1 or languages == ["en"]:
            ours, theirs = list(map(_bare, ours)), list(map(_bare, theirs))
    negating = set[str]().union(*map(_negations, languages))
    gaps = list(_gaps(ours, theirs, negating))
    replaced = sum(min(gap.lost, gap.gained) for gap in gaps)
    added = 0.0
    for gap in gaps:
        at_an_end = gap.ours.start == 0 or gap.ours.stop == len(ours)
        added += abs(gap.lost - gap.gained) * (_SLIGHT if at_an_end else 1)
    fixed = sum(gap.cost for gap in gaps)
    for name, again in ((one.greeting, other.greeting), (one.signature, other.signature)):
        if name.split() != again.split():
            fixed += _OTHER_NAME if name and again else _TYPO

    def score(shared: int) -> float:
        shortness = _SHORT / max(shared + replaced, 1)
        cost = fixed + 2 * replaced * max(1, shortness) + added * max(1, shortness / 2)
        return 2 * shared / (2 * shared + max(cost, _SLIGHT))

    whole = score(len(ours) - sum(gap.lost for gap in gaps))
    changes = [gap for gap in gaps if gap.lost or gap.gained or gap.cost >= _TYPO_IN_A_SMALL_WORD]
    if whole < least or not changes:
        return whole
    return min(whole, score(_own_words(one, other, changes, boilerplate)))


def _own_words(one: Text, other: Text, changes: list[_Gap], boilerplate: Boilerplate) -> int:
    """Count the shared words, less the boilerplate: those that far more texts have than have the parts that differ."""
    ours, theirs = boilerplate.holders(one.words()), boilerplate.holders(other.words())
    own = np.ones(len(one.words()), bool)
    limits = []
    is_rewritten = False
    for gap in changes:
        own[gap.ours][: gap.lost] = False
        versions = ours[runs_over(gap.ours)].min(), theirs[runs_over(gap.theirs)].min()
        # A word or two may be a slip in one copy of a form letter, and then the other version is the letter's own.
        is_slip = max(gap.lost, gap.gained) <= _SLIP
        limits.append(2 * max(versions) if is_slip else 2 * min(versions))
        is_rewritten |= bool(gap.lost and gap.gained) or gap.cost >= _OTHER_FACT
        is_rewritten |= not is_slip and gap.ours.stop < len(own)
    # A word that was only added or dropped is forgiven one more text, as short texts often have a third like them.
    own &= ~boilerplate.repeated(one.words(), min(limits) + (not is_rewritten))
    # Two texts alone cannot show that a footer is common, so a rewriting must be slight within its own sentences too.
    known = set(other.sentences())
    sentences = one.sentences()
    untouched = np.repeat([part in known for part in sentences], [len(part.split()) for part in sentences])
    # What lies between slips is no header or footer.
    if max(max(gap.lost, gap.gained) for gap in changes) <= _SLIP:
        untouched[changes[0].ours.stop : changes[-1].ours.start] = False
    aside = int((own & untouched).sum())
    if is_rewritten and _FEW < aside < _LONGEST_FOOTER:
        return int(own.sum()) - aside + _FEW
    return max(int(own.sum()), _FEW - 1)


def _gaps(one: Words, other: Words, negating: set[str]) -> Iterator[_Gap]:
    blocks = [(len(one), len(other), 0)]
    if max(len(one), len(other)) <= _MOST_ALIGNED:
        blocks = distance.Indel.editops(one, other).as_matching_blocks()
    elif (edits := distance.Levenshtein.distance(one, other, score_cutoff=_MOST_ALIGNED)) <= _MOST_ALIGNED:
        blocks = distance.Levenshtein.editops(one, other, score_hint=edits).as_matching_blocks()
    places, here, there = [], 0, 0
    for start, other_start, size in blocks:
        if (start, other_start) != (here, there):
            places.append((slice(here, start), slice(there, other_start)))
        here, there = start + size, other_start + size
    # A long stretch that is missing from each may be one sentence that has moved.
    if any(len(one[ours]) >= RUN for ours, _ in places) and any(len(other[theirs]) >= RUN for _, theirs in places):
        both = Boilerplate([one, other])
        one, other = (np.where(both.repeated(words, 1), "", np.array(words, object)).tolist() for words in (one, other))
    for ours, theirs in places:
        yield _Gap(ours, theirs, *_change([*filter(None, one[ours])], [*filter(None, other[theirs])], negating))


def _change(ours: Words, theirs: Words, negating: set[str]) -> tuple[int, int, float]:
    """Count each side's words that are not just spelt or spaced differently, and give the cost of typos and facts."""
    if "".join(ours) == "".join(theirs) and not _NUMBER_OR_SYMBOL.search(" ".join(ours)):
        return 0, 0, _TYPO
    lost, cost = [], 0.0
    for word in ours:
        if meant := next((other for other in theirs[:_FEW] if _is_typo(word, other, negating)), None):
            theirs.remove(meant)
            cost += _TYPO if max(len(word), len(meant)) >= _FEW else _TYPO_IN_A_SMALL_WORD
        else:
            lost.append(word)
    return len(lost), len(theirs), cost + _cost_of_facts(lost, theirs, negating)


def _is_typo(word: str, other: str, negating: set[str]) -> bool:
    # Some sites shorten a link anew in every copy.
    if "/" in word and (link := _SHORT_LINK.match(word)) and (again := _SHORT_LINK.match(other)):
        return link[1] == again[1]
    edits = distance.OSA.distance(unicodedata.normalize("NFD", word), unicodedata.normalize("NFD", other))
    return edits <= 1 and not UNSPACED_CHARACTER.match(word) and not _cost_of_facts([word], [other], negating)


def _cost_of_facts(ours: Words, theirs: Words, negating: set[str]) -> int:
    """The further cost of a negation or a sign that comes or goes, of another number, or of another accent."""
    # A whole new sentence may hold a negation or a sign without changing the old ones.
    if max(len(ours), len(theirs)) <= _FEW:
        # Chinese joins a negation to the word that follows.
        starts = [[*words, *(word[0] for word in words if UNSPACED_CHARACTER.match(word))] for words in (ours, theirs)]
        if negating.isdisjoint(starts[0]) != negating.isdisjoint(starts[1]):
            return _NEGATION
        if any(map(_SIGN.fullmatch, ours + theirs)):
            return _OTHER_FACT
    if all(_NUMBER_OR_SYMBOL.search(" ".join(words)) for words in (ours, theirs)):
        return _OTHER_FACT
    letters = {_MARKS.sub("", folded(word)) for word in ours}
    return _OTHER_FACT * any(_MARKS.sub("", folded(word)) in letters for word in {*theirs} - {*ours})


@functools.cache
def _negations(language: str) -> set[str]:
    """A language's negations, both with and without their accents."""
    return {form for word in map(_spelt, negations(language)) for form in (word, folded(word))}


def _bare(word: str) -> str:
    """Spell a word as it is typed without accents. The stroke of ≠ is none."""
    return folded(word) if word[0].isalpha() else word


def _spelt(text: str) -> str:
    """Give the words and signs in lower case, with a space between each two."""
    text = _TOKENIZER.normalize(text).replace("'", "")
    if not text.isascii():
        text = _DASH.sub("-", unicodedata.normalize("NFKC", _RAISED.sub(r"^\g<0>", text)).lower()).replace("ς", "σ")
    words = _WORD.findall(text)
    if not text.isascii() and UNSPACED_CHARACTER.search(text):
        words = [word for run in words for word in (UNSPACED_CHARACTER.search(run) and _TOKENIZER.split(run)) or [run]]
    return " ".join(words)


def find_duplicates(reader: Reader, numbers: Ints, threshold: float, limit: int | None) -> Duplicates:
    # Any number of exact copies are compared once.
    copies: defaultdict[bytes, list[tuple[int, str]]] = defaultdict(list)
    texts, excerpts = [], []
    for number, document in reader.streamed(numbers):
        text = Text.of(document.text)
        key = hashlib.blake2b(b" ".join(" ".join(text).encode().split()), digest_size=16).digest()
        if key not in copies:
            texts.append(text)
            excerpts.append(document.text[:EXCERPT_CHARACTERS])
        copies[key].append((number, document.id))
    by_row = list(copies.values())
    groups = []
    for rows, least in _groups(texts, threshold):
        ids = [id for _, id in sorted(copy for row in rows for copy in by_row[row])]
        if len(ids) > 1:
            groups.append(DuplicateGroup(ids, math.floor(least * 1_000) / 1_000, excerpts[rows[0]]))
    groups.sort(key=lambda group: -len(group.ids))
    count_as_read(sum(sum(map(len, group.ids)) + len(group.excerpt) for group in groups[:limit]))
    return Duplicates(groups[:limit], len(groups), len(numbers), sum(len(group.ids) - 1 for group in groups))


def _groups(texts: list[Text], threshold: float) -> Iterator[tuple[list[int], float]]:
    """Give each group's rows, and the least similarity of any to the first.

    A member brings its neighbours as candidates, but each must be like the first, so unlike texts are never chained.
    """
    boilerplate = Boilerplate(map(Text.words, texts))
    texts = [text.without_footer(boilerplate) for text in texts]
    neighbours = _neighbours(texts, boilerplate, _PAIRS_IN_COMMON * threshold)
    taken = [False] * len(texts)
    for first in (row for row in range(len(texts)) if not taken[row]):
        taken[first] = True
        rows = [first]
        leaders = [texts[first]]
        least = 1.0
        tried = set[int]()
        for row in (row for member in rows for row in neighbours[member] if not taken[row] and row not in tried):
            tried.add(row)
            alike = [similarity(leader, texts[row], boilerplate, threshold) for leader in leaders]
            if min(alike) >= threshold:
                taken[row] = True
                least = min(least, alike[0])
                rows.append(row)
                # "ban" may stand for "bán" or for "bàn", but not for both.
                if texts[row].has_accents() and not leaders[-1].has_accents():
                    leaders.append(texts[row])
        yield rows, least


def _neighbours(texts: list[Text], boilerplate: Boilerplate, least: float) -> list[list[int]]:
    """For each text, the few that share the most pairs of words with it, and any that count it among their own few."""
    owners, signatures = [], bytearray()
    for row, words in enumerate(map(Text.words, texts)):
        most = boilerplate.holders(words).max()
        # A long footer would drown a short request. But a few rare words may be only the typos in a form letter.
        rare = list(compress(words, ~boilerplate.repeated(words, max(2, math.sqrt(most))))) if most > 2 else []
        for version in filter(None, [rare] if len(rare) >= 3 * RUN else [words, rare]):
            owners.append(row)
            signatures += _signature(version)
    found: list[list[int]] = [[] for _ in texts]
    for one, other in _likely_pairs(np.frombuffer(signatures, np.uint8).reshape(-1, _HASHES), least):
        found[owners[one]].append(owners[other])
        found[owners[other]].append(owners[one])
    return found


def _signature(words: Words) -> bytes:
    """MinHash: two signatures agree in about the share of their pairs of words that the texts have in common."""
    hashes = np.fromiter(map(zlib.crc32, folded(" ".join(words)).encode().split(b" ")), np.uint32)
    pairs = np.convolve(hashes, _MULTIPLIERS[:2])
    least = np.min([(pairs[block, None] * _MULTIPLIERS).min(0) for block in row_blocks(len(pairs), _HASHES)], axis=0)
    return bytes((least >> 8).astype(np.uint8))


def _likely_pairs(rows: Bytes, least: float) -> Iterator[tuple[int, int]]:
    """Pair each row with the few that agree with it most, and in at least that share of columns.

    Alike rows tend to be neighbours when sorted by some of their columns, so the rows are sorted in many such orders.
    Unlike buckets, neighbours are no more work where thousands of texts are alike.
    """
    # Agreement in the high bits and the other row in the low ones, so that the greatest are the best.
    best = np.zeros((len(rows), _NEIGHBOURS), np.int64)
    for columns in np.random.default_rng(0).random((_ORDERS, _HASHES)).argsort(axis=1)[:, :8]:
        order = np.argsort(np.ascontiguousarray(rows[:, columns]).view(">u8").ravel(), kind="stable")
        for block in row_blocks(len(rows) - 1, _HASHES):
            before, after = order[:-1][block], order[1:][block]
            agreeing = (rows[before] == rows[after]).sum(axis=1, dtype=np.uint8).astype(np.int64)
            near = agreeing >= max(least * _HASHES, 1)
            for one, other in ((before[near], after[near]), (after[near], before[near])):
                offers = agreeing[near] << 32 | other
                better = (offers > best[one, 0]) & (offers[:, None] != best[one]).all(axis=1)
                best[one[better], 0] = offers[better]
                best[one[better]] = np.sort(best[one[better]])
    return zip(np.nonzero(best)[0].tolist(), (best[best > 0] & 0xFFFFFFFF).tolist(), strict=True)
