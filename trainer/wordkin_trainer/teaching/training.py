"""A run of `--teacher`: fitting a table so that each text's sum of rows points where the teacher's embedding does.

1. The teacher reads each piece and each common word alone. That is where their rows start.
2. It reads the passages, and the rows are fitted to its embeddings of them.
3. Common pairs of words get rows, which are fitted to what is left over.
4. Long passages then tune the words' rows as they do without a teacher, which suits them to search.
"""

import contextlib
import logging
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from wordkin.encoders.files import add_pairs
from wordkin.folder.manifest import Description
from wordkin.support.arrays import Floats, Ids, Ints, lengths, unit
from wordkin.support.progress import Progress
from wordkin.words.vocabulary import Vocabulary
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Passages
from wordkin_trainer.job import learned_nothing
from wordkin_trainer.teaching.reading import Answers, Clock, ask
from wordkin_trainer.teaching.teacher import open_teacher
from wordkin_trainer.texts.word_table import Layout, store, tune_gently, unspelt_for

MOST_PAIRS = 30_000

_SMOOTHING = 0.003
_GENERAL_TEXT = 10
"""How far a piece that is common in the language is played down, even if the user's text lacks it."""
_CENTRING = 0.7
_RIDGE = 0.2
_ROUNDS, _STEPS = 2, 8
_PAIRS_RIDGE = 0.8

_log = logging.getLogger(__name__)

_FEWEST_TO_JUDGE, _MOST_JUDGED = 100, 1_000
_LEAST_CORRELATION, _MUCH_ALIKE = 0.1, 0.5


def start_rows(alone: Floats, shares: Floats, ranks: Ints) -> Floats:
    """From the teacher's view of each piece or word alone: whitened directions, shorter for common ones.

    `shares` are of the user's text. The first rows are pieces, and have their ranks by frequency in the language.
    """
    directions = unit(alone - alone.mean(axis=0))
    variances, axes = np.linalg.eigh(directions.T @ directions)
    whitening = (axes * (variances / (variances.mean() or 1) + 0.05) ** -0.5) @ axes.T
    zipf = 1 / (ranks + 2.7)
    general = np.pad(_GENERAL_TEXT * zipf / (np.log(len(zipf) + 1) + 1), (0, len(alone) - len(zipf)))
    weights = _SMOOTHING / (_SMOOTHING + np.maximum(shares, general))
    rows: Floats = unit(directions @ whitening) * weights.astype(np.float32)[:, None]
    return rows


def targets_of(embeddings: Floats) -> Floats:
    """Most of what all the texts share is taken away. It tells none from another."""
    return unit(embeddings - _CENTRING * embeddings.mean(axis=0))


def main_axes(table: Floats, targets: Floats, dim: int) -> Floats:
    """The `dim` directions that keep most of the texts, and of the words that these do not hold."""
    scatter = targets.T @ targets / max(len(targets), 1) + 0.5 * table.T @ table / (np.square(table).sum() or 1)
    return np.ascontiguousarray(np.linalg.eigh(scatter)[1][:, ::-1][:, :dim])


def fitted(start: Floats, bags: Any, targets: Floats) -> Floats:
    """`bags` is a sparse matrix whose product with the table is the texts' sums.

    Each round holds the sums' lengths still, which makes it a ridge regression towards the start.
    """
    table, used = start.copy(), np.unique(bags.indices)
    bags = bags[:, used]
    for _ in range(_ROUNDS):
        scaled = (sparse.diags_array(1 / (lengths(bags @ table[used]) + np.float32(1e-3))) @ bags).tocsr()
        table[used] = start[used] + ridge(scaled, targets - scaled @ start[used], _RIDGE, _STEPS)
    return table


class Pairs(NamedTuple):
    words: Ids
    """The rows of each pair's words in the vocabulary."""
    bags: Any
    """A sparse matrix of 1 + ln count, with a row for each passage and a column for each pair."""


