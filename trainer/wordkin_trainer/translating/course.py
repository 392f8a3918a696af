"""From pairs of texts to all that training needs, which a checkpoint keeps so that the texts need not be read again."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from wordkin.errors import InputError
from wordkin.folder.generations import NewGeneration
from wordkin.folder.manifest import CorpusInfo
from wordkin.progress import Progress, Report
from wordkin.text.language import recognise
from wordkin.translator.carrying import Carrier
from wordkin.translator.files import TranslatorInfo
from wordkin.translator.network import Architecture
from wordkin.translator.spelling import Pieces, lower
from wordkin.translator.words import Word
from wordkin_trainer.translating.carrying import Habits, Links, number_marks
from wordkin_trainer.translating.cleaning import LONGEST, OVERLONG, Pair, clean_pairs, require_enough, summary
from wordkin_trainer.translating.examples import Encoded, Examples, encoded
from wordkin_trainer.translating.made_up import made_up
from wordkin_trainer.translating.pieces import learn_pieces
from wordkin_trainer.translating.presets import PRESETS
from wordkin_trainer.translating.settings import TranslatorSettings

_log = logging.getLogger(__name__)

_PAIRS_A_SECOND = 600
"""Of the time budget. Preparing more would take long, and a CPU would not get through them."""
_MOST_HELD_OUT, _HELD_OUT_A_SECOND = 500, 1.5
_PAIRS_RECOGNISED = 2_000
_MOST_TOKENS, _PLACES = 128, 200
_LEEWAY, _SHORTEST_LIMIT = 1.2, 16
"""How far a translator is trusted beyond the lengths that it has seen."""
_ARRAYS = "keys", "carried", "source", "target", "lengths"


class Outline(BaseModel):
    """The parts of a course that are not arrays."""

    info: TranslatorInfo
    corpus: CorpusInfo
    pieces: tuple[dict[str, float], dict[str, float]]
    held_out: list[tuple[str, str]]
    left_out: dict[str, int]


@dataclass(frozen=True)
class Course:
    outline: Outline
    source: Carrier
    target: Pieces
    examples: Examples

    def save(self, checkpoint: NewGeneration) -> None:
        arrays = self.source.keys, self.source.is_carried, *vars(self.examples).values()
        for name, array in zip(_ARRAYS, arrays, strict=True):
            checkpoint.save(f"{name}.npy", array)

    @classmethod
    def restore(cls, outline: Outline, checkpoint: Path) -> "Course":
        keys, carried, *examples = (np.load(checkpoint / f"{name}.npy") for name in _ARRAYS)
        source, target = map(Pieces, outline.pieces)
        return cls(
            outline, Carrier(source, keys, carried, outline.info.capitals_are_names), target, Examples(*examples)
        )


def prepare(texts: Iterable[tuple[str, str]], settings: TranslatorSettings, report: Report) -> Course:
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
    examples = Examples.of(real + fitting(made_up(pairs, links, settings.seed)))
    architecture = Architecture(source_pieces=len(source), target_pieces=len(target), places=_PLACES, **preset.network)
    tokens = sum(side.total() for side in words)
    outline = Outline(
        info=_info(architecture, pairs, links, habits, examples),
        corpus=CorpusInfo(tokens=tokens, documents=len(real), distinct_words=len(habits.settled)),
        pieces=(dict(source.scores), dict(target.scores)),
        held_out=[pair.as_written for pair in held_out],
        left_out=left_out,
    )
    return Course(outline, habits.carrier(source), target, examples)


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
