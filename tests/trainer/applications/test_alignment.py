import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin.errors import TrainingError
from wordkin.records.options import ReadingOptions
from wordkin_trainer.applications.alignment import align, listed_pairs


def share_right(source, target, prefixes="ed"):
    found = (wordkin.translate(source, target, f"{prefixes[0]}{n}", 1)[0].word for n in range(100, 300))
    return np.mean([word == f"{prefixes[1]}{n}" for n, word in enumerate(found, 100)])


def test_words_outside_the_list_translate_both_ways(languages):
    _, target, aligned = languages
    assert (aligned.dim, aligned.space) == (20, target.id)
    assert share_right(aligned, target) > 0.97
    assert share_right(target, aligned, "de") > 0.97
    assert aligned.manifest.held_out == {"precision at 1": 1, "words": 10}


def test_with_no_list_shared_spellings_suffice_even_into_fewer_dimensions(languages, tmp_path):
    narrow, wide, _ = languages
    align(wide, narrow, tmp_path)
    assert share_right(wordkin.load(tmp_path), narrow, "de") > 0.97


def test_scores_are_csls(languages):
    _, target, aligned = languages
    cosines = aligned.lexicon.vectors.units @ target.lexicon.vectors.units.T
    scores = 2 * cosines[7] - np.sort(cosines[7])[-10:].mean() - np.sort(cosines, axis=0)[-10:].mean(axis=0)
    expected = [(target.vocabulary[row], pytest.approx(scores[row], abs=1e-5)) for row in np.argsort(-scores)[:5]]
    assert [(found.word, found.score) for found in wordkin.translate(aligned, target, "e7", 5)] == expected


@pytest.mark.parametrize(
    ("name", "head", "line"),
    [
        ("a.txt", "", "e{0} d{0}\n"),
        ("a.txt", "", "e{0}\td{0}\r\n"),
        ("a.csv", "My words\n\nEnglish;German\n", "E{0}; d{0}\n"),
    ],
)
def test_every_form_of_list_gives_the_same_pairs(languages, tmp_path, name, head, line):
    (file := tmp_path / name).write_text(head + "".join(map(line.format, range(30))), newline="")
    assert listed_pairs(file, ReadingOptions(), *languages[:2]).tolist() == [[n, n] for n in range(30)]


@pytest.mark.parametrize(
    ("line", "cause"), [("x{0} y{0}\n", "only 0 of the 30 pairs"), ("d{0} e{0}\n", "Swap its columns")]
)
def test_a_useless_list_is_named(languages, tmp_path, line, cause):
    (file := tmp_path / "a.txt").write_text("".join(map(line.format, range(30))))
    with pytest.raises(InputError, match=cause):
        align(*languages[:2], tmp_path / "out", dictionary=file)


def test_models_with_nothing_in_common_need_a_list(languages, model, tmp_path):
    with pytest.raises(InputError, match="--dictionary"):
        align(model, languages[1], tmp_path)


@pytest.fixture(scope="module")
def wider(tmp_path_factory, train_on_text):
    return wordkin.load(train_on_text(tmp_path_factory.mktemp("wider"), dim=32, seed=2))


def test_texts_keep_their_cosines_and_land_beside_the_targets(model, wider, tmp_path):
    align(model, wider, tmp_path)
    texts = ["rivers and lakes", "the sea", "rice soup", "compilers", "her crown"]
    before, after, theirs = (one.embed([*texts]).vectors for one in (model, wordkin.load(tmp_path), wider))
    assert after @ after.T == pytest.approx(before @ before.T, abs=1e-5)
    assert np.einsum("ij,ij->i", after, theirs).min() > 0.8


def test_a_table_fits_a_narrower_target_that_has_none(plain_model, wider, topics, tmp_path):
    align(wider, plain_model, tmp_path)
    ours = wordkin.load(tmp_path).embed(["soups", "compilers", "rivers"]).vectors
    assert (ours @ plain_model.embed(map(" ".join, topics)).vectors.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_model_without_stems_gets_them_to_meet_a_target_that_has_them(plain_model, wider, topics, tmp_path):
    align(plain_model, wider, tmp_path)
    ours = wordkin.load(tmp_path).embed(["soups", "compilers", "rivers"]).vectors
    assert (ours @ wider.embed(map(" ".join, topics)).vectors.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_taught_model_still_spells_any_word(taught, plain_model, tmp_path):
    align(taught, plain_model, tmp_path)
    aligned = wordkin.load(tmp_path)
    assert aligned.manifest.model_dump()["encoder"] == {"method": "words"}
    # A phrase that is not listed is the sum of its pieces, so it must have moved with its words.
    assert np.dot(*aligned.embed(["sea_lake", "sea lake"]).vectors) > 0.8


@pytest.mark.parametrize("kind", ["model", "plain_model", "taught", "subword_folder"])
def test_a_rotation_keeps_the_cosines_of_words_and_texts(request, kind, wider, tmp_path):
    source = request.getfixturevalue(kind)
    source = source if isinstance(source, wordkin.Model) else wordkin.load(source)
    align(source, wider, tmp_path, rotate_only=True)
    rotated = wordkin.load(tmp_path)
    words = source.vocabulary.words() + (["riverside"] if source.lexicon.speller else [])
    texts = ["river and lake", "the sea", "rice soup", "her crown", "quokkas by the riverside"]
    for vectors_of in (lambda model: np.array(model.vectors(words)), lambda model: model.embed(texts).vectors):
        before, after = vectors_of(source), vectors_of(rotated)
        np.testing.assert_allclose(after @ after.T, before @ before.T, atol=1e-4)


def test_a_rotation_shows_the_word_that_changed_its_meaning(publish, tmp_path):
    chance, words = np.random.default_rng(0), [f"w{n}" for n in range(200)]
    vectors, turn = chance.normal(0.5, 1, (200, 12)), np.linalg.qr(chance.normal(size=(12, 12)))[0]
    later = np.vstack([-vectors[:1], vectors[1:]]) @ turn
    then, now = publish(tmp_path / "then", words, vectors), publish(tmp_path / "now", words, later)
    align(then, now, tmp_path / "out", rotate_only=True)
    cosines = np.einsum("ij,ij->i", wordkin.load(tmp_path / "out").lexicon.vectors.units, now.lexicon.vectors.units)
    assert cosines[0] < -0.9
    assert cosines[1:].min() > 0.99


def test_no_rotation_goes_into_fewer_dimensions(languages, tmp_path):
    with pytest.raises(InputError, match="20 dimensions into 12"):
        align(languages[1], languages[0], tmp_path, rotate_only=True)


def test_a_list_of_wrong_pairs_gives_no_model(publish, tmp_path):
    chance, words = np.random.default_rng(0), [f"w{n}" for n in range(1_000)]
    source, target = (publish(tmp_path / name, words, chance.normal(size=(1_000, 12))) for name in "ab")
    pairs = zip(words, chance.permutation(words), strict=True)
    (file := tmp_path / "words.txt").write_text("".join(f"{word} {other}\n" for word, other in pairs))
    with pytest.raises(TrainingError, match="next to none"):
        align(source, target, tmp_path / "out", dictionary=file)
    assert not (tmp_path / "out").exists()
