"""Keeping terms and embeddings in step with the documents, whichever model version each process holds.

A write extends every complete set of terms, so keyword search never has a gap. It extends the embeddings of its own
model version if they are complete. Whatever is left behind is caught up in steps, in order of change number.
"""

from collections.abc import Sequence

import numpy as np

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Derived, DerivedKind, State, Writer
from wordkin.collections.document import Document
from wordkin.encoders.interface import TextEncoder

STEP_DOCUMENTS = 2_000
_STEP_CHARACTERS = 2_000_000


def recipes(encoder: TextEncoder) -> dict[DerivedKind, str]:
    return {"terms": Analyzer.of(encoder.tokenizer).recipe, "vectors": encoder.id}


def is_current(state: State, encoder: TextEncoder) -> bool:
    return all(state.find(recipe) and not state.missing(recipe) for recipe in recipes(encoder).values())


def lag(state: State, encoder: TextEncoder) -> int:
    return max(map(state.missing, recipes(encoder).values()))


def upsert(backend: Backend, name: str, encoder: TextEncoder | None, documents: Sequence[Document]) -> None:
    # The slow part comes before the transaction, in which other writers wait.
    texts = [document.text for document in documents]
    vectors = encoder.embed(texts).vectors if encoder else None
    terms = {recipes(encoder)["terms"]: Analyzer.of(encoder.tokenizer).terms(texts)} if encoder else {}
    with backend.writing(name) as writer:
        if not documents:
            return
        writer.remove(writer.numbers([document.id for document in documents]))
        before = writer.state
        numbers = writer.append(documents)
        for derived in before.complete("terms"):
            made = terms.get(derived.recipe) or Analyzer.from_recipe(derived.recipe).terms(texts)
            writer.add_terms(derived, numbers, made)
        for derived in before.complete("vectors"):
            if encoder and vectors is not None and derived.recipe == encoder.id:
                writer.add_vectors(derived, numbers, vectors)


def adopt(writer: Writer, encoder: TextEncoder) -> None:
    """Begin the model's terms and vectors where they are lacking, and discard what nothing will read again."""
    wanted = recipes(encoder)
    for kind, recipe in wanted.items():
        if not writer.state.find(recipe):
            writer.begin(kind, recipe)
    state = writer.state
    others = [one for one in state.derived if one.recipe not in wanted.values()]
    # One other model version is kept: for a process that still holds it, and for a rollback.
    spare = sorted((one for one in others if one.kind == "vectors"), key=lambda one: (one.through, one.key))[:-1]
    if not state.missing(wanted["terms"]):
        spare += [one for one in others if one.kind == "terms"]
    for derived in spare:
        writer.discard(derived)


def step(backend: Backend, name: str, encoder: TextEncoder) -> bool:
    """Index the next batch of documents that lag. Gives False if another process did so first."""
    with backend.reading(name) as reader:
        state = reader.state
        begun = [state.find(recipe) for recipe in recipes(encoder).values()]
        behind = [one for one in begun if one and state.missing(one.recipe)] if all(begun) else []
        batches = [reader.documents(reader.following(one.through, STEP_DOCUMENTS, _STEP_CHARACTERS)) for one in behind]
    if not all(begun):
        with backend.writing(name) as writer:
            adopt(writer, encoder)
        return step(backend, name, encoder)
    return all([_extend(backend, name, encoder, *work) for work in zip(behind, batches, strict=True)])  # noqa: C419


def _extend(backend: Backend, name: str, encoder: TextEncoder, derived: Derived, batch: dict[int, Document]) -> bool:
    numbers, texts = np.array(list(batch)), [document.text for document in batch.values()]
    made = Analyzer.of(encoder.tokenizer).terms(texts) if derived.kind == "terms" else encoder.embed(texts).vectors
    with backend.writing(name) as writer:
        now = writer.state.find(derived.recipe)
        if now is None or (now.key, now.through) != (derived.key, derived.through):
            return False
        kept = np.flatnonzero(np.isin(numbers, writer.surviving(numbers)))
        if len(kept) and isinstance(made, list):
            writer.add_terms(derived, numbers[kept], [made[at] for at in kept])
        elif len(kept) and not isinstance(made, list):
            writer.add_vectors(derived, numbers[kept], made[kept])
        adopt(writer, encoder)
    return True
