"""The teacher reads word pieces, common words and passages, as far as time allows. Nothing that it read is lost."""

import bisect
import functools
import logging
import time
import timeit
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from wordkin.errors import InputError, TrainingError
from wordkin.support.arrays import Floats, Ints, lengths
from wordkin.support.progress import Progress
from wordkin.words.pieces import Splitter
from wordkin.words.subwords import keys_of, random_directions
from wordkin_trainer.context import RunContext
from wordkin_trainer.corpus.word_ids import Passages
from wordkin_trainer.job import ResumableError, Teacher, learned_nothing
from wordkin_trainer.settings import TAUGHT_DIM
from wordkin_trainer.teaching.pieces import TeachersPieces, pieces_of_words, read_pieces
from wordkin_trainer.texts.word_table import Layout, tuning_steps

_log = logging.getLogger(__name__)

_STAGE = "Asking the teacher"
_MOST_WORDS, _MOST_PASSAGES = 30_000, 60_000
_WORDS_TRIED, _FEWEST_TO_JUDGE = 2_000, 100
_MUCH_UNSPELT, _ALL_BUT_UNSPELT = 0.2, 0.9
_FEWEST_IN_A_BATCH = 8
_FITTING_PACES, _PACES_FOR_A_WORD_READ, _PACES_FOR_A_STEP = 25, 5e-5, 0.06
_WRITING_PACES, _PACES_FOR_A_WORD_WRITTEN = 25, 4e-4
PROBE = "a very small boat crossed the quiet lake at dawn while two old friends talked about their long journey home"
"""It heads every batch. A sound teacher gives it nearly the vector of its twin, which is read alone."""
PROBES_TWIN = PROBE.replace("very", "very very")
_SAME_TEXT = 2 / 3
"""Of the usual distance between texts. Twins lie well within this, even with 8-bit weights."""


@dataclass(frozen=True)
class Answers:
    """The teacher's embeddings of what it has read."""

    layout: Layout
    alone: Floats
    """Of each piece and then of each word."""
    passages: Ints
    embeddings: Floats


class Clock:
    """Shares out --max-minutes. What comes after the reading is reckoned in paces, which a slow machine makes long."""

    def __init__(self, context: RunContext, passages: Passages) -> None:
        self._began, self._allowed = context.began - context.run.seconds, context.run.plan.seconds
        self._pace = _pace()
        self._tuning = min(self._pace * _PACES_FOR_A_STEP * tuning_steps(passages), self._allowed / 4)
        self._writing = self._pace * (_WRITING_PACES + _PACES_FOR_A_WORD_WRITTEN * len(context.corpus.vocabulary))

    @property
    def spent(self) -> float:
        return time.monotonic() - self._began

    def left_to_read(self, words_read: int = 0) -> float:
        """Seconds, if the table is then fitted to so many words of text."""
        fitting = self._pace * (_FITTING_PACES + _PACES_FOR_A_WORD_READ * words_read)
        return self.left_to_tune() - self._tuning - fitting

    def left_to_tune(self) -> float:
        return self._allowed - self.spent - self._writing


def _pace() -> float:
    """The seconds that a fixed piece of work takes, on this machine and as busy as it now is."""
    table, rows = np.ones((2**14, 256), np.float32), np.arange(0, 2**26, 4_099) % 2**14
    return timeit.timeit(lambda: table[rows].sum(axis=0), setup=lambda: table[rows], number=32)


