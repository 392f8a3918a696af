"""Adding and removing documents, and keeping embeddings in step with them whichever model version a process holds.

A write extends the embeddings of its own model version if they are complete. Whatever is left behind is caught up in
steps, in order of change number. Removing must work on a full disk too: that is how a user makes room.
"""

from collections.abc import Callable

import numpy as np
import orjson

from wordkin.collections.analyzer import Analyzer
from wordkin.collections.backend import Backend, Reader, State, Writer
from wordkin.collections.document import Document
from wordkin.collections.index.cache import Indexes
from wordkin.encoders.interface import TextEncoder
from wordkin.errors import StoreFullError
from wordkin.support.arrays import Ints, batch_slices, held_in

STEP_DOCUMENTS = 2_000
_STEP_CHARACTERS = 2_000_000

Choice = Callable[[Reader], Ints]


def is_current(state: State, encoder: TextEncoder | None) -> bool:
    """Whether a collection's language and embeddings suit its model. With no model, they stay as they are."""
    if encoder is None:
        return True
    return bool(state.usable_vectors(encoder)) and state.tokenizer == Analyzer.name_for(encoder.tokenizer)


def lag(state: State, encoder: TextEncoder | None) -> int:
    """Count the documents that must be embedded, or stemmed in another language."""
    if encoder is None:
        return 0
    return state.missing(encoder.id) if state.tokenizer == Analyzer.name_for(encoder.tokenizer) else state.documents


def upsert(backend: Backend, name: str, encoder: TextEncoder | None, batch: list[Document], replaced: Choice) -> int:
    """Store documents in place of those that `replaced` chooses, which must include any with their ids.

    Gives how many were removed.
    """
    while True:
        # The slow part comes before the transaction, in which other writers wait.
        with backend.reading(name) as reader:
            kept = _unchanged(reader, batch)
        unchanged = np.array(sorted(kept.values()), np.int64)
        changed = [document for document in batch if document.id not in kept]
        vectors = encoder.embed([document.text for document in changed]).vectors if encoder else None
        with backend.writing(name) as writer:
            if len(unchanged) and len(writer.surviving(unchanged)) < len(unchanged):
                # Another writer has changed a document that was to be left as it is.
                continue
            removed = np.setdiff1d(replaced(writer), unchanged)
            writer.remove(removed)
            if changed:
                complete = writer.state.usable_vectors(encoder)
                numbers = writer.append(changed)
                if complete and vectors is not None:
                    writer.add_vectors(complete, numbers, vectors)
            return len(removed)


def _unchanged(reader: Reader, documents: list[Document]) -> dict[str, int]:
    """The numbers of the documents that are stored just as they are given, by id."""
    given = {document.id: document for document in documents}
    stored = reader.streamed(reader.numbers(list(given)))
    # As JSON, since Python takes 1, 1.0 and True for equal.
    return {one.id: number for number, one in stored if orjson.dumps(one) == orjson.dumps(given[one.id])}


def adopt(writer: Writer, encoder: TextEncoder) -> None:
    """Begin the model's embeddings if they are lacking, and discard those that nothing will read again."""
    if not writer.state.find(encoder.id):
        writer.begin(encoder.id, encoder.dim)
    if not writer.state.documents:
        writer.use(tokenizer=Analyzer.name_for(encoder.tokenizer))
    others = [one for one in writer.state.embedded if one.model_id != encoder.id]
    # One other model version is kept: for a process that still holds it, and for a rollback.
    for embedded in sorted(others, key=lambda one: (one.through, one.key))[:-1]:
        writer.discard(embedded)


def step(backend: Backend, indexes: Indexes, name: str, encoder: TextEncoder) -> bool:
    """Embed the next batch of documents that lag. Gives False if another process did so first."""
    with backend.reading(name) as reader:
        if embedded := reader.state.find(encoder.id):
            numbers, texts = _next_batch(reader, embedded.through)
    if not embedded:
        with backend.writing(name) as writer:
            adopt(writer, encoder)
        return step(backend, indexes, name, encoder)
    if texts:
        vectors = encoder.embed(texts).vectors
        with backend.writing(name) as writer:
            now = writer.state.find(encoder.id)
            if not now or (now.key, now.through) != (embedded.key, embedded.through):
                return False
            kept = held_in(writer.surviving(numbers), numbers)
            if kept.any():
                writer.add_vectors(now, numbers[kept], vectors[kept])
            adopt(writer, encoder)
    _change_language(backend, indexes, name, encoder)
    return True


def _next_batch(reader: Reader, after: int) -> tuple[Ints, list[str]]:
    """The numbers and texts of the documents that follow."""
    numbers, _, characters = reader.listing(after, reader.state.change, STEP_DOCUMENTS)
    if not len(numbers):
        return numbers, []
    numbers = numbers[next(batch_slices(characters, _STEP_CHARACTERS))]
    return numbers, reader.texts(int(numbers[0]), int(numbers[-1]))


def _change_language(backend: Backend, indexes: Indexes, name: str, encoder: TextEncoder) -> None:
    """Take the model's language once its embeddings are complete. The index is made first, so that no search waits."""
    tokenizer = Analyzer.name_for(encoder.tokenizer)
    with backend.reading(name) as reader:
        if reader.state.tokenizer == tokenizer or reader.state.missing(encoder.id):
            return
        indexes.keywords(reader, Analyzer.named(tokenizer))
    with backend.writing(name) as writer:
        writer.use(tokenizer=tokenizer)


def remove(backend: Backend, name: str, choose: Choice) -> int:
    """Remove the chosen documents in one transaction. Only where the disk has no room for that, in several."""
    try:
        return _remove(backend, name, choose, None)
    except StoreFullError:
        return _remove_in_batches(backend, name, choose)


def drop(backend: Backend, name: str) -> int:
    try:
        return _drop(backend, name)
    except StoreFullError:
        removed = _remove_in_batches(backend, name, lambda reader: reader.matching(None))
        with backend.extra_room():
            return removed + _drop(backend, name)


def _remove_in_batches(backend: Backend, name: str, choose: Choice) -> int:
    with backend.reading(name) as reader:
        most = len(choose(reader)) + 1
    removed = 0
    while True:
        try:
            with backend.extra_room():
                count = _remove(backend, name, choose, most)
        except StoreFullError:
            most //= 2
            if not most:
                raise
        else:
            removed += count
            if count < most:
                return removed


def _remove(backend: Backend, name: str, choose: Choice, most: int | None) -> int:
    with backend.writing(name) as writer:
        numbers = choose(writer)[:most]
        writer.remove(numbers)
    return len(numbers)


def _drop(backend: Backend, name: str) -> int:
    with backend.writing(name) as writer:
        writer.drop()
        return writer.state.documents
