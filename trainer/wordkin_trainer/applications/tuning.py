"""`wordkin tune`: a new version of a model, whose table for texts has moved towards some examples."""

import logging
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from wordkin import InputError, Model
from wordkin.encoders.files import ENCODER, add_tuned
from wordkin.encoders.interface import Tuned, example_keys
from wordkin.errors import TrainingError
from wordkin.folder.manifest import Description, Manifest
from wordkin.folder.writing import Draft
from wordkin.kinds import KINDS, publish
from wordkin.support.arrays import Bools, Doubles, Floats, Ints, Keys, starts_of
from wordkin.support.progress import Progress, Report, silent
from wordkin.words import files
from wordkin.words.subwords import keys_of
from wordkin_trainer.applications.base_model import drafting
from wordkin_trainer.applications.labelled import Labelled
from wordkin_trainer.questions import Questions
from wordkin_trainer.texts.examples import RECIPES, Examples, Found, Texts, add_replaced, found, merged, tuned

FEWEST_TO_JUDGE = 10
"""With fewer new examples, none is held out."""
TOLERANCE = 0.005
MOST_EXAMPLES, OTHER_DOCUMENTS = 50_000, 10_000

_FOLDS, _ENOUGH_HELD_OUT, _MOST_SCORED = 5, 300, 2_000
_ENOUGH_TO_TELL = 30
_LIKELY, _SURE = 1, 2.5
"""Standard errors."""

_log = logging.getLogger(__name__)


class Scores(NamedTuple):
    """nDCG@10 by centroid search, over so many examples."""

    before: float
    after: float
    examples: int


@dataclass(frozen=True)
class Tuning:
    manifest: Manifest
    held_out: Scores | None
    """The scores of examples that a trial table was not tuned on."""
    given: Scores
    """The scores of the examples themselves, which say only that they were learnt."""


def tune(given: Questions | Labelled, base: Model, out: str | os.PathLike[str], report: Report = silent) -> Tuning:
    """Tune the table and publish the model in `out`. That may be its own folder, which then gets a new version."""
    encoder = base.require(ENCODER)
    if base.manifest.kind != "words":
        raise InputError(f"{base.name} is of the kind {base.manifest.kind}. Tune the model that it was made from.")
    written, examples = _of_labels(given) if isinstance(given, Labelled) else _of_questions(given)
    if len(examples.questions) > MOST_EXAMPLES:
        raise InputError(f"There are over {MOST_EXAMPLES:,} different examples. Give a sample of them.")
    asked = [written[at] for at in examples.questions.tolist()]
    keys = example_keys(asked)
    with drafting(out) as draft:
        before = Texts.of(encoder, written)
        if not before.embeddings(examples.questions).any():
            raise InputError("The examples have no words. Check their columns.")
        is_new = ~encoder.tuned.has_seen(asked) if encoder.tuned else np.ones(len(asked), bool)
        recipe, held_out = _judged(before, examples, keys, is_new, report)
        after = tuned(before, examples, RECIPES[recipe], "Tuning on all examples", report)
        is_moved = (after.rows != before.rows).any(axis=1)
        if not is_moved.any():
            raise InputError("There is nothing to learn, since every document is a right answer. Give --documents.")
        terms = list(compress(after.terms, is_moved))
        add_replaced(draft, base, terms, after.rows[is_moved])
        by_example = _sorted(keys, after.embeddings(examples.questions))
        by_term = _sorted(keys_of(terms), before.untuned(encoder).rows[is_moved])
        if earlier := encoder.tuned:
            by_example = merged(earlier.examples, earlier.embeddings, *by_example)
            by_term = merged(earlier.terms, earlier.untuned, *by_term)
        add_tuned(draft, Tuned(*by_example, *by_term, recipe))
        manifest = _published(draft, base, held_out)
        scored = examples.questions[:_MOST_SCORED]
        first, last = (float(found(texts, examples, scored).ndcg.mean()) for texts in (before, after))
        return Tuning(manifest, held_out, Scores(first, last, len(scored)))


def _of_labels(labelled: Labelled) -> tuple[list[str], Examples]:
    labels: dict[str, list[str]] = {}
    for text, own in zip(labelled.texts, labelled.labels, strict=True):
        labels.setdefault(text, []).extend(own)
    places = np.arange(len(labels))
    return list(labels), Examples(np.flatnonzero(list(map(len, labels.values()))), places, _marks(labels.values()))