def ask(teacher: Teacher, passages: Passages, clock: Clock, context: RunContext) -> Answers:
    if not teacher.splitter:
        return _ask_without_pieces(teacher, passages, clock, context)
    sampled, common = set(passages.words), context.corpus.vocabulary.words(_MOST_WORDS)
    pieces = TeachersPieces(teacher.splitter, common, context.run.tokenizer)
    splitter, words = pieces.splitter(pieces.wanted), [word for word in common if word in sampled]
    _check_spelling(splitter, passages)
    _, counts, is_spelt = splitter.split_words(words)
    # The teacher would give one and the same vector to all the words that it cannot spell.
    words = list(compress(words, is_spelt & (counts > 1)))
    for_passages = clock.left_to_read() / 2
    known = read_pieces(teacher, pieces.wanted, lambda: clock.left_to_read() > for_passages, context.report)
    if len(known) < len(pieces.wanted):
        splitter = pieces.splitter(list(known))
    of_words, read, embeddings = _read_both(teacher, words, passages, clock, context)
    alone = np.concatenate([[known[number] for number in sorted(known)], of_words])
    return Answers(Layout(splitter, len(known), words[: len(of_words)]), alone, read, embeddings)


def _ask_without_pieces(teacher: Teacher, passages: Passages, clock: Clock, context: RunContext) -> Answers:
    sampled, common = set(passages.words), context.corpus.vocabulary.words(_MOST_WORDS)
    # A splitter cuts at underscores, so new_york needs the pieces new and york.
    parts = (part for word in common if word in sampled or "_" in word for part in word.split("_") if part)
    by_count = np.argsort(-np.bincount(passages.ids), kind="stable")[:_MOST_WORDS].tolist()
    splitter, pieces = pieces_of_words(list(parts), [passages.words[at] for at in by_count], context.run.tokenizer)
    alone, read, embeddings = _read_both(teacher, pieces, passages, clock, context)
    guessed = alone.mean(axis=0) + random_directions(keys_of(pieces[len(alone) :]), alone.shape[1])
    return Answers(Layout(splitter, len(pieces), []), np.concatenate([alone, guessed]), read, embeddings)


