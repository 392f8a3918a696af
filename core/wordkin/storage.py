"""Which files a model consists of: `publish` writes them and `load` maps them."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import JsonValue

from wordkin.applications import parts
from wordkin.applications.classifier import Classifier
from wordkin.applications.tagger import Tagger
from wordkin.arrays import Floats
from wordkin.cores import usable_cores
from wordkin.elmo.architecture import NETWORK, Architecture
from wordkin.errors import ModelFolderError
from wordkin.folder.generations import NewGeneration
from wordkin.folder.manifest import Description, IndexInfo, Labelling, Manifest, Recall, StoredFile, read_manifest
from wordkin.folder.reading import StoredModel
from wordkin.folder.writing import FolderWriter, writing
from wordkin.index.build import build_index
from wordkin.index.search import Index
from wordkin.lexicon import Lexicon
from wordkin.model import Model
from wordkin.phrases import Phrases
from wordkin.subwords import Subwords
from wordkin.vectors import Vectors, lengths, row_blocks, unit
from wordkin.vocabulary import Vocabulary

WORDS = "words.txt"
OFFSETS = "word-offsets.npy"
ALPHABETICAL = "word-order.npy"
COUNTS = "counts.npy"
DOCUMENT_COUNTS = "document-counts.npy"
UNITS = "vectors.npy"
NORMS = "norms.npy"
INDEX = "index.faiss"
NGRAMS = "ngrams.npy"
NGRAM_ROWS = "ngram-rows.npy"
PHRASES = "phrases.txt"
INPUT_WEIGHTS, OUTPUT_WEIGHTS = parts.INPUT_WEIGHTS, parts.OUTPUT_WEIGHTS

# Everything that a word's or a document's vector depends on. With what was learnt on top, it makes `model_id`.
_SERVED = (WORDS, COUNTS, DOCUMENT_COUNTS, UNITS, NORMS, NGRAMS, NGRAM_ROWS, PHRASES, NETWORK)


class Draft:
    """A model on its way into a folder. Nobody sees it before `publish`."""

    def __init__(self, writer: FolderWriter) -> None:
        self._writer = writer
        self._generation = NewGeneration(writer.folder)

    def add_vectors(self, blocks: Iterable[Floats]) -> None:
        """The served vectors at their own length, some rows at a time."""
        norms = []

        def directions() -> Iterator[Floats]:
            for block in blocks:
                norms.append(lengths(block))
                yield unit(block)

        self._generation.save_rows(UNITS, directions())
        self._generation.save_rows(NORMS, norms)

    def add_rows(self, name: str, blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
        """Store an optional part, some rows at a time, and map it back."""
        self._generation.save_rows(name, blocks)
        return np.asarray(np.load(self._generation.path / name, mmap_mode="r"))

    def add_bytes(self, name: str, content: bytes | memoryview) -> None:
        self._generation.part(name).write_bytes(content)

    def add_matrix(self, name: str, matrix: Floats) -> None:
        self.add_rows(name, (matrix[block] for block in row_blocks(*matrix.shape)))

    def add_network(self, architecture: Architecture, weights: Mapping[str, Floats]) -> None:
        self._generation.save_rows(NETWORK, architecture.packed(weights))

    def publish_network(self, description: Description, dim: int) -> Manifest:
        """An ELMo network with no vocabulary."""
        no_index = IndexInfo(kind="exact", candidates=0, recall=Recall(words=1, analogies=1))
        return self._publish(description, 0, dim, no_index)

    def publish(self, vocabulary: Vocabulary, description: Description, cores: int) -> Manifest:
        generation = self._generation
        self.add_bytes(WORDS, vocabulary.text.data)
        generation.save(OFFSETS, vocabulary.offsets)
        generation.save(ALPHABETICAL, vocabulary.alphabetical)
        generation.save(COUNTS, vocabulary.counts)
        generation.save(DOCUMENT_COUNTS, vocabulary.document_counts)
        units = np.load(generation.path / UNITS, mmap_mode="r")
        return self._publish(description, len(vocabulary), units.shape[1], _add_index(generation, units, cores))

    def adopt_vectors(self, base: Model) -> None:
        """Take the base's words, vectors and index as this model's own, so that it outlives the base."""
        base.require_words()
        for name in (*_SERVED, OFFSETS, ALPHABETICAL, INDEX):
            if name in base.stored:
                self._generation.adopt(name, base.stored.checked_path(name))

    def publish_learnt(
        self, base: Model, learnt: Classifier | Tagger, training: dict[str, JsonValue], held_out: dict[str, float]
    ) -> Manifest:
        """After `adopt_vectors`."""
        for name, array in parts.arrays_of(learnt).items():
            self._generation.save(name, array)
        labels = learnt.labels if isinstance(learnt, Classifier) else learnt.tags
        description = Description(
            kind="classifier" if isinstance(learnt, Classifier) else "tagger",
            tokenizer=base.tokenizer,
            corpus=base.manifest.corpus,
            subwords=base.manifest.subwords,
            elmo=base.manifest.elmo,
            training={"from": base.id, **training},
            labelling=Labelling(labels=list(labels), features=len(learnt.features)),
            space=base.space,
            held_out=held_out,
        )
        return self._publish(description, len(base), base.dim, base.manifest.index)

    def _publish(self, description: Description, words: int, dim: int, index: IndexInfo) -> Manifest:
        generation = self._generation
        files = generation.seal()
        current = self._writer.current
        manifest = Manifest(
            **dict(description),
            model_id=_model_id(files, description),
            created=datetime.now(UTC).replace(microsecond=0),
            words=words,
            dim=dim,
            index=index,
            generation=generation.name,
            previous=current.generation if current else None,
            files=files,
        )
        self._writer.publish(generation, manifest)
        return manifest


def load(path: str | os.PathLike[str], *, verify: bool = False) -> Model:
    """Open a model folder. Its matrices are memory-mapped and not read, so this is quick.

    With `verify`, every file is first read through and its checksum compared.
    """
    folder = Path(path)
    manifest = read_manifest(folder)
    while True:
        try:
            stored = StoredModel(folder, manifest)
            return _open(stored.verify() if verify else stored)
        except (ModelFolderError, FileNotFoundError):
            # A writer may have retired the generation since its manifest was read.
            if (latest := read_manifest(folder)) == manifest:
                raise
            manifest = latest


def raw_weights(model: Model, name: str) -> Floats | None:
    """INPUT_WEIGHTS or OUTPUT_WEIGHTS, where the model has them."""
    return model.stored.array(name, np.float32, len(model), model.dim) if name in model.stored else None


def reindex(folder: Path) -> Manifest:
    """Build a model's index anew. Its vectors, its id and the generation kept for rollback stay as they are."""
    read_manifest(folder)
    with writing(folder) as writer:
        current = read_manifest(folder)
        if not current.words:
            raise ModelFolderError(f"{folder} has no vocabulary to index. Import it again with --vocabulary.")
        kept = {name: file for name, file in current.files.items() if name != INDEX}
        stored = StoredModel(folder, current.model_copy(update={"files": kept}))
        stored.verify()
        generation = NewGeneration(folder)
        for name in kept:
            generation.adopt(name, stored.path(name))
        index = _add_index(generation, stored.array(UNITS, np.float32, current.words, current.dim), usable_cores())
        changes = {"index": index, "generation": generation.name, "files": generation.seal()}
        writer.publish(generation, manifest := current.model_copy(update=changes))
        return manifest


