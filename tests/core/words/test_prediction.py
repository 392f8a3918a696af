import random

import pytest

import wordkin
from wordkin import InputError, UnknownWordError
from wordkin_trainer import train


@pytest.fixture(scope="module")
def local_songs(tmp_path_factory):
    """Each listener plays five songs of one album."""
    chance, file = random.Random(0), tmp_path_factory.mktemp("plays") / "plays.csv"
    plays = [f"u{user},Album{user % 20} Song{song}\n" for user in range(800) for song in chance.sample(range(6), 5)]
    file.write_text("who,song\n" + "".join(chance.sample(plays, len(plays))))
    return train(file, file.with_name("songs"), dim=24, threads=1, user_column="who", item_column="song")


@pytest.fixture
def songs(either, local_songs):
    return either(local_songs)


def test_the_rest_of_the_most_recent_album_comes_next(songs):
    found = songs.recommend(["Album3 Song0", "Album3 Song1", "new", "Album7_Song0", "Album7 Song1"], k=4)
    assert {item.word for item in found.neighbors} == {f"Album7_Song{n}" for n in range(2, 6)}
    assert found.unknown == ["new"]


def test_nothing_in_the_history_is_recommended_however_long_ago(songs):
    history = songs.vocabulary.words()[:-3]
    assert {item.word for item in songs.recommend(history, k=50).neighbors} == set(songs.vocabulary.words()[-3:])


def test_a_history_with_nothing_known_is_refused(songs):
    with pytest.raises(UnknownWordError):
        songs.recommend(["new"])
    with pytest.raises(InputError, match="empty"):
        songs.recommend([])


@pytest.mark.parametrize("blank", ["___", "[MASK]"])
def test_a_blank_is_filled_from_both_sides(model, subword_folder, topics, blank):
    assert model.fill(f"The her {blank} crown", k=1).neighbors[0].word == "queen"
    assert wordkin.load(subword_folder).fill(f"river lake {blank}", k=1).neighbors[0].word in topics[2]


@pytest.mark.parametrize(("asked", "cause"), [("sea", "has 0"), ("__ sea __", "has 2"), ("zzz ___", "no word near")])
def test_a_text_needs_one_blank_and_a_known_word(either, model, asked, cause):
    with pytest.raises(InputError, match=cause):
        either(model).fill(asked)


def test_a_model_with_no_output_weights_says_so(languages):
    with pytest.raises(InputError, match="no output weights"):
        languages[0].fill("e1 ___")
