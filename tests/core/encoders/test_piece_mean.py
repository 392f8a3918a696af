import tracemalloc

import numpy as np
import pytest
from fixtures.oracles import unit
from fixtures.static_models import static_model

import wordkin
from wordkin.encoders import piece_mean
from wordkin.formats.importing_static import import_static_model

WORDS = ["the", "river", "sea", "bread", "café"]
TEXTS = [
    "The river.",
    "seas of  bread\nand café",
    "",
    " ",
    "東京",
    "sea 東京 sea",
    "a b c d e f g " * 99,
    "bread " * 700,
]
KINDS = ["WordPiece", "BPE", "ByteLevel", "Unigram"]


@pytest.fixture
def pair(tmp_path):
    def pair(**options):
        (theirs := static_model(WORDS, **options)).save_pretrained(tmp_path / "theirs")
        import_static_model(tmp_path / "theirs", tmp_path / "ours")
        return wordkin.load(tmp_path / "ours"), theirs

    return pair


@pytest.mark.parametrize(
    "options",
    [
        *({"kind": kind} for kind in KINDS),
        *({"dtype": dtype} for dtype in ("float16", "float64", "int8")),
        {"dtype": "float16", "normalize": False},
        {"dtype": "float16", "weights": "float32"},
        {"dtype": "int8", "weights": "float16"},
        {"weights": "float64", "clusters": 7},
        {"max_length": 3},
        {"max_length": None},
    ],
    ids=str,
)
def test_embeddings_equal_model2vecs(pair, options):
    ours, theirs = pair(**options)
    np.testing.assert_allclose(ours.embed(TEXTS).vectors, unit(theirs.encode(TEXTS).astype(np.float32)), atol=1e-5)


def test_an_embedding_does_not_depend_on_its_batch(pair):
    ours, _ = pair(max_length=None)
    texts = [*TEXTS, "the sea " * 20_000, *TEXTS]
    np.testing.assert_array_equal(ours.embed(texts).vectors, [ours.embed(text).vectors[0] for text in texts])
    assert ours.embed([]).vectors.shape == (0, ours.dim)


def test_tokens_are_pieces_and_unknown_words_are_those_that_pieces_cannot_spell(pair):
    embedded = pair()[0].embed(["seas", "море sea море", "море"])
    assert (embedded.unknown, embedded.tokens, embedded.empty) == ([[], ["море"], ["море"]], 6, [2])


def test_half_a_surrogate_pair_is_passed_over(pair):
    vectors = pair()[0].embed(["sea \ud83d", "sea"]).vectors
    np.testing.assert_array_equal(*vectors)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("max_length", [None, 150])
def test_a_text_read_in_parts_has_the_same_pieces(pair, monkeypatch, kind, max_length):
    monkeypatch.setattr(piece_mean, "_CHARACTERS_AT_ONCE", 30)
    monkeypatch.setattr(piece_mean, "_PIECES_AT_ONCE", 7)
    ours, theirs = pair(kind=kind, max_length=max_length)
    texts = [" ".join(TEXTS[:6]) * 20]
    np.testing.assert_allclose(ours.embed(texts).vectors, theirs.encode(texts), atol=1e-5)


@pytest.mark.parametrize("phrase", ["the sea ", "the.sea."])
def test_a_long_text_takes_little_memory(pair, phrase):
    (ours, _), text = pair(max_length=None), phrase * 80_000
    ours.embed("sea")
    tracemalloc.start()
    ours.embed(text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    # The rows of all its pieces would take 10 MB or more.
    assert peak < 3_000_000


def test_the_other_weightings_average_words(pair):
    ours, _ = pair()
    expected = unit(ours.vector("sea") + ours.vector("rivers"))
    np.testing.assert_allclose(ours.embed("sea rivers", "mean").vectors[0], expected, atol=1e-6)
