"""A run of `--teacher`, from its corpus to its files.

1. The teacher reads each piece and each common word alone. That is where their rows start.
2. It reads the passages, and the rows are fitted to its embeddings of them.
3. Long passages then tune the rows as they do without a teacher, which suits them to search.
"""

import logging

import numpy as np
from threadpoolctl import threadpool_limits

from wordkin.arrays import Floats, Ints, row_blocks, unit
from wordkin.encoders.tables import WordTableInfo
from wordkin.folder.manifest import Description
from wordkin.progress import Progress
from wordkin.words import files
from wordkin.words.hashing import keys_of, random_directions
from wordkin.words.pieces import Pieces
from wordkin_trainer.corpus.passages import Passages
from wordkin_trainer.run.interface import RunContext
from wordkin_trainer.teaching import fitting
from wordkin_trainer.teaching.agreement import agreement
from wordkin_trainer.teaching.lesson import Lesson, take_lesson
from wordkin_trainer.teaching.teacher import open_teacher
from wordkin_trainer.texts.crops import Schedule, tune

_log = logging.getLogger(__name__)

_MOST_HELD_OUT, _HELD_OUT_SHARE, _MOST_COMPARED = 300, 20, 10_000
_LONG_PASSAGE = 40
_CROP_STEPS, _CROP_RATE, _TEMPERATURE = 600, 0.1, 0.125


def teach(context: RunContext) -> Description:
    run, corpus, passages = context.run, context.corpus, context.corpus.passages
    assert passages
    with open_teacher(run.plan) as teacher:
        lesson = take_lesson(teacher, passages, context)
    with threadpool_limits(run.plan.threads):
        table, held_out = _table(lesson, passages, context)
    context.report(Progress("Indexing"))
    _store(table, lesson, context)
    read_words = int(passages.lengths[lesson.passages].sum())
    training = {"algorithm": "taught", "teacher": teacher.name, "dim": table.shape[1], "words_read": read_words}
    return Description(
        tokenizer=run.tokenizer,
        corpus=corpus.info,
        training={name: value for name, value in run.choices.items() if name != "teacher_model"} | training,
        fingerprint=run.fingerprint,
        held_out=held_out,
    )


def _table(lesson: Lesson, passages: Passages, context: RunContext) -> tuple[Floats, dict[str, float]]:
    plan, word_rows = context.run.plan, lesson.rows_of(passages.words)
    shares = word_rows.T @ np.bincount(passages.ids) / len(passages.ids)
    start, targets = fitting.start_rows(lesson.alone, shares, _ranks(lesson)), fitting.targets_of(lesson.embeddings)
    axes = fitting.main_axes(start, targets, plan.dim)
    start, targets, bags = start @ axes, unit(targets @ axes), passages.bags()[lesson.passages] @ word_rows

    def taught(stage: str, held_out: int) -> Floats:
        context.report(Progress(stage))
        table, long = fitting.fitted(start, bags[held_out:], targets[held_out:]), passages.lengths >= _LONG_PASSAGE
        # Crops of a sentence undo what the teacher taught, so they count only as far as the text is long passages.
        rate = _CROP_RATE * (passages.lengths[long].sum() / len(passages.ids)) ** 2
        long[lesson.passages[:held_out]] = False
        cropped = passages.only(long)
        schedule = Schedule(min(len(cropped), _CROP_STEPS), rate, _TEMPERATURE, plan.seed)
        tune(table, cropped.ids, cropped.starts, word_rows, schedule, stage, context.report)
        return table

    scores = {}
    if held := min(len(targets) // _HELD_OUT_SHARE, _MOST_HELD_OUT):
        ours = unit(bags[:_MOST_COMPARED] @ taught("Scoring on held-out texts", held))
        scores = agreement(ours, lesson.embeddings[:_MOST_COMPARED], held)
    if not scores:
        _log.info("The teacher read too few different passages for a held-out score.")
    return taught("Fitting to all the texts", 0), scores


def _ranks(lesson: Lesson) -> Ints:
    """Tokenizers list their pieces from the commonest down, after any markers and single characters."""
    ranks = np.arange(len(lesson.alone) - len(lesson.words))
    vocabulary = lesson.splitter.tokenizer.get_vocab()
    first = min((row for piece, row in vocabulary.items() if len(piece) > 1 and piece.isalpha()), default=0)
    return np.where(ranks < first, 50, ranks - first)


def _store(table: Floats, lesson: Lesson, context: RunContext) -> None:
    corpus, draft = context.corpus, context.draft
    pieces = Pieces(lesson.splitter, table[: len(table) - len(lesson.words)])
    words = corpus.vocabulary.words()
    word_rows = lesson.rows_of(words)

    def vectors(block: slice) -> Floats:
        rows: Floats = word_rows[block] @ table
        foreign = np.flatnonzero(np.diff(word_rows[block].indptr) == 0)
        rows[foreign] = random_directions(keys_of(words[block.start + at] for at in foreign), table.shape[1])
        return rows

    files.add_vectors(draft, map(vectors, row_blocks(len(words), table.shape[1])))
    files.add_pieces(draft, pieces)
    draft.sections["encoder"] = WordTableInfo().model_dump()
    if corpus.phrases:
        draft.add_bytes(files.PHRASES, corpus.phrases)
    files.add_vocabulary(draft, corpus.vocabulary, context.run.plan.threads)
