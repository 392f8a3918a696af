"""From pairs of texts to training examples: each language's pieces, the names that are copied, and packed batches.

A checkpoint keeps the dataset, so that the texts need not be read again.
"""

import io
import itertools
import logging
import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import sentencepiece
from pydantic import BaseModel

from wordkin.errors import InputError
from wordkin.folder.generations import NewGeneration
from wordkin.folder.manifest import CorpusInfo
from wordkin.support.arrays import Ints
from wordkin.support.progress import Progress, Report
from wordkin.text.language import recognise
from wordkin.translator.network import Architecture
from wordkin.translator.translator import TranslatorInfo
from wordkin.translator.words import (
    COPIED,
    END,
    LOWER,
    Copier,
    Pieces,
    Token,
    Word,
    case_of,
    copied,
    lower,
    marks_alike,
    parts_of,
)
from wordkin.words.subwords import keys_of
from wordkin_trainer.translating.cleaning import (
    LONGEST,
    OVERLONG,
    Dictionary,
    Pair,
    clean_pairs,
    essence,
    require_enough,
    summary,
)
from wordkin_trainer.translating.settings import PRESETS, TranslatorSettings

Links = dict[int, int]
"""For each copied word of the target, by its place, the place of its original in the source."""

_RARE, _FAMILIAR = 2, 5
_SHARE_OF_NOUNS = 0.25
"""If so many of the words have capitals and are translated, the language capitalises more than names."""

_NARROWEST_ROW = 32
_OPEN_ROWS = 24
_FEWEST_STEPS = 30

Encoded = tuple[list[Token], list[tuple[int, int, int]]]
"""The source's tokens; and the target's, each with the place of its original in the source if it is COPIED."""

_log = logging.getLogger(__name__)

_PAIRS_A_SECOND = 600
"""Of the time budget. Preparing more would take long, and a CPU would not get through them."""
_MOST_HELD_OUT, _HELD_OUT_A_SECOND = 500, 1.5
_PAIRS_RECOGNISED = 2_000
_MOST_TOKENS, _PLACES = 128, 200
_LEEWAY, _SHORTEST_LIMIT = 1.2, 16
"""How far a translator is trusted beyond the lengths that it has seen."""
_ARRAYS = "keys", "carried", "source", "target", "lengths"

_COPYING_SHARE = 0.08
"""The least share of the pairs that show a word being copied."""
_CHANCE_OF_ANOTHER = 0.3

_PIECES_PER_ROOT = 8
"""Times the root of the number of words. Less text gets smaller pieces, so that each is seen often enough."""


class Habits:
    """What the pairs do with each word of the source."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        counts, copies, literals, inner = Counter[str](), Counter[str](), set[str](), set[str]()
        for pair in pairs:
            theirs = set(map(essence, pair.target))
            counts.update(word.text for word in pair.source)
            copies.update(word.text for word in pair.source if essence(word) in theirs)
            literals.update(word.text for word in pair.source if word.literal)
            inner.update(word.text for word in pair.source[1:] if not word.literal)
        self.copied = {
            word
            for word, count in counts.items()
            if (word in literals and count < _FAMILIAR)
            or (2 * copies[word] > count and (word in literals or count <= _RARE or _is_name(word, counts)))
        }
        self.settled = {word: word in self.copied for word in counts if not (word in self.copied and word in literals)}
        """Whether each word is copied. Numbers and addresses are by default, and so need no record."""
        nouns = [word for word in inner - self.copied if _is_name(word, counts)]
        self.capitals_are_names = len(nouns) < _SHARE_OF_NOUNS * len(counts)

    def copier(self, pieces: Pieces) -> Copier:
        order = np.argsort(keys := keys_of(self.settled))
        return Copier(pieces, keys[order], np.array([*self.settled.values()], bool)[order], self.capitals_are_names)

    def links(self, pair: Pair) -> Links:
        waiting: dict[str, list[int]] = {}
        for place, word in enumerate(pair.source):
            if word.text in self.copied:
                waiting.setdefault(essence(word), []).append(place)
        found = ((place, waiting.get(essence(word))) for place, word in enumerate(pair.target)) if waiting else ()
        return {place: originals.pop(0) for place, originals in found if originals}


def number_marks(pairs: Sequence[Pair], links: Sequence[Links]) -> dict[str, str]:
    """What the pairs mostly make of each kind of mark in a number."""
    seen = Counter(
        change
        for pair, own in zip(pairs, links, strict=True)
        for copy, original in own.items()
        for change in marks_alike(pair.source[original].text, pair.target[copy].text)
    )
    return dict(change for change, count in reversed(seen.most_common()) if count > _RARE)


def _is_name(word: str, counts: Counter[str]) -> bool:
    return case_of(word) != LOWER and counts[word] > counts[lower(word)]


def encoded(pair: Pair, links: Links, source: Pieces, target: Pieces) -> Encoded:
    read, written, places, originals = list[Token](), list[tuple[int, int, int]](), [], set(links.values())
    for place, word in enumerate(pair.source):
        places.append(len(read))
        read += [copied(word)] if place in originals else source.cut(word)
    for place, word in enumerate(pair.target):
        if place in links:
            written.append((*Token.of(COPIED, 0, word.spaced), places[links[place]]))
        else:
            written += ((*token, 0) for token in target.cut(word))
    return read, [*written, (END, 0, 0)]


class Side(NamedTuple):
    """Each is rows x width."""

    pieces: Ints
    shapes: Ints
    originals: Ints
    """For a copied word of the target, its column in the source's row."""
    places: Ints
    """Within its sentence."""
    sentences: Ints
    """Numbered from 1 in each row. Padding has 0."""


