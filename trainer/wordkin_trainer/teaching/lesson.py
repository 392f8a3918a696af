"""What a teacher is given to read: word pieces, common words and passages."""

import logging
from dataclasses import dataclass
from itertools import compress

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.words.hashing import keys_of, random_directions
from wordkin.words.pieces import Splitter
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.run.outcome import learned_nothing
from wordkin_trainer.teaching.pieces import piece_table, pieces_of_words
from wordkin_trainer.teaching.reading import read
from wordkin_trainer.teaching.teacher import Teacher
from wordkin_trainer.texts.word_table import Layout

_log = logging.getLogger(__name__)

_MOST_WORDS, _MOST_PASSAGES = 30_000, 60_000
_WORDS_TRIED, _FEWEST_TO_JUDGE = 2_000, 100
_MUCH_UNSPELT, _ALL_BUT_UNSPELT = 0.2, 0.9


@dataclass(frozen=True)
class Lesson:
    """What the teacher has read."""

    layout: Layout
    alone: Floats
    """An embedding of each piece and then of each word."""
    passages: Ints
    embeddings: Floats


def take_lesson(teacher: Teacher, passages: Passages, context: RunContext) -> Lesson:
    sampled = set(passages.words)
    common = context.corpus.vocabulary.words(_MOST_WORDS)
    if splitter := teacher.splitter:
        _check_spelling(splitter, passages)
        known, words = piece_table(teacher, context.report), [word for word in common if word in sampled]
        _, counts, is_spelt = splitter.split_words(words)
        # The teacher would give one and the same vector to all the words that it cannot spell.
        words = lone = list(compress(words, is_spelt & (counts > 1)))
    else:
        # A splitter cuts at underscores, so new_york needs the pieces new and york.
        parts = (part for word in common if word in sampled or "_" in word for part in word.split("_") if part)
        by_count = np.argsort(-np.bincount(passages.ids), kind="stable")[:_MOST_WORDS].tolist()
        splitter, lone = pieces_of_words(list(parts), [passages.words[at] for at in by_count], context.run.tokenizer)
    order = np.random.default_rng(context.run.plan.seed).permutation(len(passages))[:_MOST_PASSAGES]
    distinct = {passages.text(passage): passage for passage in order.tolist()}
    # Words are spread evenly among the passages, so that some of both are read however little time there is.
    texts = [*lone, *distinct]
    turns = np.argsort(np.append(np.linspace(0, 1, len(lone)), np.linspace(0, 1, len(distinct))), kind="stable")
    embeddings = read(teacher, [texts[turn] for turn in turns], context)
    is_lone = turns[: len(embeddings)] < len(lone)
    alone, of_passages = embeddings[is_lone].astype(np.float32), embeddings[~is_lone].astype(np.float32)
    if len(embeddings) < len(texts):
        share = f"{len(of_passages):,} of {len(distinct):,}"
        _log.info("The teacher had time for %s passages. A higher --max-minutes lets it read more.", share)
    if teacher.splitter:
        words, alone = words[: len(alone)], np.concatenate([known, alone])
    else:
        words, unread = [], keys_of(lone[len(alone) :])
        alone = np.concatenate([alone, alone.mean(axis=0) + random_directions(unread, alone.shape[1])])
    layout = Layout(splitter, len(alone) - len(words), words)
    answered = np.flatnonzero(of_passages.any(axis=1))
    return Lesson(layout, alone, np.array(list(distinct.values()))[answered], of_passages[answered])


def _check_spelling(splitter: Splitter, passages: Passages) -> None:
    sample = passages.ids[:: len(passages.ids) // _WORDS_TRIED + 1].tolist()
    is_spelt = splitter.split_words([passages.words[at] for at in sample])[2]
    if (share := 1 - is_spelt.mean()) > _MUCH_UNSPELT:
        finding = f"The teacher cannot spell {share:.0%} of the text's words"
        advice = "Choose one that knows the language, or leave out --teacher."
        if share > _ALL_BUT_UNSPELT and len(passages) >= _FEWEST_TO_JUDGE:
            raise learned_nothing(finding, advice)
        _log.warning("%s, so they will count for little. %s", finding, advice)
