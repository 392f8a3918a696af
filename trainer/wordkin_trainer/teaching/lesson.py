"""What a teacher is given to read: word pieces, common words and passages."""

import logging
from dataclasses import dataclass

import numpy as np

from wordkin.arrays import Floats, Ints
from wordkin.words.hashing import keys_of, random_directions
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.teaching.pieces import piece_table, pieces_of_words
from wordkin_trainer.teaching.reading import read
from wordkin_trainer.teaching.teacher import Teacher
from wordkin_trainer.texts.word_table import Layout

_log = logging.getLogger(__name__)

_MOST_WORDS, _MOST_PASSAGES = 30_000, 60_000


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
        known, words = piece_table(teacher, context.report), [word for word in common if word in sampled]
        words = lone = [word for word, count in zip(words, splitter.split_words(words)[1], strict=True) if count != 1]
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
    return Lesson(layout, alone, np.array(list(distinct.values()))[: len(of_passages)], of_passages)
