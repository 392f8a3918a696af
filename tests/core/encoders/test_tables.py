import dataclasses
import math
import tracemalloc
from collections import Counter

import numpy as np
import pytest
import Stemmer
from fixtures.oracles import unit

import wordkin
from wordkin import InputError
from wordkin.encoders import centroid
from wordkin.encoders.centroid import LearnedEncoder
from wordkin.encoders.files import ENCODER
from wordkin.encoders.tables import StemTable
from wordkin.text.tokenizer import Phrases
from wordkin.words.subwords import keys_of, random_directions

STEMS = ["sea", "river", "new", "york", "Sea", "rivers", "haus", "ışık"]
ROWS = dict(zip(STEMS, np.random.default_rng(0).normal(size=(len(STEMS), 12)).astype(np.float32), strict=True))
UNSEEN_WEIGHT = 2.5


def encoder_over(lexicon):
    order = np.argsort(keys := keys_of(ROWS))
    return LearnedEncoder("id", StemTable(lexicon, keys[order], np.array([*ROWS.values()])[order], UNSEEN_WEIGHT))


def guess(stem, dim=12):
    return random_directions(keys_of([stem]), dim)[0]


def vector_of(encoder, text):
    return encoder.embed([text]).vectors[0]


@pytest.fixture
def lexicon(publish, tmp_path):
    def lexicon(**tokenizer):
        return publish(tmp_path, ["sea", "new_york", "new", "york"], np.eye(4, 12), **tokenizer).lexicon

    return lexicon


@pytest.fixture
def encoder(lexicon):
    return encoder_over(lexicon())


@pytest.fixture(scope="module")
def texts(topics):
    chance, words = np.random.default_rng(0), [*topics[0], *topics[2], "rivers", *(f"odd{n}" for n in range(30))]
    return [" ".join(chance.choice(words, size)) for size in (0, 1, 60, 3, 0, 200, 9, 0)]


def test_a_text_is_the_sum_of_its_stems_rows_with_repeats_damped(encoder):
    embedded = encoder.embed(["Rivers, the river and a SEA; the river!"])
    expected = (1 + math.log(3)) * ROWS["river"] + ROWS["sea"]
    expected += UNSEEN_WEIGHT * ((1 + math.log(2)) * guess("the") + guess("and") + guess("a"))
    assert embedded.vectors[0] == pytest.approx(unit(expected), abs=1e-6)
    assert (embedded.unknown, embedded.tokens) == ([["rivers", "the", "river", "and", "a"]], 8)


@pytest.mark.parametrize("weighting", [None, "learned"])
def test_a_trained_model_embeds_by_its_stored_table(model, texts, weighting):
    stored = {name: np.load(model.stored.checked_path(f"stem-{name}.npy")) for name in ("keys", "vectors")}
    rows = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))
    weight = model.require(ENCODER).table.unseen_weight
    for text, found in zip(texts, model.embed(texts, weighting).vectors, strict=True):
        expected = np.zeros(24)
        for stem, count in Counter(Stemmer.Stemmer("en").stemWords(text.split())).items():
            expected += (1 + math.log(count)) * rows.get(int(keys_of([stem])[0]), weight * guess(stem, 24))
        assert found == pytest.approx(unit(expected), abs=1e-5)


@pytest.mark.parametrize("batch", [200, 2**18])
def test_a_vector_depends_on_neither_its_batch_nor_the_order_of_its_words(model, texts, monkeypatch, batch):
    monkeypatch.setattr(centroid, "_BATCH_CHARACTERS", batch)
    together, alone = model.embed(texts), [model.embed([text]) for text in texts]
    assert np.array_equal(together.vectors, [one.vectors[0] for one in alone])
    assert (together.unknown, together.tokens) == ([one.unknown[0] for one in alone], 273)
    assert np.array_equal(model.embed(" ".join(text.split()[::-1]) for text in texts).vectors, together.vectors)


@pytest.mark.parametrize("size", [1, 7])
@pytest.mark.parametrize(("module", "limit"), [(centroid, "_TERMS_AT_ONCE"), (centroid, "_CHARACTERS_AT_ONCE")])
def test_a_long_text_gives_the_same_vector_in_parts_as_whole(model, texts, monkeypatch, module, limit, size):
    whole = model.embed(texts)
    monkeypatch.setattr(module, limit, size)
    parted = model.embed(texts)
    assert np.array_equal(parted.vectors, whole.vectors)
    assert (parted.unknown, parted.tokens) == (whole.unknown, whole.tokens)
    assert np.array_equal(parted.vectors, [model.embed([text]).vectors[0] for text in texts])


