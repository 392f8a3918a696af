"""The files of a model's word vectors: writing them, opening them, and rebuilding their index."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from wordkin.errors import ModelFolderError
from wordkin.folder.generations import NewGeneration
from wordkin.folder.manifest import EXACT, IndexInfo, Manifest, read_manifest
from wordkin.folder.reading import Capabilities, Capability, StoredModel
from wordkin.folder.writing import Draft, writing
from wordkin.index import Index, build_index
from wordkin.support.arrays import Floats, lengths, unit
from wordkin.support.cores import in_background, usable_cores
from wordkin.text.tokenizer import Phrases
from wordkin.words.lexicon import Lexicon, Vectors
from wordkin.words.pieces import Pieces, PiecesInfo, Splitter, Unspelt
from wordkin.words.subwords import Subwords
from wordkin.words.vocabulary import Affixes, Vocabulary

SPELLINGS = "words.txt"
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
PIECES = "pieces.json"
PIECE_VECTORS = "piece-vectors.npy"
PIECE_KEYS = "piece-keys.npy"
INPUT_WEIGHTS = "input-weights.npy"
OUTPUT_WEIGHTS = "output-weights.npy"


def add_vectors(draft: Draft, blocks: Iterable[Floats]) -> None:
    """Store the served vectors, which come at their own length and some rows at a time."""
    norms = []

    def directions() -> Iterator[Floats]:
        for block in blocks:
            norms.append(lengths(block))
            yield unit(block)

    draft.generation.save_rows(UNITS, directions())
    draft.generation.save_rows(NORMS, norms)


def add_vocabulary(draft: Draft, vocabulary: Vocabulary, cores: int) -> None:
    """Add the words and their index, once their vectors are there."""
    add_words(draft, vocabulary)
    draft.sections["index"] = _add_index(draft.generation, build_index(draft.array(UNITS), cores))


@contextlib.contextmanager
def indexing(draft: Draft, cores: int) -> Iterator[None]:
    """Build the words' index unless it is there. With several cores, that happens while the block runs."""
    if (draft.generation.path / INDEX).exists():
        yield
        return
    building = in_background(lambda: build_index(draft.array(UNITS), cores), cores)
    yield
    draft.sections["index"] = _add_index(draft.generation, building())


def add_words(draft: Draft, vocabulary: Vocabulary) -> None:
    """Store the words without an index. Until they have one, searches are exact."""
    draft.add_bytes(SPELLINGS, vocabulary.text.data)
    draft.generation.save(OFFSETS, vocabulary.offsets)
    draft.generation.save(ALPHABETICAL, vocabulary.alphabetical)
    draft.generation.save(COUNTS, vocabulary.counts)
    draft.generation.save(DOCUMENT_COUNTS, vocabulary.document_counts)
    if vocabulary.affixes:
        draft.sections["affixes"] = vocabulary.affixes.model_dump(mode="json")
    units = draft.array(UNITS)
    draft.sections |= {"words": len(units), "dim": units.shape[1], "index": EXACT}


def add_pieces(draft: Draft, pieces: Pieces) -> None:
    draft.add_bytes(PIECES, pieces.splitter.definition.encode())
    draft.add_matrix(PIECE_VECTORS, pieces.table)
    if keyed := len(pieces.splitter.keys):
        draft.generation.save(PIECE_KEYS, pieces.splitter.keys)
    info = PiecesInfo(rows=len(pieces.table), unknown=pieces.splitter.unknown, keyed=keyed)
    draft.sections["pieces"] = info.model_dump()
    if pieces.unspelt:
        draft.sections["unspelt"] = pieces.unspelt.model_dump()


def raw_weights(stored: StoredModel, name: str) -> Floats | None:
    """Map INPUT_WEIGHTS or OUTPUT_WEIGHTS, if the model has them."""
    return stored.array(name, np.float32, stored.manifest.words, stored.manifest.dim) if name in stored else None