def _open(stored: StoredModel) -> Model:
    words, dim = stored.manifest.words, stored.manifest.dim
    if not words:
        return Model(stored, None, parts.Parts(None, None, None, parts.open_elmo(stored)))
    vocabulary = Vocabulary(
        stored.bytes(WORDS),
        stored.array(OFFSETS, np.int64, words + 1),
        stored.array(ALPHABETICAL, np.int32, words),
        stored.array(COUNTS, np.int64, words),
        stored.array(DOCUMENT_COUNTS, np.int64, words),
    )
    vectors = Vectors(stored.array(UNITS, np.float32, words, dim), stored.array(NORMS, np.float32, words))
    index = Index.open(stored, INDEX, vectors.units)
    subwords = None
    if info := stored.manifest.subwords:
        bucket_rows = stored.array(NGRAM_ROWS, np.int32, info.buckets) if NGRAM_ROWS in stored else None
        rows = info.buckets if bucket_rows is None else info.rows
        subwords = Subwords(info, stored.array(NGRAMS, np.float32, rows, dim), bucket_rows)
    phrases = Phrases(stored.bytes(PHRASES).data) if PHRASES in stored else None
    lexicon = Lexicon(stored.manifest.tokenizer, vocabulary, vectors, subwords, phrases)
    return Model(stored, (lexicon, index), parts.open_parts(stored, lexicon))


def _add_index(generation: NewGeneration, units: Floats, cores: int) -> IndexInfo:
    index = build_index(units, cores)
    if index.codes is not None:
        index.write(generation.part(INDEX))
    return index.info


def _model_id(files: Mapping[str, StoredFile], description: Description) -> str:
    facts = [files[name].sha256 for name in (*_SERVED, *parts.LEARNT) if name in files]
    facts.append(description.model_dump_json(include={"tokenizer", "subwords", "corpus"}))
    facts += [description.elmo.model_dump_json()] if description.elmo else []
    facts += description.labelling.labels if description.labelling else []
    return hashlib.sha256(" ".join(facts).encode()).hexdigest()[:16]
