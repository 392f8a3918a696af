"""A stored model and its queries."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from wordkin.elmo import ELMO, Layer, OneLayer, SenseSimilarity, Sentence, TokenVectors
from wordkin.encoders.files import ENCODER
from wordkin.encoders.interface import DocumentRanking, Embeddings, Text, Weighting, rank_texts
from wordkin.errors import InputError, ModelFolderError
from wordkin.folder.manifest import read_manifest
from wordkin.folder.reading import Capabilities, StoredModel
from wordkin.heads.classifier import CLASSIFIER, Classification
from wordkin.heads.tagger import TAGGER
from wordkin.kinds import capabilities_of
from wordkin.queryable import Queryable, Tagged
from wordkin.support.arguments import typed, typed_methods
from wordkin.support.arrays import Floats, lengths, unit
from wordkin.translator.translator import TRANSLATOR, Translation
from wordkin.words import queries
from wordkin.words.files import WORDS
from wordkin.words.lexicon import Lexicon
from wordkin.words.prediction import PREDICTOR, Prediction
from wordkin.words.queries import (
    DEFAULT_K,
    AnalogyMethod,
    Neighbor,
    OddOneOut,
    Similarity,
    Terms,
    Vector,
    WordCount,
    WordVector,
    terms_of,
)
from wordkin.words.vocabulary import Vocabulary


@typed_methods
class Model(Queryable):
    """A model opened by `wordkin.load`. It may be queried from many threads."""

    _described_as = "a model from wordkin.load"

    def __init__(self, stored: StoredModel) -> None:
        self.stored = stored
        self.manifest = manifest = stored.manifest
        super().__init__(
            stored.name, manifest.model_id, manifest.space, manifest.words, manifest.dim, manifest.tokenizer
        )
        opened = Capabilities(stored, capabilities_of(manifest, stored.folder))
        self.get, self.require = opened.get, opened.require
        """Ask for a capability. If the model lacks it, `get` gives None, and `require` refuses and names the fix."""

    @property
    def lexicon(self) -> Lexicon:
        return self.require(WORDS)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.lexicon.vocabulary

    def __contains__(self, word: str) -> bool:
        """Whether the word is in the vocabulary. A model with subwords has vectors for other words too."""
        return self.lexicon.row(word) is not None

    def vector(self, word: str) -> Floats:
        """The word's vector at its own length."""
        return self.lexicon[word].vector

    def vectors(self, words: Iterable[str]) -> list[Floats | None]:
        """A vector for each word in order, and None for one that has none."""
        return [entry.vector if entry else None for entry in self.lexicon.entries(list(words))]

    def look_up(self, word: str) -> WordVector:
        """The word's vector, with what else the model knows of it."""
        entry = self.lexicon[word]
        return WordVector(entry.word, entry.vector, entry.row is not None, self.lexicon.count(entry.row))

    def unknown(self, words: Iterable[str]) -> list[str]:
        """List the given words that are outside the vocabulary."""
        return [word for word in dict.fromkeys(words) if self.lexicon.row(word) is None]

    def close_spellings(self, word: str) -> list[str]:
        """Suggest words of the vocabulary for one that is outside it: the closest first, and then the commonest."""
        return self.lexicon.close_spellings(word) if self.unknown([word]) else []

    def words(self, prefix: str = "", k: int = DEFAULT_K) -> list[WordCount]:
        """The `k` most frequent words that begin with `prefix`."""
        return queries.most_frequent(self.lexicon, prefix, k)

    def neighbors(
        self,
        positive: Terms = (),
        negative: Terms = (),
        *,
        vector: Vector = None,
        k: int = DEFAULT_K,
        exact: bool = False,
        top_words: int | None = None,
        among: Iterable[str] | None = None,
    ) -> list[Neighbor]:
        """The words nearest to the `positive` words minus the `negative` ones, or to a raw `vector`.

        Each word counts at length 1, or at the weight that it is paired with, and none of them is among the answers.
        `exact` bypasses the index. `top_words` answers from that many most frequent words only, and `among` ranks just
        the words that it lists.
        """
        query = queries.neighbor_query(self.lexicon, k, terms_of(self.dim, positive, negative, vector))
        if among is None:
            return queries.nearest(self.lexicon, [query], exact, top_words)[0]
        if top_words is not None:
            raise InputError("Give either among or top_words.", "among")
        return queries.nearest_among(self.lexicon, query, list(among))

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        k: int = DEFAULT_K,
        method: AnalogyMethod = queries.DEFAULT_METHOD,
        exact: bool = False,
        top_words: int | None = None,
    ) -> list[Neighbor]:
        """`a` is to `b` as `c` is to what? `3cosmul` always scans every word."""
        if method == "3cosadd":
            return self.neighbors([b, c], [a], k=k, exact=exact, top_words=top_words)
        return queries.cosmul(self.lexicon, [a, b, c], k, top_words)

    def similarity(self, a: str, b: str) -> Similarity:
        """The cosine of two words, and the distance between their vectors at their own lengths."""
        first, second = self.vector(a), self.vector(b)
        cosine = float((unit(first) @ unit(second)).clip(-1, 1))
        return Similarity(cosine, float(lengths(first - second)), self.unknown([a, b]))

    def odd_one_out(self, words: Iterable[str]) -> OddOneOut:
        """The word furthest from the mean of all."""
        ranking = queries.by_fit(self.lexicon, list(words))
        return OddOneOut(ranking[-1].word, ranking, self.unknown(words))

    def tokenize(self, text: str) -> list[str]:
        """Tokenize a text as the model's corpus was, phrases included."""
        return self.lexicon.tokenize(text)

    def embed(self, texts: Iterable[Text], weighting: Weighting | None = None) -> Embeddings:
        """Embed each text, which is a string or a list of ready-made tokens, as a vector of length 1."""
        return self.require(ENCODER).embed(list(texts), weighting)

    def document_similarity(
        self, query: Text, texts: Iterable[Text], weighting: Weighting | None = None
    ) -> DocumentRanking:
        """Rank `texts` by the cosine of their embeddings to the query's. One with no known word scores 0."""
        return rank_texts(self.require(ENCODER), query, list(texts), weighting)

    def classify(self, texts: Iterable[str]) -> list[Classification]:
        """Each text's likeliest label, and every label's probability."""
        return self.require(CLASSIFIER).classify(list(texts))

    def tag(self, texts: Iterable[str]) -> Tagged:
        """Find the named entities in each text. An entity is `text[start:end]`."""
        return Tagged(self.require(TAGGER).entities(list(texts)))

    def translate(self, texts: Iterable[str]) -> list[Translation]:
        """Translate each text, sentence by sentence."""
        return self.require(TRANSLATOR).translate(list(texts))

    def recommend(self, items: Iterable[str | int], k: int = DEFAULT_K) -> Prediction:
        """What is likely to follow a history, given with the most recent item last. Its own items are left out."""
        return self.require(PREDICTOR).recommend(list(map(str, items)), k)

    def fill(self, text: str, k: int = DEFAULT_K) -> Prediction:
        """The likeliest words for the blank, written ___."""
        return self.require(PREDICTOR).fill(text, k)

    def contextual(self, sentences: Iterable[Sentence], layer: Layer = "mean") -> list[TokenVectors]:
        """A vector for each token of each sentence, which is a text or a list of tokens."""
        return self.require(ELMO).vectors(list(sentences), layer)

    def contextual_similarity(
        self,
        a: Sentence,
        b: Sentence,
        word: str | None = None,
        *,
        positions: tuple[int, int] | None = None,
        layer: OneLayer = "top",
    ) -> SenseSimilarity:
        """How alike a word is in two sentences; or the tokens at two `positions`, which may be spelt differently."""
        return self.require(ELMO).similarity(a, b, word, positions, layer)

    def _translations(self, target: Queryable, word: str, k: int) -> list[Neighbor] | None:
        return queries.translations(self.lexicon, target.lexicon, word, k) if isinstance(target, Model) else None