def test_the_rows_of_a_long_text_are_not_all_held_at_once(publish, tmp_path, monkeypatch):
    monkeypatch.setattr(centroid, "_TERMS_AT_ONCE", 50)
    lexicon, words = publish(tmp_path, ["a", "b"], np.eye(2, 1_000)).lexicon, [f"w{n}" for n in range(2_000)]
    encoder = LearnedEncoder("id", StemTable(lexicon, keys_of("a"), np.ones((1, 1_000), np.float32), 1))
    tracemalloc.start()
    found = vector_of(encoder, " ".join(words))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    rows = random_directions(keys_of(words), 1_000)
    assert found == pytest.approx(unit(rows.sum(axis=0)), abs=1e-5)
    assert peak < rows.nbytes / 2


def test_only_a_text_with_no_word_is_zero(encoder):
    embedded = encoder.embed(["", "qwerty", "?!", "語", " "])
    assert np.linalg.norm(embedded.vectors, axis=1) == pytest.approx([0, 1, 0, 1, 0])
    assert embedded.empty == [0, 2, 4]
    assert encoder.embed(["", "?!"]).empty == [0, 1]


def test_no_texts_give_no_rows(encoder):
    embedded = encoder.embed([])
    assert (embedded.vectors.shape, embedded.unknown, embedded.tokens) == ((0, 12), [], 0)


@pytest.mark.parametrize(
    ("tokenizer", "text", "stems"),
    [
        ({"case": "keep"}, "Sea RIVERS", ["sea", "river"]),
        ({"kind": "whitespace"}, "Sea rivers", ["Sea", "rivers"]),
        ({"kind": "whitespace", "case": "lower"}, "Sea RIVERS", ["sea", "rivers"]),
        ({"language": "de"}, "Häusern", ["haus"]),
        ({"language": "tr", "case": "keep"}, "IŞIKLAR", ["ışık"]),
        ({"language": "xx"}, "Rivers", ["rivers"]),
    ],
    ids=str,
)
def test_the_tokenizer_decides_what_a_stem_is(lexicon, tokenizer, text, stems):
    expected = unit(sum(ROWS[stem] for stem in stems))
    assert vector_of(encoder_over(lexicon(**tokenizer)), text) == pytest.approx(expected, abs=1e-6)


def test_half_a_surrogate_pair_is_no_word_unless_tokens_are_ready_made(lexicon):
    assert vector_of(encoder_over(lexicon()), "sea\ud83d \udc00") == pytest.approx(unit(ROWS["sea"]), abs=1e-6)
    assert vector_of(encoder_over(lexicon(kind="whitespace")), "a\ud83d") == pytest.approx(guess("a\ud83d"))


def test_a_phrase_counts_as_its_words_but_as_one_word_in_a_centroid(lexicon):
    encoder = encoder_over(dataclasses.replace(lexicon(), phrases=Phrases(Phrases.encode([[("new", "york")]]))))
    assert vector_of(encoder, "New York") == pytest.approx(unit(ROWS["new"] + ROWS["york"]), abs=1e-6)
    assert encoder.embed(["New York"], "mean").vectors[0] == pytest.approx(np.eye(12)[1])


def test_with_subwords_an_unseen_stem_starts_from_its_spelling(subword_folder):
    model = wordkin.load(subword_folder)
    encoder, direction = encoder_over(model.lexicon), unit(unit(model.vector("oceanfront")) + guess("oceanfront") / 2)
    expected = unit(ROWS["sea"] + UNSEEN_WEIGHT * direction)
    assert vector_of(encoder, "sea oceanfronts") == pytest.approx(expected, abs=1e-6)
    assert not encoder.only_guesses("oceanfronts")


@pytest.mark.parametrize(("text", "expected"), [("qwerty asdf", True), ("qwerty Rivers", False), ("?!", True)])
def test_a_text_is_only_guesses_if_the_table_has_none_of_its_stems(encoder, text, expected):
    assert encoder.only_guesses(text) is expected


def test_a_taught_model_sums_its_word_vectors_and_spells_the_rest(taught):
    assert ("sea" in taught, "seas" in taught) == (True, False)
    embedded = taught.embed(["Sea seas sea 語"])
    expected = (1 + math.log(2)) * taught.vector("sea") + taught.vector("seas")
    expected += taught.lexicon.pieces.unspelt.weight * guess("語", taught.dim)
    assert embedded.vectors[0] == pytest.approx(unit(expected), abs=1e-5)
    assert embedded.unknown == [["seas", "語"]]


def test_a_model_without_a_table_refuses_the_weighting_with_the_fix(plain_model):
    with pytest.raises(InputError, match=r"no learned text vectors.*wordkin train TEXT --from MODEL"):
        plain_model.embed(["sea"], "learned")


def test_an_unknown_weighting_is_refused_with_the_choices(model):
    with pytest.raises(InputError, match=r"learned.*sif"):
        model.embed(["sea"], "tfidf")


def test_only_a_query_with_no_word_at_all_is_refused(model):
    results = model.document_similarity("foo bar", ["", "bar foo"]).results
    assert [(found.score, found.unknown) for found in results] == [(pytest.approx(1), ["bar", "foo"]), (0, [])]
    with pytest.raises(InputError, match="no words"):
        model.document_similarity("?!", ["sea"])
