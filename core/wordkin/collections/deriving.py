"""Keeping terms and vectors in step with the documents, whichever training each process holds.

A write extends every complete set of terms, so keyword search never has a gap. It extends the vectors of its own
training if they are complete. Whatever is left behind is caught up in steps, in order of change number.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.collections.backend import Backend, Derived, Kind, State, Writer
from wordkin.collections.document import Document
from wordkin.collections.terms import Analyzer
from wordkin.model import Model

STEP_DOCUMENTS = 2_000
_STEP_CHARACTERS = 2_000_000


def recipes(model: Model) -> dict[Kind, str]:
    return {"terms": Analyzer.of(model.tokenizer).recipe, "vectors": model.id}


def is_current(state: State, model: Model) -> bool:
    return all(state.find(recipe) and not state.missing(recipe) for recipe in recipes(model).values())


def lag(state: State, model: Model) -> int:
    return max(map(state.missing, recipes(model).values()))


def usable_vectors(state: State, model: Model | None) -> Derived | None:
    """Only ever this training's, and only once every document has one."""
    return state.find(model.id) if model and not state.missing(model.id) else None


def upsert(backend: Backend, name: str, model: Model | None, documents: Sequence[Document]) -> None:
    # The slow part comes before the transaction, in which other writers wait.
    texts = [document.text for document in documents]
    vectors = model.embed(texts).vectors if model else None
    terms = {recipes(model)["terms"]: Analyzer.of(model.tokenizer).terms(texts)} if model else {}
    with backend.writing(name) as writer:
        if not documents:
            return
        writer.remove(writer.numbers([document.id for document in documents]))
        before = writer.state
        numbers = writer.append(documents)
        for part in before.complete("terms"):
            writer.add_terms(part, numbers, terms.get(part.recipe) or Analyzer.from_recipe(part.recipe).terms(texts))
        for part in before.complete("vectors"):
            if model and vectors is not None and part.recipe == model.id:
                writer.add_vectors(part, numbers, vectors)


def adopt(writer: Writer, model: Model) -> None:
    """Begin the model's terms and vectors where they are lacking, and discard what nothing will read again."""
    wanted = recipes(model)
    for kind, recipe in wanted.items():
        if not writer.state.find(recipe):
            writer.begin(kind, recipe)
    state = writer.state
    others = [part for part in state.derived if part.recipe not in wanted.values()]
    # One other training is kept: for a process that still holds it, and for a rollback.
    spare = sorted((part for part in others if part.kind == "vectors"), key=lambda part: (part.through, part.key))[:-1]
    if not state.missing(wanted["terms"]):
        spare += [part for part in others if part.kind == "terms"]
    for part in spare:
        writer.discard(part)


def step(backend: Backend, name: str, model: Model) -> bool:
    """Derive for the next documents that lack it. False if another process did the same ones first."""
    with backend.reading(name) as reader:
        state = reader.state
        parts = [state.find(recipe) for recipe in recipes(model).values()]
        behind = [part for part in parts if part and state.missing(part.recipe)] if all(parts) else []
        batches = [
            reader.documents(reader.following(part.through, STEP_DOCUMENTS, _STEP_CHARACTERS)) for part in behind
        ]
    if not all(parts):
        with backend.writing(name) as writer:
            adopt(writer, model)
        return step(backend, name, model)
    return all([_extend(backend, name, model, *work) for work in zip(behind, batches, strict=True)])  # noqa: C419


def _extend(backend: Backend, name: str, model: Model, part: Derived, batch: dict[int, Document]) -> bool:
    numbers, texts = np.array(list(batch)), [document.text for document in batch.values()]
    derived = Analyzer.of(model.tokenizer).terms(texts) if part.kind == "terms" else model.embed(texts).vectors
    with backend.writing(name) as writer:
        now = writer.state.find(part.recipe)
        if now is None or (now.key, now.through) != (part.key, part.through):
            return False
        kept = np.flatnonzero(np.isin(numbers, writer.surviving(numbers)))
        if len(kept) and isinstance(derived, list):
            writer.add_terms(part, numbers[kept], [derived[at] for at in kept])
        elif len(kept) and not isinstance(derived, list):
            writer.add_vectors(part, numbers[kept], derived[kept])
        adopt(writer, model)
    return True