def _check_spelling(splitter: Splitter, passages: Passages) -> None:
    sample = passages.ids[:: len(passages.ids) // _WORDS_TRIED + 1].tolist()
    is_spelt = splitter.split_words([passages.words[at] for at in sample])[2]
    if (share := 1 - is_spelt.mean()) > _MUCH_UNSPELT:
        finding = f"The teacher cannot spell {share:.0%} of the text's words"
        advice = "Choose one that knows the language, or leave out --teacher."
        if share > _ALL_BUT_UNSPELT and len(passages) >= _FEWEST_TO_JUDGE:
            raise learned_nothing(finding, advice)
        _log.warning("%s, so they will count for little. %s", finding, advice)


def _read_both(
    teacher: Teacher, words: list[str], passages: Passages, clock: Clock, context: RunContext
) -> tuple[Floats, Ints, Floats]:
    """Embeddings of the first words, which passages were read, and their embeddings."""
    order = np.random.default_rng(context.run.plan.seed).permutation(len(passages))[:_MOST_PASSAGES]
    distinct = {passages.text(passage): passage for passage in order.tolist()}
    # Words are spread evenly among the passages, so that some of both are read however little time there is.
    texts = [*words, *distinct]
    turns = np.argsort(np.append(np.linspace(0, 1, len(words)), np.linspace(0, 1, len(distinct))), kind="stable")
    embeddings = _read(teacher, [texts[turn] for turn in turns], clock, context)
    is_word = turns[: len(embeddings)] < len(words)
    of_words, of_passages = embeddings[is_word].astype(np.float32), embeddings[~is_word].astype(np.float32)
    if len(embeddings) < len(texts):
        share = f"{len(of_passages):,} of {len(distinct):,}"
        _log.info("The teacher had time for %s passages. A higher --max-minutes lets it read more.", share)
    answered = np.flatnonzero(of_passages.any(axis=1))
    return of_words, np.array(list(distinct.values()))[answered], of_passages[answered]


def _read(teacher: Teacher, texts: Sequence[str], clock: Clock, context: RunContext) -> NDArray[np.float16]:
    """Embeddings of the first texts, of all if there is time. They are saved in checkpoints."""
    run = context.run
    done, parts, seconds, last_batch = 0, list[NDArray[np.float16]](), run.seconds, 0.0
    twin = functools.cache(lambda: teacher.embed([PROBES_TWIN])[0])
    words = np.cumsum([0, *(text.count(" ") + 1 for text in texts)]).tolist()

    def save() -> None:
        so_far = {"steps": done, "done": words[done] / words[-1], "seconds": seconds}
        saved = run.model_copy(update={"teacher_id": teacher.id, **so_far})
        context.checkpoints.save(saved, context.corpus, [np.concatenate(parts)])

    try:
        if (kept := _already_read(teacher, texts, context)) is not None:
            parts, done = [kept], len(kept)
        while done < len(texts) and (not done or clock.left_to_read(words[done]) > last_batch):
            context.report(Progress(_STAGE, words[done], words[-1]))
            count = max(bisect.bisect(words, words[done] + teacher.batch_words) - 1 - done, _FEWEST_IN_A_BATCH)
            began = clock.spent
            part = _checked(teacher, twin(), texts[done : done + min(count, teacher.batch_size - 1)]).astype(np.float16)
            _check_width(part.shape[1], parts[0].shape[1] if parts else None, run.plan.dim)
            # Time spent waiting for an answer that never comes is not held against the run that resumes.
            parts, done, seconds = [*parts, part], done + len(part), clock.spent
            last_batch = seconds - began
            if context.checkpoints.due:
                save()
    except TrainingError as error:
        saved = "What it has read is saved." if run.fingerprint else "Add --resume to keep what it has read."
        raise ResumableError(f"{error} {saved}" if parts else str(error)) from error
    finally:
        if parts:
            save()
    context.report(Progress(_STAGE, words[done], words[-1]))
    return np.concatenate(parts)


def _already_read(teacher: Teacher, texts: Sequence[str], context: RunContext) -> NDArray[np.float16] | None:
    """The checkpoint's embeddings, unless the rest would come from another model, even one behind the same URL."""
    if not context.resumed:
        return None
    if context.run.teacher_id == teacher.id:
        kept = context.resumed.state(0)
        if len(kept) == len(texts):
            return kept
        [first] = teacher.embed(texts[:1])
        _check_width(len(first), kept.shape[1], context.run.plan.dim)
        if _begins_with(kept[: teacher.batch_size], first):
            return kept
    _log.warning("The teacher has changed since the run was interrupted, so it reads from the beginning.")
    return None


def _checked(teacher: Teacher, twin: Floats, texts: Sequence[str]) -> Floats:
    """Embed a batch, and refuse answers that cannot be those of its texts, so that no checkpoint holds them."""
    rows = teacher.embed([PROBE, *texts])
    # A static model gives zeros for the odd text of which it knows no word.
    if np.count_nonzero(~rows.any(axis=1)) > len(rows) / 2:
        fault = "vectors of zeros"
    elif _begins_with(rows, twin):
        return rows[1:]
    elif np.allclose(rows, rows[0], atol=1e-3):
        fault = "the same vector for every text"
    else:
        fault = "unlike vectors for nearly the same text, so they are random or in the wrong order"
    raise learned_nothing(
        f"The teacher {teacher.name} gave {fault}", "Check that it is an embedding model, and how it is served."
    )


def _begins_with(rows: NDArray[np.floating], vector: Floats) -> bool:
    """Whether the first row is much nearer to `vector` than most of the others are."""
    distances = lengths(rows.astype(np.float32) - vector)
    return bool(distances[0] < _SAME_TEXT * np.median(distances[1:]))


def _check_width(width: int, before: int | None, dim: int) -> None:
    if before not in (None, width):
        raise InputError(
            f"The teacher's vectors had {before} numbers, and now have {width}. "
            "Have the same model answer again, or start over with another --out."
        )
    if width < dim != TAUGHT_DIM:
        raise InputError(f"The teacher's vectors have {width} numbers, so --dim cannot be {dim}. Leave it out.")