def common_pairs(passages: Passages, vocabulary: Vocabulary, read: Ints, min_count: int) -> Pairs:
    """Find the word pairs in `min_count` of the `read` passages, or two: a rarer pair could be guessed from its row."""
    rows = vocabulary.find_all(passages.words)[passages.ids]
    owners = np.repeat(np.arange(len(passages)), passages.lengths)
    firsts = np.flatnonzero((owners[1:] == owners[:-1]) & (rows[1:] >= 0) & (rows[:-1] >= 0))
    keys, columns = np.unique(rows[firsts].astype(np.int64) << 32 | rows[firsts + 1], return_inverse=True)
    bags = sparse.csr_array((np.ones(len(firsts), np.float32), (owners[firsts], columns)), (len(passages), len(keys)))
    bags = bags[read]
    holders = np.bincount(bags.indices, minlength=len(keys))
    kept = np.argsort(-holders, kind="stable")[: min(MOST_PAIRS, int((holders >= max(min_count, 2)).sum()))]
    bags.data = 1 + np.log(bags.data)
    return Pairs(np.column_stack([keys[kept] >> 32, keys[kept] & 0xFFFFFFFF]).astype(np.uint32), bags[:, kept])


def fitted_pairs(bags: Any, sums: Floats, targets: Floats) -> Floats:
    """Rows for what the `sums` of the passages' words leave over, so that the words are as good without them."""
    scales = 1 / (lengths(sums) + np.float32(1e-3))
    scaled = (sparse.diags_array(scales) @ bags).tocsr()
    return ridge(scaled, targets - sums * scales[:, None], _PAIRS_RIDGE, _STEPS)


def ridge(matrix: Any, wanted: Floats, penalty: float, steps: int) -> Floats:
    """Minimise |matrix @ x - wanted|² + penalty |x|², by conjugate gradients with Jacobi's preconditioner.

    SciPy's solvers take one column at a time. This takes all in each product, which is many times faster.
    """
    transposed, scales = matrix.T.tocsr(), 1 / (matrix.power(2).sum(axis=0)[:, None] + np.float32(penalty))
    residual = transposed @ wanted
    solution, direction = np.zeros_like(residual), scales * residual
    size = np.vdot(residual, direction)
    for _ in range(steps):
        if size < 1e-12:
            break
        product = transposed @ (matrix @ direction) + np.float32(penalty) * direction
        step = size / np.vdot(direction, product)
        solution += step * direction
        residual -= step * product
        size, before = np.vdot(residual, scales * residual), size
        direction = scales * residual + size / before * direction
    return np.asarray(solution)


def teach(context: RunContext) -> Description:
    run, corpus, passages = context.run, context.corpus, context.corpus.passages
    assert passages
    own, clock = context.teacher, Clock(context, passages)
    with contextlib.nullcontext(own) if own else open_teacher(run.plan, context.draft.generation.path) as teacher:
        if teacher.prefix:
            _log.info("The teacher reads %r before each text. --teacher-prefix sets that.", teacher.prefix)
        answers = ask(teacher, passages, clock, context)
    with threadpool_limits(run.plan.threads):
        pairs = common_pairs(passages, corpus.vocabulary, answers.passages, run.plan.min_count)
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
    answers: Answers, passages: Passages, pairs: Pairs, clock: Clock, context: RunContext
) -> tuple[Floats, Floats]:
    """The rows of the pieces and words, and those of the pairs."""
    context.report(Progress(stage := "Fitting the table"))
    word_rows = answers.layout.rows_of(passages.words)
    shares = word_rows.T @ np.bincount(passages.ids) / len(passages.ids)
    start = start_rows(answers.alone, shares, _ranks(answers.layout))
    targets, bags = targets_of(answers.embeddings), passages.bags()[answers.passages] @ word_rows
    _require_agreement(unit(bags[:_MOST_JUDGED] @ start), answers.embeddings[:_MOST_JUDGED])
    axes = main_axes(start, targets, context.run.plan.dim)
    start, targets = start @ axes, unit(targets @ axes)
    table = fitted(start, bags, targets)
    of_pairs = fitted_pairs(pairs.bags, bags @ table, targets)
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
