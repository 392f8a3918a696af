"""Which text encoder a stored model has, and its files."""

from collections.abc import Iterable

import numpy as np
from pydantic import Field, RootModel

from wordkin.encoders.centroid import CentroidEncoder, LearnedEncoder
from wordkin.encoders.interface import TextEncoder, Tuned, TunedInfo, Weighting
from wordkin.encoders.piece_mean import PieceMeanEncoder, PieceMeanInfo
from wordkin.encoders.tables import (
    PLAIN_WORD,
    PairsInfo,
    StemTable,
    StemTableInfo,
    WordPairs,
    WordTable,
    WordTableInfo,
)
from wordkin.errors import ModelFolderError
from wordkin.folder.manifest import Description
from wordkin.folder.reading import Capabilities, Capability, Columns, StoredModel
from wordkin.folder.writing import Draft
from wordkin.support.arrays import Floats, Ints, Keys
from wordkin.words.files import WORDS
from wordkin.words.lexicon import Lexicon

STEM_KEYS = "stem-keys.npy"
STEM_VECTORS = "stem-vectors.npy"
STEM_TURN = "stem-turn.npy"
PLAIN_WORDS = "plain-words.bin"
PAIR_WORDS = "pair-words.npy"
PAIR_VECTORS = "pair-vectors.npy"
TUNED_FILES = "tuned-examples.npy", "tuned-embeddings.npy", "tuned-terms.npy", "untuned-vectors.npy"

_NUMBERS_AT_ONCE = 2**22

_Info = StemTableInfo | WordTableInfo | PieceMeanInfo


class _Section(RootModel[_Info]):
    root: _Info = Field(discriminator="method")


def encoder_info(model: Description) -> _Info | None:
    """Read the manifest's section on the text encoder. A model that only has centroids of word vectors has none."""
    section = model.section("encoder", _Section)
    return section.root if section else None


def add_stem_table(
    draft: Draft, keys: Keys, blocks: Iterable[Floats], unseen_weight: float, turn: Floats | None = None
) -> None:
    draft.generation.save(STEM_KEYS, keys)
    draft.generation.save_rows(STEM_VECTORS, blocks)
    if turn is not None:
        draft.generation.save(STEM_TURN, turn)
    info = StemTableInfo(rows=len(keys), unseen_weight=unseen_weight, turned_from=None if turn is None else len(turn))
    draft.sections["encoder"] = info.model_dump(exclude_none=True)


def add_plain_words(draft: Draft, table: StemTable, rare: Iterable[str]) -> None:
    """Store the hashes of the corpus's words, so that a process starts warm. They change no vector."""
    if len(words := table.plain_table(rare)):
        draft.add_bytes(PLAIN_WORDS, words.tobytes())


def add_pairs(draft: Draft, words: Ints, vectors: Floats) -> None:
    if len(words):
        draft.generation.save(PAIR_WORDS, words.astype(np.uint32))
        draft.add_matrix(PAIR_VECTORS, vectors)
        draft.sections["pairs"] = PairsInfo(rows=len(words)).model_dump()


def add_tuned(draft: Draft, tuned: Tuned) -> None:
    arrays: list[Keys | Floats] = [tuned.examples, tuned.embeddings, tuned.terms, tuned.untuned]
    for name, array in zip(TUNED_FILES, arrays, strict=True):
        draft.generation.save(name, array)
    info = TunedInfo(examples=len(tuned.examples), rows=len(tuned.terms), recipe=tuned.recipe)
    draft.sections["tuned"] = info.model_dump()


def pairs_of(encoder: TextEncoder) -> WordPairs | None:
    return encoder.table.pairs if isinstance(encoder, LearnedEncoder) else None


def stem_table_of(encoder: TextEncoder) -> StemTable | None:
    return encoder.table if isinstance(encoder, LearnedEncoder) and isinstance(encoder.table, StemTable) else None


def _open(model: Capabilities) -> TextEncoder | None:
    if not (lexicon := model.get(WORDS)):
        return None
    stored = model.stored
    encoder = _encoder(stored, lexicon)
    if info := stored.manifest.section("tuned", TunedInfo):
        examples, embeddings, terms, untuned = TUNED_FILES
        encoder.tuned = Tuned(
            stored.array(examples, np.uint64, info.examples),
            stored.array(embeddings, np.float32, info.examples, encoder.dim),
            stored.array(terms, np.uint64, info.rows),
            stored.array(untuned, np.float32, info.rows, encoder.dim),
            info.recipe,
        )
    return encoder


def _encoder(stored: StoredModel, lexicon: Lexicon) -> TextEncoder:
    model_id, info = stored.manifest.model_id, encoder_info(stored.manifest)
    if info is None:
        return CentroidEncoder(model_id, lexicon)
    if isinstance(info, StemTableInfo):
        keys = stored.array(STEM_KEYS, np.uint64, info.rows)
        vectors = stored.array(STEM_VECTORS, np.float32, info.rows, lexicon.vectors.dim)
        turn = stored.array(STEM_TURN, np.float32, info.turned_from, lexicon.vectors.dim) if info.turned_from else None
        shipped = np.frombuffer(stored.bytes(PLAIN_WORDS) if PLAIN_WORDS in stored else b"", PLAIN_WORD)
        return LearnedEncoder(model_id, StemTable(lexicon, keys, vectors, info.unseen_weight, turn, shipped))
    if lexicon.pieces is None:
        raise ModelFolderError(f"The manifest in {stored.folder} lacks the model's word pieces. Make the model again.")
    if isinstance(info, WordTableInfo):
        return LearnedEncoder(model_id, WordTable(lexicon, _pairs(stored, lexicon)))
    return PieceMeanEncoder(model_id, lexicon, info)


def _pairs(stored: StoredModel, lexicon: Lexicon) -> WordPairs | None:
    if not (info := stored.manifest.section("pairs", PairsInfo)):
        return None
    vectors = stored.array(PAIR_VECTORS, np.float32, info.rows, lexicon.vectors.dim)
    return WordPairs(lexicon.vocabulary, stored.array(PAIR_WORDS, np.uint32, info.rows, 2), vectors)


def _describe(model: Description) -> dict[str, object]:
    match encoder_info(model):
        case StemTableInfo(rows=rows):
            texts = f"a learned table of {rows:,} stems"
        case WordTableInfo():
            texts = "sums of the taught word vectors"
        case PieceMeanInfo():
            texts = "means of word pieces"
        case None:
            return {"Texts": "centroids of the word vectors"} if model.words else {}
    if pairs := model.section("pairs", PairsInfo):
        texts += f" and {pairs.rows:,} word pairs"
    if tuned := model.section("tuned", TunedInfo):
        texts += f", tuned on {tuned.examples:,} examples"
    return {"Texts": texts}


def _columns(encoder: TextEncoder, weighting: Weighting | None) -> Columns:
    return Columns(
        "embeddings",
        answer=lambda texts: {"embedding": encoder.embed(texts, weighting).vectors},
        parquet_types=lambda arrow: {"embedding": arrow.list_(arrow.float32(), encoder.dim)},
        batch_size=_NUMBERS_AT_ONCE // encoder.dim + 1,
    )


ENCODER = Capability(
    open=_open,
    lacking=WORDS.lacking,
    files=(STEM_KEYS, STEM_VECTORS, STEM_TURN, PAIR_WORDS, PAIR_VECTORS),
    other_files=(PLAIN_WORDS, *TUNED_FILES),
    sections=("encoder", "pairs", "tuned"),
    identity=lambda model: [model.model_dump_json(include={"encoder"})] if encoder_info(model) else [],
    describe=_describe,
    columns=_columns,
)