@typed
def load(path: str | os.PathLike[str], *, verify: bool = False) -> Model:
    """Open a model folder. Its matrices are memory-mapped and not read, so this is quick.

    With `verify`, every file is first read through and its checksum compared.
    """
    if re.match("(?i)https?:/", str(path)):
        raise ModelFolderError("This takes a model's folder, not a URL. In Python, use wordkin.connect(url).model().")
    folder = Path(path)
    manifest = read_manifest(folder)
    while True:
        try:
            stored = StoredModel(folder, manifest)
            return Model(stored.verify() if verify else stored)
        except (ModelFolderError, FileNotFoundError):
            # A writer may have retired the generation since its manifest was read.
            if (latest := read_manifest(folder)) == manifest:
                raise
            manifest = latest


@typed
def translate(source: Queryable, target: Queryable, word: str, k: int = DEFAULT_K) -> list[Neighbor]:
    """A word's translations in another model, with which the first was aligned."""
    require_one_space(source, target)
    if (found := source._translations(target, word, k)) is None:
        raise InputError("The two models are in different places. Load both, or take both from one server.", "target")
    return found


def require_one_space(source: Queryable, target: Queryable) -> None:
    if source.space != target.space:
        raise InputError(
            f"{source.name!r} and {target.name!r} were never aligned, or one was retrained since, so their vectors "
            "cannot be compared. Run `wordkin align SOURCE TARGET --out DIR`, and use DIR in the source's place.",
            "model",
        )
