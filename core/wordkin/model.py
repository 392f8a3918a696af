"""The questions that a word model answers."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from wordkin import documents
from wordkin.applications.parts import Parts
from wordkin.applications.prediction import Predictor
from wordkin.arrays import Floats, Ints
from wordkin.documents import DEFAULT_WEIGHTING, Embeddings, Weighting
from wordkin.elmo.contextual import Elmo, Layer, OneLayer, Sentence
from wordkin.errors import InputError, require_at_least
from wordkin.folder.reading import StoredModel
from wordkin.index.search import Index
from wordkin.lexicon import Entry, Lexicon
from wordkin.results import (
    Classification,
    DocumentRanking,
    DocumentScore,
    Entity,
    Neighbor,
    OddOneOut,
    Prediction,
    Question,
    SenseSimilarity,
    Similarity,
    TokenVectors,
    WordCount,
    WordVector,
)
from wordkin.vectors import best_rows, lengths, row_blocks, unit
from wordkin.vocabulary import Vocabulary

AnalogyMethod = Literal["3cosadd", "3cosmul"]
DEFAULT_METHOD: AnalogyMethod = "3cosadd"
DEFAULT_K = 10
_COSMUL_EPSILON = 1e-6
# Unit vectors that cancel leave rounding noise about this long, which has no meaningful direction.
_CANCELLED = 1e-5


class Model:
    """Word vectors, as `wordkin.load` opens them. One model may be queried from many threads."""

    def __init__(self, stored: StoredModel, table: tuple[Lexicon, Index] | None, parts: Parts) -> None:
        self.stored = stored
        self.manifest = stored.manifest
        self.tokenizer = stored.manifest.tokenizer
        self.parts = parts
        self._table = table

    def require_words(self) -> tuple[Lexicon, Index]:
        if self._table is None:
            raise InputError(
                f"{self.name!r} has vectors only for words in sentences. For everything else, import it again with "
                "--vocabulary and a list of words.",
                "model",
            )
        return self._table

    @property
    def lexicon(self) -> Lexicon:
        return self.require_words()[0]

    @property
    def vocabulary(self) -> Vocabulary:
        return self.lexicon.vocabulary

    @property
    def id(self) -> str:
        """Changes whenever the vectors do. Vectors from models with different ids cannot be compared."""
        return self.manifest.model_id

    @property
    def space(self) -> str:
        """The same for models whose vectors can be compared: one aligned with or built on another has that one's."""
        return self.manifest.space or self.id

    @property
    def name(self) -> str:
        """Its folder's name, with links not followed: a link named `current` serves as `current`."""
        return os.path.basename(os.path.abspath(self.stored.folder))  # noqa: PTH100, PTH119

    @property
    def dim(self) -> int:
        return self.manifest.dim

    def __len__(self) -> int:
        return self.manifest.words

    def __bool__(self) -> bool:
        """True even with no vocabulary."""
        return True

    def __contains__(self, word: str) -> bool:
        """Whether the word is in the vocabulary. A model with subwords has vectors for other words too."""
        return self.lexicon.row(word) is not None

    def __repr__(self) -> str:
        return f"<wordkin.Model {self.id}: {len(self):,} words x {self.dim}>"

    def vector(self, word: str) -> Floats:
        """The word's vector at its own length."""
        return self.lexicon[word].vector

    def vectors(self, words: Iterable[str]) -> list[Floats | None]:
        """A vector for each word in order, and None for one that has none."""
        return [entry.vector if entry else None for entry in self.lexicon.entries(_several(words))]

    def look_up(self, word: str) -> WordVector:
        """The word's vector, with what else the model knows of it."""
        entry = self.lexicon[word]
        return WordVector(entry.word, entry.vector, entry.row is not None, self._count(entry.row))

    def unknown(self, words: Iterable[str]) -> list[str]:
        """Those of `words` that are outside the vocabulary."""
        return [word for word in dict.fromkeys(words) if word not in self]

    def words(self, prefix: str = "", k: int = DEFAULT_K) -> list[WordCount]:
        """The `k` most frequent words that begin with `prefix`."""
        require_at_least(1, k=k)
        return [WordCount(self.vocabulary[row], self._count(row)) for row in self.lexicon.completions(prefix, k)]

    def neighbors(
        self,
        positive: str | Sequence[str] = (),
        negative: str | Sequence[str] = (),
        *,
        vector: ArrayLike | None = None,
        k: int = DEFAULT_K,
        exact: bool = False,
        top_words: int | None = None,
    ) -> list[Neighbor]:
        """The words nearest to the `positive` words minus the `negative` ones, or to a raw `vector`.

        Each word counts at length 1, and none of them is among the answers. `exact` bypasses the index.
        `top_words` answers from that many most frequent words only.
        """
        question = self.question(positive, negative, vector=vector, k=k)
        return self.answers([question], exact=exact, top_words=top_words)[0]

    def question(
        self,
        positive: str | Sequence[str] = (),
        negative: str | Sequence[str] = (),
        *,
        vector: ArrayLike | None = None,
        k: int = DEFAULT_K,
    ) -> Question:
        """The quick half of `neighbors`, which finds any fault in the query."""
        require_at_least(1, k=k)
        added, taken = self._entries(positive), self._entries(negative)
        if (vector is None) == (not added and not taken):
            raise InputError("Give either words (positive, negative) or a vector.", "positive")
        if vector is None:
            signs = np.array([1] * len(added) + [-1] * len(taken), np.float32)
            query = signs @ self._directions(added + taken)
        else:
            query = self._direction_of(vector)
        if (length := np.sqrt(query @ query)) < _CANCELLED:
            raise InputError("The query adds up to a zero vector, which has no neighbours. Change a word or value.")
        return Question(query / length, {entry.row for entry in added + taken}, k)

    def answers(
        self, questions: Sequence[Question], *, exact: bool = False, top_words: int | None = None
    ) -> list[list[Neighbor]]:
        """The other half, for one or more questions. Several take less time together than apart."""
        require_at_least(1, top_words=top_words)
        directions = np.array([question.direction for question in questions])
        _, index = self.require_words()
        found = index.search(directions, max(asked.depth for asked in questions), exact=exact, top=top_words)
        return [self._ranked(*best, asked.own, asked.k) for best, asked in zip(found, questions, strict=True)]

    def analogy(
        self,
        a: str,
        b: str,
        c: str,
        *,
        k: int = DEFAULT_K,
        method: AnalogyMethod = DEFAULT_METHOD,
        exact: bool = False,
        top_words: int | None = None,
    ) -> list[Neighbor]:
        """`a` is to `b` as `c` is to what? 3CosMul (Levy and Goldberg 2014) always scans every word."""
        if method not in get_args(AnalogyMethod):
            raise InputError(f"There is no method {method!r}. Choose from {get_args(AnalogyMethod)}.", "method")
        if method == "3cosadd":
            return self.neighbors([b, c], [a], k=k, exact=exact, top_words=top_words)
        require_at_least(1, k=k, top_words=top_words)
        entries = self._entries([a, b, c])
        units, asked = self.lexicon.vectors.units[:top_words], self._directions(entries)
        scores = np.empty(len(units), np.float32)
        for block in row_blocks(*units.shape):
            to_a, to_b, to_c = ((1 + units[block] @ asked.T) / 2).clip(0, 1).T
            scores[block] = to_b * to_c / (to_a + _COSMUL_EPSILON)
        rows = best_rows(scores, k + len(entries))
        return self._ranked(rows, scores[rows], {entry.row for entry in entries}, k)

    def similarity(self, a: str, b: str) -> Similarity:
        """The cosine of two words, and the distance between their vectors at their own lengths."""
        first, second = self.vector(a), self.vector(b)
        cosine = float(_cosines(unit(first), unit(second)))
        return Similarity(cosine, float(lengths(first - second)), self.unknown([a, b]))

    def odd_one_out(self, words: Sequence[str]) -> OddOneOut:
        """The word furthest from the mean of all."""
        entries = self._entries(words)
        if len(entries) < 3:
            raise InputError(f"An odd one out needs at least 3 words, not {len(entries)}.", "words")
        directions = self._directions(entries)
        scores = _cosines(directions, unit(directions.mean(axis=0)))
        ranking = [Neighbor(entries[i].word, float(scores[i])) for i in np.argsort(-scores, kind="stable")]
        return OddOneOut(ranking[-1].word, ranking, self.unknown(words))

    def tokenize(self, text: str) -> list[str]:
        """The text cut as the model's corpus was, phrases included."""
        return self.lexicon.tokenize(text)

    def embed(self, texts: Iterable[str], weighting: Weighting = DEFAULT_WEIGHTING) -> Embeddings:
        """Each text as the weighted centroid of its known words, at length 1."""
        return documents.embed(self.lexicon, self.manifest.corpus, _several(texts), weighting)

    def document_similarity(
        self, query: str, texts: Iterable[str], weighting: Weighting = DEFAULT_WEIGHTING
    ) -> DocumentRanking:
        """Rank `texts` by the cosine of their centroids to the query's. One with no known word scores 0."""
        asked = self.embed([query], weighting)
        if asked.empty:
            unknown = ", ".join(map(repr, asked.unknown[0][:10]))
            cause = f"The model knows none of the query's words: {unknown}." if unknown else "The query has no words."
            raise InputError(f"{cause} Use words from the text that the model was trained on.", "query")
        embedded = self.embed(texts, weighting)
        scores = _cosines(embedded.vectors, asked.vectors[0])
        order = np.argsort(-scores, kind="stable").tolist()
        results = [DocumentScore(i, float(scores[i]), embedded.unknown[i]) for i in order]
        return DocumentRanking(results, asked.unknown[0])

    def classify(self, texts: Iterable[str]) -> list[Classification]:
        """Each text's likeliest label, and every label's probability."""
        if self.parts.classifier is None:
            raise InputError(f"{self.name!r} is not a classifier. Make one with `wordkin train-classifier`.", "model")
        texts = _several(texts)
        return self.parts.classifier.classify(texts, self.embed(texts).vectors)

    def tag(self, texts: Iterable[str]) -> list[list[Entity]]:
        """The names in each text, each of which is `text[start:end]`."""
        if self.parts.tagger is None:
            raise InputError(f"{self.name!r} is not a tagger. Make one with `wordkin train-tagger`.", "model")
        return self.parts.tagger.entities(_several(texts), self.lexicon, self.parts.elmo)

    def recommend(self, items: Iterable[str], k: int = DEFAULT_K) -> Prediction:
        """What is likely to follow a history, given with the most recent item last. Its own items are left out."""
        return self._predictor(k).recommend(_several(items), k)

    def fill(self, text: str, k: int = DEFAULT_K) -> Prediction:
        """The likeliest words for the blank, written ___."""
        return self._predictor(k).fill(text, k, self.manifest.corpus.tokens)

    def contextual(self, sentences: Iterable[Sentence], layer: Layer = "mean") -> list[TokenVectors]:
        """A vector for each token of each sentence, which is a text or a list of tokens."""
        return self.elmo.vectors([sentences] if isinstance(sentences, str) else list(sentences), layer)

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
        return self.elmo.similarity(a, b, word, positions, layer)

    @property
    def elmo(self) -> Elmo:
        if self.parts.elmo is None:
            raise InputError(
                f"{self.name!r} has one vector for each word, whatever the sentence. Make a model with "
                "`wordkin train --algorithm elmo`, or import published ELMo weights.",
                "model",
            )
        return self.parts.elmo

    def _predictor(self, k: int) -> Predictor:
        require_at_least(1, k=k)
        if self.parts.predictor is None:
            raise InputError(
                f"{self.name!r} has no output weights, which prediction needs. GloVe, most imports and derived models "
                "have none. Use a model trained as skipgram, cbow or fasttext.",
                "model",
            )
        return self.parts.predictor

    def _count(self, row: int | None) -> int | None:
        if self.manifest.corpus.estimated:
            return None
        return 0 if row is None else int(self.vocabulary.counts[row])

    def _entries(self, words: str | Iterable[str]) -> list[Entry]:
        return self.lexicon.require(_several(words))

    def _directions(self, entries: Sequence[Entry]) -> Floats:
        return unit(np.array([entry.vector for entry in entries], np.float32).reshape(-1, self.dim))

    def _direction_of(self, vector: ArrayLike) -> Floats:
        values = np.asarray(vector, np.float64)
        if values.shape != (self.dim,):
            raise InputError(f"The vector has {values.size} values, and the model's have {self.dim}.", "vector")
        if not np.isfinite(values).all():
            raise InputError("The vector holds NaN or infinity. Send finite numbers.", "vector")
        # Scaled first, since any finite float64 is fair input and few of them fit a float32.
        return unit((values / (np.abs(values).max() or 1)).astype(np.float32))

    def _ranked(self, rows: Ints, scores: Floats, without: set[int | None], k: int) -> list[Neighbor]:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [Neighbor(self.vocabulary[row], score) for row, score in pairs if row not in without][:k]


def _several(items: str | Iterable[str]) -> list[str]:
    return [items] if isinstance(items, str) else list(items)


def _cosines(units: Floats, direction: Floats) -> Floats:
    return np.asarray(units @ direction).clip(-1, 1)
