"""Keeping terms and embeddings in step with the documents, whichever model version each process holds.

A write extends every complete set of terms, so keyword search never has a gap. It extends the embeddings of its own
model version if they are complete. Whatever is left behind is caught up in steps, in order of change number.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import orjson

from wordkin.arrays import Ints
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Derived, DerivedKind, Reader, State, Writer
from wordkin.collections.document import Document
from wordkin.collections.fetching import streamed
from wordkin.encoders.interface import TextEncoder

STEP_DOCUMENTS = 2_000
_STEP_CHARACTERS = 2_000_000

Choice = Callable[[Reader], Ints]


def recipes(state: State, encoder: TextEncoder | None) -> dict[DerivedKind, str]:
    """With no model, a collection keeps its language, and its terms still follow this release's rules."""
    if encoder is None:
        return {"terms": Analyzer.from_recipe(state.terms.recipe).recipe}
    return {"terms": Analyzer.of(encoder.tokenizer).recipe, "vectors": encoder.id}


def is_current(state: State, encoder: TextEncoder | None) -> bool:
    return all(state.find(recipe) and not state.missing(recipe) for recipe in recipes(state, encoder).values())


def lag(state: State, encoder: TextEncoder | None) -> int:
    return max(map(state.missing, recipes(state, encoder).values()))


def upsert(
    backend: Backend, name: str, encoder: TextEncoder | None, documents: Sequence[Document], replaced: Sequence[Choice]
) -> None:
    """The documents take the place of all that any of `replaced` chooses, which must include those with their ids."""
    while not _upsert(backend, name, encoder, documents, replaced):
        continue


def _upsert(
    backend: Backend, name: str, encoder: TextEncoder | None, documents: Sequence[Document], replaced: Sequence[Choice]
) -> bool:
    """Gives False, having done nothing, if another writer changed a document that was to be left as it is."""
    # The slow part comes before the transaction, in which other writers wait.
    with backend.reading(name) as reader:
        kept = _unchanged(reader, documents)
    unchanged, changed = np.array(sorted(kept.values()), np.int64), [one for one in documents if one.id not in kept]
    texts = [document.text for document in changed]
    vectors = encoder.embed(texts).vectors if encoder else None
    terms_by = functools.cache(lambda analyzer: analyzer.terms(texts))
    if encoder:
        terms_by(Analyzer.of(encoder.tokenizer))
    with backend.writing(name) as writer:
        if len(unchanged) and len(writer.surviving(unchanged)) < len(unchanged):
            return False
        writer.remove(np.setdiff1d(np.concatenate([choose(writer) for choose in replaced]), unchanged))
        if not changed:
            return True
        before = writer.state
        numbers = writer.append(changed)
        for derived in before.complete("terms"):
            writer.add_terms(derived, numbers, terms_by(Analyzer.from_recipe(derived.recipe)))
        for derived in before.complete("vectors"):
            if encoder and vectors is not None and derived.recipe == encoder.id:
                writer.add_vectors(derived, numbers, vectors)
    return True


def _unchanged(reader: Reader, documents: Sequence[Document]) -> dict[str, int]:
    """The numbers of the documents that are stored just as they are given, by id."""
    given, kept = {document.id: document for document in documents}, {}
    for number, stored in streamed(reader, reader.numbers(list(given))):
        # As JSON, since Python takes 1, 1.0 and True for equal.
        if orjson.dumps(stored) == orjson.dumps(given[stored.id]):
            kept[stored.id] = number
    return kept


def adopt(writer: Writer, encoder: TextEncoder | None) -> None:
    """Begin the model's terms and vectors where they are lacking, and discard what nothing will read again."""
    wanted = recipes(writer.state, encoder)
    for kind, recipe in wanted.items():
        if not writer.state.find(recipe):
            writer.begin(kind, recipe)
    state = writer.state
    others = [one for one in state.derived if one.recipe not in wanted.values()]
    # One other model version is kept: for a process that still holds it, and for a rollback.
    versions = sorted((one for one in others if one.kind == "vectors"), key=lambda one: (one.through, one.key))
    spare = versions[:-1] if encoder else []
    if not state.missing(wanted["terms"]):
        spare += [one for one in others if one.kind == "terms"]
    for derived in spare:
        writer.discard(derived)


def step(backend: Backend, name: str, encoder: TextEncoder | None) -> bool:
    """Index the next batch of documents that lag. Gives False if another process did so first."""
    with backend.reading(name) as reader:
        state = reader.state
        begun = [state.find(recipe) for recipe in recipes(state, encoder).values()]
        behind = [one for one in begun if one and state.missing(one.recipe)] if all(begun) else []
        batches = [reader.texts(reader.following(one.through, STEP_DOCUMENTS, _STEP_CHARACTERS)) for one in behind]
    if not all(begun):
        with backend.writing(name) as writer:
            adopt(writer, encoder)
        return step(backend, name, encoder)
    return all([_extend(backend, name, encoder, *work) for work in zip(behind, batches, strict=True)])  # noqa: C419


def _extend(backend: Backend, name: str, encoder: TextEncoder | None, derived: Derived, batch: dict[int, str]) -> bool:
    numbers, texts = np.array(list(batch)), list(batch.values())
    embedder = encoder if derived.kind == "vectors" else None
    made = embedder.embed(texts).vectors if embedder else Analyzer.from_recipe(derived.recipe).terms(texts)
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