def reindex(folder: Path) -> Manifest:
    """Build a model's index anew. Its vectors, its id and the generation kept for rollback stay as they are."""
    read_manifest(folder)
    with writing(folder) as writer:
        current = read_manifest(folder)
        if not current.words:
            raise ModelFolderError(f"{folder} has no vocabulary to index. If it is ELMo, import it with --vocabulary.")
        kept = {name: file for name, file in current.files.items() if name != INDEX}
        stored = StoredModel(folder, current.model_copy(update={"files": kept})).verify()
        generation = NewGeneration(folder)
        for name in kept:
            generation.adopt(name, stored.path(name))
        units = stored.array(UNITS, np.float32, current.words, current.dim)
        index = _add_index(generation, build_index(units, usable_cores()))
        changes = {"index": index, "generation": generation.name, "files": generation.seal()}
        manifest = current.model_copy(update=changes)
        writer.publish(generation, manifest)
        return manifest


def _add_index(generation: NewGeneration, index: Index) -> IndexInfo:
    if index.codes is not None:
        index.write(generation.part(INDEX))
    return index.info


def _open(model: Capabilities) -> Lexicon | None:
    stored, manifest = model.stored, model.stored.manifest
    if not (words := manifest.words):
        return None
    vocabulary = Vocabulary(
        stored.bytes(SPELLINGS),
        stored.array(OFFSETS, np.int64, words + 1),
        stored.array(ALPHABETICAL, np.int32, words),
        stored.array(COUNTS, np.int64, words),
        stored.array(DOCUMENT_COUNTS, np.int64, words),
        manifest.section("affixes", Affixes),
    )
    vectors = Vectors(stored.array(UNITS, np.float32, words, manifest.dim), stored.array(NORMS, np.float32, words))
    subwords = None
    if info := manifest.subwords:
        bucket_rows = stored.array(NGRAM_ROWS, np.int32, info.buckets) if NGRAM_ROWS in stored else None
        rows = info.buckets if bucket_rows is None else info.rows
        subwords = Subwords(info, stored.array(NGRAMS, np.float32, rows, manifest.dim), bucket_rows)
    phrases = Phrases(stored.bytes(PHRASES).data) if PHRASES in stored else None
    index = Index.open(stored, INDEX, vectors.units)
    return Lexicon(manifest.tokenizer, vocabulary, vectors, subwords, phrases, index, manifest.corpus, _pieces(stored))


def _pieces(stored: StoredModel) -> Pieces | None:
    if not (info := stored.manifest.section("pieces", PiecesInfo)):
        return None
    keys = stored.array(PIECE_KEYS, np.uint64, info.keyed) if info.keyed else np.zeros(0, np.uint64)
    splitter = Splitter(str(stored.bytes(PIECES).data, "utf-8"), info.unknown, keys)
    table = stored.array(PIECE_VECTORS, np.float32, info.rows, stored.manifest.dim)
    return Pieces(splitter, table, stored.manifest.section("unspelt", Unspelt))


def _describe(model: Manifest) -> dict[str, object]:
    if not model.words:
        return {}
    recall = f"recall@10 {model.index.recall.words:.3f} for words and {model.index.recall.analogies:.3f} for analogies"
    pieces = model.section("pieces", PiecesInfo)
    spelling = f"{pieces.rows:,} word pieces" if pieces else "none"
    return {
        "Vectors": f"{model.words:,} words x {model.dim}",
        "Subwords": model.subwords.model_dump() if model.subwords else spelling,
        "Index": f"{model.index.kind}, {recall}",
    }


WORDS = Capability(
    name="words",
    open=_open,
    lacking="has vectors only for words in sentences. For everything else, import it again with --vocabulary and a "
    "list of words.",
    files=(
        SPELLINGS,
        COUNTS,
        DOCUMENT_COUNTS,
        UNITS,
        NORMS,
        NGRAMS,
        NGRAM_ROWS,
        PHRASES,
        PIECES,
        PIECE_VECTORS,
        PIECE_KEYS,
    ),
    other_files=(OFFSETS, ALPHABETICAL, INDEX),
    sections=("words", "dim", "index", "subwords", "pieces", "unspelt", "affixes"),
    identity=lambda model: [
        model.model_dump_json(include={"tokenizer", "subwords", "corpus", "pieces", "unspelt", "affixes"})
    ],
    describe=_describe,
)