def _of_questions(questions: Questions) -> tuple[list[str], Examples]:
    """Of many documents, the right answers are taken and a sample of the others."""
    answers = [[answer.documents for answer in own] for own in questions.answers.values()]
    count = len(questions.documents)
    groups: dict[int, list[frozenset[int]]] = {}
    for answer in dict.fromkeys(chain.from_iterable(answers)):
        for place in answer:
            groups.setdefault(place, []).append(answer)
    others = np.random.default_rng(0).choice(count, min(count, OTHER_DOCUMENTS), replace=False)
    places = sorted({*groups, *others.tolist()})
    texts = [*questions.answers, *(questions.documents[place].text for place in places)]
    marks = _marks([*answers, *(groups.get(place, []) for place in places)])
    return texts, Examples(np.arange(len(answers)), np.arange(len(answers), len(texts)), marks)


def _marks(groups: Any) -> Any:
    """A sparse matrix with a row for each text, and a 1 in the column of each group that it is in."""
    numbers: dict[object, int] = {}
    rows = [{numbers.setdefault(group, len(numbers)) for group in own} for own in groups]
    columns = np.fromiter(chain.from_iterable(rows), np.int64)
    starts = starts_of(np.fromiter(map(len, rows), np.int64))
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), (len(rows), len(numbers)))


def _judged(texts: Texts, examples: Examples, keys: Ints, is_new: Bools, report: Report) -> tuple[str, Scores | None]:
    """Choose the bold recipe if held-out examples gain by it, and else the gentle one unless they lose by that."""
    if len(np.unique(keys[is_new])) < FEWEST_TO_JUDGE:
        _log.warning("With under %s new examples, none is held out. Check other questions too.", FEWEST_TO_JUDGE)
        return "gentle", None
    report(Progress("Scoring on held-out examples"))
    folds = list(_folds(examples, keys, is_new))
    before = _joined(found(texts, rest, held) for rest, held in folds)
    for name, recipe in RECIPES.items():
        after = _joined(found(tuned(texts, rest, recipe), rest, held) for rest, held in folds)
        scores = Scores(float(before.ndcg.mean()), float(after.ndcg.mean()), len(after.ndcg))
        if scores.examples >= _ENOUGH_TO_TELL and not (_is_positive(before.lead) or _is_positive(after.lead)):
            finding = "Held-out examples are no nearer to their answers, or to texts with their label, than to others"
            break
        has_gained = _is_positive(after.ndcg - before.ndcg, _LIKELY) or _is_positive(after.lead - before.lead, _LIKELY)
        if scores.after >= scores.before - TOLERANCE and (has_gained or name == "gentle"):
            return name, scores
        finding = f"On held-out examples, nDCG@10 fell from {scores.before:.3f} to {scores.after:.3f}"
    raise TrainingError(f"{finding}. No model was written. Check that each example is right, or give more of them.")


def _is_positive(values: Floats | Doubles, standard_errors: float = _SURE) -> bool:
    """Whether their mean is above 0 by more than chance."""
    return bool(values.mean() > standard_errors * values.std() / len(values) ** 0.5)


def _joined(parts: Iterable[Found]) -> Found:
    return Found(*map(np.concatenate, zip(*parts, strict=True)))


def _folds(examples: Examples, keys: Ints, is_new: Bools) -> Iterator[tuple[Examples, Ints]]:
    """Hold out each fifth in turn until that is enough. Copies of an example share a fold."""
    distinct, numbers = np.unique(keys[is_new], return_inverse=True)
    folds = np.full(len(keys), -1)
    folds[is_new] = np.random.default_rng(0).permutation(len(distinct))[numbers] % _FOLDS
    scored = 0
    for fold in range(_FOLDS):
        held = examples.questions[folds == fold][:_MOST_SCORED]
        yield examples.only(folds != fold), held
        scored += len(held)
        if scored >= _ENOUGH_HELD_OUT:
            return


def _sorted(keys: Keys, rows: Floats) -> tuple[Keys, Floats]:
    distinct, firsts = np.unique(keys, return_index=True)
    return distinct, rows[firsts]


def _published(draft: Draft, base: Model, held_out: Scores | None) -> Manifest:
    """Publish the tuned model under its base's fingerprint, so that `train --if-changed` does not undo the tuning."""
    draft.adopt(base.stored, KINDS["words"])
    for name in filter(base.stored.__contains__, (files.INPUT_WEIGHTS, files.OUTPUT_WEIGHTS)):
        draft.generation.adopt(name, base.stored.checked_path(name))
    scores: dict[str, float] = {}
    if held_out:
        scores = {"nDCG@10 before": round(held_out.before, 3), "after": round(held_out.after, 3)}
        scores["examples"] = held_out.examples
    own = {name: getattr(base.manifest, name) for name in Description.model_fields}
    training = base.manifest.training | {"tuned_from": base.id}
    return publish(draft, Description(**own | {"training": training, "held_out": scores}))
