"""Training the tagger with CRFsuite, and reading its weights back into plain arrays."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress, cycle
from pathlib import Path
from typing import Any

import numpy as np

from wordkin import InputError, Model
from wordkin.elmo import ELMO
from wordkin.folder.manifest import Manifest
from wordkin.heads.linear import Linear
from wordkin.heads.tagger import OUTSIDE, VECTORS_SEEN, Tagger, features_of, in_context, vectors_of
from wordkin.support.arrays import Floats
from wordkin.support.lazy import require
from wordkin.support.progress import Progress, Report, silent
from wordkin_trainer.applications.base_model import adopt_base, drafting, publish_head
from wordkin_trainer.applications.conll import Sentence, read_conll
from wordkin_trainer.job import refuse_unless_small

FEWEST_SENTENCES = 10
MOST_LABELS = 100

_PENALTY = 0.5
_ITERATIONS = 80
# CRFsuite's time grows with every number that it is shown, so vectors are cut to their main directions.
_DIRECTIONS = (32, 100, 32)
_SCALES = (1.2, 2.0, 1.2)
_CONTEXT_DIRECTIONS, _CONTEXT_SCALE, _CONTEXT_PASSAGES = 128, 2.0, 1_000
_COMMON_WORDS = 30_000
_FIFTHS = 5
_USELESS_F1, _ENOUGH_TO_JUDGE = 0.03, 100


def train_tagger(
    file: str | os.PathLike[str],
    base: Model,
    out: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    tag_column: str | None = None,
    report: Report = silent,
) -> Manifest:
    with drafting(out, base) as draft:
        sentences = read_conll(file, encoding, tag_column)
        labels = _label_counts(sentences)
        if len(sentences) < FEWEST_SENTENCES:
            raise InputError(
                f"{file} has only {len(sentences)} sentences. Give at least {FEWEST_SENTENCES}, and if you can a "
                "thousand, with an empty line after each."
            )
        if not labels:
            raise InputError(f"Every tag in {file} is O, so it has no names to learn from. Tag some, as in B-PER.")
        if len(labels) > MOST_LABELS:
            raise InputError(f"{file} has {len(labels):,} kinds of name, and a tagger takes {MOST_LABELS}. Merge some.")
        adopt_base(draft, base, "tagger")
        report(Progress("Scoring on held-out sentences"))
        kept, held = split(sentences)
        scores = score(fit(kept, base), held, kept)
        if scores["F1"] < _USELESS_F1:
            refuse_unless_small(
                f"The tagger finds next to none of the held-out names: its F1 is {scores['F1']:.3f}",
                "Check --tag-column, and that each tag belongs to its token.",
                is_small=(_label_counts(kept) & _label_counts(held)).total() < _ENOUGH_TO_JUDGE,
            )
        report(Progress("Training on all sentences"))
        fit(sentences, base).add_to(draft)
        return publish_head(draft, base, "tagger", {"sentences": len(sentences)}, scores)


def _label_counts(sentences: Sequence[Sentence]) -> Counter[str]:
    return Counter(label for sentence in sentences for *_, label in sentence.spans)


def split(sentences: Sequence[Sentence], fifth: int = _FIFTHS - 1) -> tuple[list[Sentence], list[Sentence]]:
    """Hold out a fifth of the documents, since names recur within one. Where none are marked, one long stretch."""
    documents = np.unique([sentence.document for sentence in sentences], return_inverse=True)[1]
    consecutive = np.arange(len(sentences)) * _FIFTHS // len(sentences)
    fifths = documents % _FIFTHS if documents.max() >= _FIFTHS else consecutive
    return list(compress(sentences, fifths != fifth)), list(compress(sentences, fifths == fifth))


def score(tagger: Tagger, held: Sequence[Sentence], kept: Sequence[Sentence]) -> dict[str, float]:
    """F1 by exact span and label, of all names and of those that are spelt like none in `kept`."""
    seen = {tuple(one.tokens[first:end]) for one in kept for first, end, _ in one.spans}
    true = {(at, *span) for at, one in enumerate(held) for span in one.spans}
    tagged = tagger.spans(one.tokens for one in held)
    found = {(at, *span) for at, spans in enumerate(tagged) for span in spans}
    unseen = {name for name in true | found if tuple(held[name[0]].tokens[name[1] : name[2]]) not in seen}

    def f1(first: set[Any], second: set[Any]) -> float:
        return round(2 * len(first & second) / max(len(first) + len(second), 1), 4)

    return {"F1": f1(true, found), "F1 on unseen names": f1(true & unseen, found & unseen), "names": len(true)}


def fit(sentences: Sequence[Sentence], base: Model, penalty: float = _PENALTY) -> Tagger:
    passages, answers = zip(*_passages(sentences), strict=True)
    views = [*_views(base), _context_view(passages, base)]
    names = [f"v{side} {axis}" for side, view in enumerate(views) for axis in range(view.shape[1])]
    # CRFsuite drops a feature whose values add up to less than minfreq, and those of vectors may be negative.
    settings = {
        "c2": penalty,
        "max_iterations": _ITERATIONS,
        "feature.possible_transitions": True,
        "feature.minfreq": -1e30,
    }
    # The base install has it wherever there is a wheel.
    pycrfsuite = require("pycrfsuite", "Training a tagger", "python-crfsuite")
    trainer = pycrfsuite.Trainer(params=settings, verbose=False)
    for (tokens, context), tags in zip(in_context(passages, base.get(ELMO)), answers, strict=True):
        vectors = vectors_of(tokens, base.lexicon)
        hashes = features_of(tokens, [bool(row.any()) for row in vectors[1:-1]])
        seen = [*(vectors[side : side + len(tokens)] for side in range(VECTORS_SEEN)), context]
        values = np.hstack([rows @ view for rows, view in zip(seen, views, strict=True)])
        rows = zip(hashes.tolist(), values.tolist(), strict=True)
        items = [
            dict.fromkeys(map(str, own), 1.0) | {n: v for n, v in zip(names, row, strict=True) if v}
            for own, row in rows
        ]
        trainer.append(items, tags)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "crf")
        trainer.train(path)
        with pycrfsuite.Tagger().open(path) as trained:
            return _as_arrays(trained.info(), views, base)


def _views(base: Model) -> list[Floats]:
    common = base.lexicon.vectors.units[:_COMMON_WORDS]
    axes = np.linalg.eigh(common.T @ common)[1][:, ::-1]
    return [(axes[:, :count] * scale).astype(np.float32) for count, scale in zip(_DIRECTIONS, _SCALES, strict=True)]


def _context_view(passages: Sequence[Sequence[str]], base: Model) -> Floats:
    """ELMo's main directions in this very text, scaled alike whatever the size of the network."""
    if base.get(ELMO) is None:
        return np.zeros((0, 0), np.float32)
    sample = passages[:: len(passages) // _CONTEXT_PASSAGES + 1]
    rows = np.vstack([context for _, context in in_context(sample, base.get(ELMO))])
    variances, axes = (part[..., -_CONTEXT_DIRECTIONS:] for part in np.linalg.eigh(np.cov(rows.T)))
    return np.asarray(axes * _CONTEXT_SCALE / np.sqrt(variances.sum() or 1), np.float32)


def _passages(sentences: Sequence[Sentence]) -> Iterator[tuple[list[str], list[str]]]:
    """Join some sentences into short passages, so that the tagger learns where a full stop ends a name."""
    tokens: list[str] = []
    tags: list[str] = []
    for sentence, last in zip(sentences, cycle([True, False, True, False, False, True])):
        own = [OUTSIDE] * len(sentence.tokens)
        for first, end, label in sentence.spans:
            own[first:end] = [f"B-{label}"] + [f"I-{label}"] * (end - first - 1)
        tokens, tags = tokens + sentence.tokens, tags + own
        if last or tokens[-1] not in ".!?。":
            yield tokens, tags
            tokens, tags = [], []
    if tokens:
        yield tokens, tags


def _as_arrays(crf: Any, views: list[Floats], base: Model) -> Tagger:
    tags = {tag: place for place, tag in enumerate(sorted({*crf.labels, OUTSIDE}, reverse=True))}
    features = sorted({int(name) for name, _ in crf.state_features if name.isdecimal()}) or [0]
    rows = {str(feature): row for row, feature in enumerate(features)}
    by_feature = np.zeros((len(features), len(tags)), np.float32)
    by_view = [np.zeros((len(view), len(tags)), np.float32) for view in views]
    for (name, tag), weight in crf.state_features.items():
        if name in rows:
            by_feature[rows[name], tags[tag]] = weight
        else:
            side, axis = map(int, name[1:].split())
            by_view[side][:, tags[tag]] += weight * views[side][:, axis]
    transitions = np.zeros((len(tags), len(tags)), np.float32)
    for (before, after), weight in crf.transitions.items():
        transitions[tags[before], tags[after]] = weight
    by_vector, by_context = np.stack(by_view[:-1]), by_view[-1] if len(by_view[-1]) else None
    weights = Linear(list(tags), np.array(features, np.uint32), by_feature, by_vector)
    return Tagger(weights, transitions, by_context, base.lexicon, base.get(ELMO))
