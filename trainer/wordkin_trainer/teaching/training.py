"""A run of `--teacher`, from its corpus to its files.

1. The teacher reads each piece and each common word alone. That is where their rows start.
2. It reads the passages, and the rows are fitted to its embeddings of them.
3. Common pairs of words get rows, which are fitted to what is left over.
4. Long passages then tune the words' rows as they do without a teacher, which suits them to search.
"""

import contextlib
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
from wordkin_trainer.teaching.reading import Answers, Clock, ask
from wordkin_trainer.teaching.teacher import open_teacher
from wordkin_trainer.texts.word_table import Layout, store, tune_gently, unspelt_for

_log = logging.getLogger(__name__)

_FEWEST_TO_JUDGE, _MOST_JUDGED = 100, 1_000
_LEAST_CORRELATION, _MUCH_ALIKE = 0.1, 0.5


def teach(context: RunContext) -> Description:
    run, corpus, passages = context.run, context.corpus, context.corpus.passages
    assert passages
    own, clock = context.teacher, Clock(context, passages)
    with contextlib.nullcontext(own) if own else open_teacher(run.plan, context.draft.generation.path) as teacher:
        if teacher.prefix:
            _log.info("The teacher reads %r before each text. --teacher-prefix sets that.", teacher.prefix)
        answers = ask(teacher, passages, clock, context)
    with threadpool_limits(run.plan.threads):
        pairs = fitting.common_pairs(passages, corpus.vocabulary, answers.passages, run.plan.min_count)
        table, of_pairs = _tables(answers, passages, pairs, clock, context)
    unspelt = unspelt_for(table, answers.layout, corpus.vocabulary, is_of_words=not teacher.splitter)
    store(table, answers.layout, unspelt, corpus.vocabulary, context)
    add_pairs(context.draft, pairs.words, of_pairs)
    read_words = int(passages.lengths[answers.passages].sum())
    training = {"algorithm": "taught", "teacher": teacher.name, "dim": table.shape[1], "words_read": read_words}
    training["teacher_prefix"] = teacher.prefix
    return Description(
        tokenizer=run.tokenizer,
        corpus=corpus.info,
        training={name: value for name, value in run.choices.items() if name != "teacher_model"} | training,
        fingerprint=run.fingerprint,
    )


def _tables(
    answers: Answers, passages: Passages, pairs: fitting.Pairs, clock: Clock, context: RunContext
) -> tuple[Floats, Floats]:
    """The rows of the pieces and words, and those of the pairs."""
    context.report(Progress(stage := "Fitting the table"))
    word_rows = answers.layout.rows_of(passages.words)
    shares = word_rows.T @ np.bincount(passages.ids) / len(passages.ids)
    start = fitting.start_rows(answers.alone, shares, _ranks(answers.layout))
    targets, bags = fitting.targets_of(answers.embeddings), passages.bags()[answers.passages] @ word_rows
    _require_agreement(unit(bags[:_MOST_JUDGED] @ start), answers.embeddings[:_MOST_JUDGED])
    axes = fitting.main_axes(start, targets, context.run.plan.dim)
    start, targets = start @ axes, unit(targets @ axes)
    table = fitting.fitted(start, bags, targets)
    of_pairs = fitting.fitted_pairs(pairs.bags, bags @ table, targets)
    tune_gently(table, word_rows, passages, stage, context, clock.left_to_tune())
    return table, of_pairs


def _require_agreement(sums: Floats, embeddings: Floats) -> None:
    """Texts that the teacher finds near should be so by the `sums` of its view of their words, before any fitting.

    Among texts that are much alike, words explain little of what is left, so those are not judged.
    """
    if len(sums) < _FEWEST_TO_JUDGE or np.square(embeddings.mean(axis=0)).sum() >= _MUCH_ALIKE:
        return
    half = len(sums) // 2
    ours, teachers = ((rows[:half] @ rows[half:].T).ravel() for rows in (sums, embeddings))
    correlation = np.corrcoef(ours, teachers)[0, 1] if np.ptp(ours) and np.ptp(teachers) else 0
    if correlation < _LEAST_CORRELATION:
        raise learned_nothing(
            f"The teacher's vectors do not follow the words of the texts: the correlation is {correlation:.3f}",
            "Check that it is an embedding model and knows the text's language, or leave out --teacher.",
        )


def _ranks(layout: Layout) -> Ints:
    """Tokenizers list their pieces from the commonest down, after any markers and single characters."""
    ranks, vocabulary = np.arange(layout.pieces), layout.splitter.tokenizer.get_vocab()
    first = min((row for piece, row in vocabulary.items() if len(piece) > 1 and piece.isalpha()), default=0)
    return np.where(ranks < first, 50, ranks - first)