@dataclass(frozen=True)
class Examples:
    source: Ints
    """All the tokens, one after another."""
    target: Ints
    lengths: Ints
    """Examples x (source, target)."""

    @classmethod
    def of(cls, examples: Sequence[Encoded]) -> "Examples":
        sides = [np.array([token for example in examples for token in example[side]], np.int32) for side in (0, 1)]
        return cls(sides[0], sides[1], np.array([(len(read), len(written)) for read, written in examples], np.int32))


class Batches:
    def __init__(self, examples: Examples, tokens: int, parts: int, seed: int) -> None:
        """A batch has room for about so many target `tokens`, or fewer if that would leave an epoch few steps.

        Its rows can be shared out among so many `parts`.
        """
        self._examples, self._seed, lengths = examples, seed, examples.lengths
        self._starts, totals = np.cumsum(lengths, axis=0) - lengths, lengths.sum(axis=0)
        widths = max(_NARROWEST_ROW / totals[1], *(lengths.max(axis=0) / totals)) * totals
        self._widths: list[int] = np.maximum(widths.round(), lengths.max(axis=0)).astype(int).tolist()
        self._rows = max(min(tokens, int(totals[1]) // _FEWEST_STEPS) // self._widths[1] // parts, 2) * parts
        self.steps_in_epoch = math.ceil(sum(1 for _ in self._packed(0)) / self._rows)

    def from_step(self, step: int) -> Iterator[tuple[Side, Side]]:
        """Sources and their targets, without end."""
        first, skipped = divmod(step, self.steps_in_epoch)
        for epoch in itertools.count(first):
            rows = itertools.islice(itertools.cycle(self._packed(epoch)), skipped * self._rows, None)
            for _ in range(skipped, self.steps_in_epoch):
                taken = list(itertools.islice(rows, self._rows))
                yield self._side(taken, 0), self._side(taken, 1)
            skipped = 0

    def _packed(self, epoch: int) -> Iterator[list[int]]:
        """The examples in a random order, each in the first of a few open rows that has room for it."""
        lengths, open_rows = self._examples.lengths.tolist(), list[tuple[list[int], list[int]]]()
        for number in np.random.default_rng([self._seed, epoch]).permutation(len(lengths)).tolist():
            read, written = lengths[number]
            row = next((row for row in open_rows if row[0][0] >= read and row[0][1] >= written), None)
            if row is None:
                open_rows.append(row := (list(self._widths), []))
            row[0][:] = row[0][0] - read, row[0][1] - written
            row[1].append(number)
            if len(open_rows) > _OPEN_ROWS:
                open_rows.remove(fullest := min(open_rows, key=lambda row: sum(row[0])))
                yield fullest[1]
        yield from (numbers for _, numbers in open_rows)

    def _side(self, rows: list[list[int]], side: int) -> Side:
        tokens, lengths = (self._examples.source, self._examples.target)[side], self._examples.lengths
        batch = np.zeros((len(Side._fields), len(rows), self._widths[side]), np.int32)
        for row, numbers in enumerate(rows):
            columns = np.cumsum(lengths[numbers], axis=0) - lengths[numbers]
            for sentence, (number, column) in enumerate(zip(numbers, columns, strict=True), 1):
                start, length = self._starts[number, side], lengths[number, side]
                own = batch[:, row, column[side] : column[side] + length]
                own[: tokens.shape[1]] = tokens[start : start + length].T
                own[2] += column[0]
                own[3], own[4] = np.arange(length), sentence
        return Side(*batch)


class Outline(BaseModel):
    """The parts of a dataset that are not arrays."""

    info: TranslatorInfo
    corpus: CorpusInfo
    pieces: tuple[dict[str, float], dict[str, float]]
    held_out: list[tuple[str, str]]
    left_out: dict[str, int]


@dataclass(frozen=True)
class Dataset:
    outline: Outline
    source: Copier
    target: Pieces
    examples: Examples

    def save(self, checkpoint: NewGeneration) -> None:
        arrays = self.source.keys, self.source.is_copied, *vars(self.examples).values()
        for name, array in zip(_ARRAYS, arrays, strict=True):
            checkpoint.save(f"{name}.npy", array)

    @classmethod
    def restore(cls, outline: Outline, checkpoint: Path) -> "Dataset":
        keys, copied, *examples = (np.load(checkpoint / f"{name}.npy") for name in _ARRAYS)
        source, target = map(Pieces, outline.pieces)
        return cls(outline, Copier(source, keys, copied, outline.info.capitals_are_names), target, Examples(*examples))


def prepare(texts: Iterable[tuple[str, str]], settings: TranslatorSettings, report: Report) -> Dataset:
    pairs, left_out = clean_pairs(texts, round(_PAIRS_A_SECOND * max(settings.seconds, 10)), settings.seed, report)
    report(Progress("Learning pieces of words"))
    held_out, pairs = _split(pairs, min(_MOST_HELD_OUT, max(round(_HELD_OUT_A_SECOND * settings.seconds), 20)))
    habits, preset = Habits(pairs), PRESETS[settings.size]
    links = list(map(habits.links, pairs))
    words = _translated_words(pairs, links)
    source, target = map(learn_pieces, words, preset.pieces)

    def fitting(linked: Iterable[tuple[Pair, Links]]) -> list[Encoded]:
        found = (encoded(pair, own, source, target) for pair, own in linked)
        return [(read, written) for read, written in found if max(len(read), len(written)) <= _MOST_TOKENS]

    real = fitting(zip(pairs, links, strict=True))
    left_out[OVERLONG] += len(pairs) - len(real)
    require_enough(len(real) + len(held_out), left_out)
    _log.info("Learning from %s pairs, and holding out %s; %s.", f"{len(real):,}", len(held_out), summary(left_out))
    examples = Examples.of(real + fitting(synthetic_pairs(pairs, links, settings.seed)))
    architecture = Architecture(source_pieces=len(source), target_pieces=len(target), places=_PLACES, **preset.network)
    tokens = sum(side.total() for side in words)
    outline = Outline(
        info=_info(architecture, pairs, links, habits, examples),
        corpus=CorpusInfo(tokens=tokens, documents=len(real), distinct_words=len(habits.settled)),
        pieces=(dict(source.scores), dict(target.scores)),
        held_out=[pair.as_written for pair in held_out],
        left_out=left_out,
    )
    return Dataset(outline, habits.copier(source), target, examples)


def _info(
    architecture: Architecture, pairs: Sequence[Pair], links: Sequence[Links], habits: Habits, examples: Examples
) -> TranslatorInfo:
    source, target = (recognise(pair.as_written[side] for pair in pairs[:_PAIRS_RECOGNISED]) for side in (0, 1))
    read, written = examples.lengths.T
    return TranslatorInfo(
        source_language=source,
        target_language=target,
        architecture=architecture,
        known_words=len(habits.settled),
        capitals_are_names=habits.capitals_are_names,
        longest=max(int(_LEEWAY * np.quantile(read, 0.999)), _SHORTEST_LIMIT),
        number_marks=number_marks(pairs, links),
        stretch=round(min(_LEEWAY * np.quantile(written / read, 0.99), LONGEST), 2),
    )


def _split(pairs: Sequence[Pair], most: int) -> tuple[list[Pair], list[Pair]]:
    """Hold out up to a tenth of the sources. No repeat of one stays behind, or the score would flatter."""
    sources = [" ".join(lower(word.text) for word in pair.source if word.text[0].isalnum()) for pair in pairs]
    distinct = dict(zip(sources, pairs, strict=True))
    held_out = dict(list(distinct.items())[-max(min(most, len(distinct) // 10), 1) :])
    return list(held_out.values()), [
        pair for source, pair in zip(sources, pairs, strict=True) if source not in held_out
    ]


def _translated_words(pairs: Sequence[Pair], links: Sequence[Links]) -> tuple[Counter[Word], Counter[Word]]:
    source, target = Counter[Word](), Counter[Word]()
    for pair, own in zip(pairs, links, strict=True):
        source.update(word for place, word in enumerate(pair.source) if place not in own.values())
        target.update(word for place, word in enumerate(pair.target) if place not in own)
    for side, words in (("source", source), ("target", target)):
        if not any(word.text[0].isalpha() and not word.literal for word in words):
            raise InputError(
                f"The {side}s hold only names and numbers, or too few different sentences, so there is nothing to "
                "learn. Choose the columns of sentences with --source-column and --target-column."
            )
    return source, target


def synthetic_pairs(pairs: Sequence[Pair], links: Sequence[Links], seed: int) -> Iterator[tuple[Pair, Links]]:
    """Single words with their translations; and pairs in which a rare word and its translation act as a name."""
    twins = Dictionary([pair.source for pair in pairs], [pair.target for pair in pairs]).twins()
    wanted, chance, shown = round(_COPYING_SHARE * len(pairs)) - sum(map(bool, links)), random.Random(seed), set()
    for pair, own in zip(pairs, links, strict=True):
        found = [] if own else _rarest_twins(pair, twins)
        for copy, original in found:
            source, target = (word._replace(spaced=False) for word in (pair.source[original], pair.target[copy]))
            if source not in shown and not (source.literal or target.literal):
                shown.add(source)
                yield Pair([source], [target], (source.text, target.text)), {}
        if found and (wanted := wanted - 1) >= 0:
            count = next((count for count in range(1, len(found)) if chance.random() > _CHANCE_OF_ANOTHER), len(found))
            yield pair, dict(found[:count])


def _rarest_twins(pair: Pair, twins: dict[str, tuple[str, int]]) -> list[tuple[int, int]]:
    """The places, in the target and the source, of the words that translate each other and occur once."""
    sources, targets = ([lower(word.text) for word in side] for side in pair[:2])
    found = sorted(
        (twins[word][1], targets.index(twins[word][0]), place)
        for place, word in enumerate(sources)
        if word in twins and sources.count(word) == targets.count(twins[word][0]) == 1
    )
    return [(copy, original) for _, copy, original in found]


def learn_pieces(words: Counter[Word], most: int) -> Pieces:
    """Pieces by byte-pair encoding, the most frequent first. Every character that was seen is one."""
    size = min(round(_PIECES_PER_ROOT * words.total() ** 0.5), most)
    parts, used = Counter[str](), Counter[str]()
    for word, count in words.items():
        # Spelt out, no address or number can become a piece.
        for part in map(lower, word.text if word.literal else parts_of(word.text)):
            parts[part] += count
            used.update(dict.fromkeys(part, 0))
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(f"{part}\t{count}" for part, count in parts.items() if not part.isspace()),
        input_format="tsv",
        model_writer=(model := io.BytesIO()),
        model_type="bpe",
        vocab_size=max(size, len(used) + size // 2 + 3),
        hard_vocab_limit=False,
        character_coverage=1,
        add_dummy_prefix=False,
        normalization_rule_name="identity",
        split_by_unicode_script=False,
        minloglevel=2,
    )
    encoder = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    for part, count in parts.items():
        for piece in encoder.encode(part, out_type=str):
            used[piece] += count
    total = used.total()
    return Pieces({piece: round(math.log((count + 0.5) / total), 3) for piece, count in used.most_common()})
