"""A run of `--teacher`, from its corpus to its files.

1. The teacher reads each piece and each common word alone. That is where their rows start.
2. It reads the passages, and the rows are fitted to its embeddings of them.
3. Common pairs of words get rows, which are fitted to what is left over.
4. Long passages then tune the words' rows as they do without a teacher, which suits them to search.
"""

import logging

import numpy as np
from threadpoolctl import threadpool_limits

from wordkin.arrays import Floats, Ints, unit
from wordkin.encoders.files import add_pairs
from wordkin.folder.manifest import Description
from wordkin.progress import Progress
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.run.outcome import learned_nothing
from wordkin_trainer.teaching import fitting
from wordkin_trainer.teaching.agreement import CORRELATION, agreement
from wordkin_trainer.teaching.lesson import Lesson, take_lesson
from wordkin_trainer.teaching.pairs import Pairs, common_pairs, fitted_pairs
from wordkin_trainer.teaching.teacher import open_teacher
from wordkin_trainer.texts.word_table import store, tune_gently, unspelt_for

_log = logging.getLogger(__name__)

_MOST_HELD_OUT, _HELD_OUT_SHARE, _MOST_COMPARED = 300, 20, 10_000
_FEWEST_TO_JUDGE, _LEAST_CORRELATION = 5, 0.15
_MUCH_ALIKE = 0.5


def teach(context: RunContext) -> Description:
    run, corpus, passages = context.run, context.corpus, context.corpus.passages
    assert passages
    with open_teacher(run.plan, context.draft.generation.path) as teacher:
        lesson = take_lesson(teacher, passages, context)
    with threadpool_limits(run.plan.threads):
        pairs = common_pairs(passages, corpus.vocabulary, lesson.passages, run.plan.min_count)
        table, of_pairs, held_out = _tables(lesson, passages, pairs, context)
    unspelt = unspelt_for(table, lesson.layout, corpus.vocabulary, is_of_words=not teacher.splitter)
    store(table, lesson.layout, unspelt, corpus.vocabulary, context)
    add_pairs(context.draft, pairs.words, of_pairs)
    read_words = int(passages.lengths[lesson.passages].sum())
    training = {"algorithm": "taught", "teacher": teacher.name, "dim": table.shape[1], "words_read": read_words}
    return Description(
        tokenizer=run.tokenizer,
        corpus=corpus.info,
        training={name: value for name, value in run.choices.items() if name != "teacher_model"} | training,
        fingerprint=run.fingerprint,
        held_out=held_out,
    )


def _tables(
    lesson: Lesson, passages: Passages, pairs: Pairs, context: RunContext
) -> tuple[Floats, Floats, dict[str, float]]:
    """The rows of the pieces and words, those of the pairs, and the held-out scores."""
    plan, word_rows = context.run.plan, lesson.layout.rows_of(passages.words)
    shares = word_rows.T @ np.bincount(passages.ids) / len(passages.ids)
    start, targets = fitting.start_rows(lesson.alone, shares, _ranks(lesson)), fitting.targets_of(lesson.embeddings)
    axes = fitting.main_axes(start, targets, plan.dim)
    start, targets, bags = start @ axes, unit(targets @ axes), passages.bags()[lesson.passages] @ word_rows

    def taught(stage: str, held_out: int) -> tuple[Floats, Floats]:
        context.report(Progress(stage))
        table = fitting.fitted(start, bags[held_out:], targets[held_out:])
        of_pairs = fitted_pairs(pairs.bags[held_out:], bags[held_out:] @ table, targets[held_out:])
        tune_gently(table, word_rows, passages, lesson.passages[:held_out], stage, context)
        return table, of_pairs

    scores = {}
    if held := min(len(targets) // _HELD_OUT_SHARE, _MOST_HELD_OUT):
        table, of_pairs = taught("Scoring on held-out texts", held)
        ours = unit(bags[:_MOST_COMPARED] @ table + pairs.bags[:_MOST_COMPARED] @ of_pairs)
        scores = agreement(ours, lesson.embeddings[:_MOST_COMPARED], held)
        if held >= _FEWEST_TO_JUDGE:
            _require_agreement(scores.get(CORRELATION, 0), lesson.embeddings)
    if not scores:
        _log.info("The teacher read too few different passages for a held-out score.")
    elif scores[CORRELATION] < _LEAST_CORRELATION:
        _log.warning("The table hardly agrees with the teacher, since the texts are so few or so much alike.")
    return *taught("Fitting to all the texts", 0), scores


def _require_agreement(correlation: float, embeddings: Floats) -> None:
    """Among texts that are much alike, words explain little of what is left, so those may score as low as they like."""
    mean_cosine = np.square(embeddings.mean(axis=0)).sum()
    if correlation < _LEAST_CORRELATION and mean_cosine < _MUCH_ALIKE:
        raise learned_nothing(
            "The teacher's vectors do not follow the words of the texts: on held-out ones, the correlation with its "
            f"cosines is {correlation:.3f}",
            "Check that it is an embedding model and knows the text's language, or leave out --teacher.",
        )


def _ranks(lesson: Lesson) -> Ints:
    """Tokenizers list their pieces from the commonest down, after any markers and single characters."""
    ranks = np.arange(lesson.layout.pieces)
    vocabulary = lesson.layout.splitter.tokenizer.get_vocab()
    first = min((row for piece, row in vocabulary.items() if len(piece) > 1 and piece.isalpha()), default=0)
    return np.where(ranks < first, 50, ranks - first)
