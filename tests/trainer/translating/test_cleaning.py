import pytest
from fixtures.translating import toy_pairs

from wordkin import InputError
from wordkin.support.progress import silent
from wordkin_trainer.translating.cleaning import Dictionary, clean_pairs

GOOD = toy_pairs(400)


def test_bad_pairs_are_counted_by_reason_and_good_ones_kept():
    blank = [("", "The cat."), ("Le chat.", " "), ("...", "The cat.")]
    overlong = [("chat " * 101, "cat " * 101), ("x" * 5_000, "y")]
    misaligned = [
        ("Le chat.", "The dog sees the cat and " * 5),
        ("Le chat rouge voit un chien vert.", "The quick horse follows the old rabbit!"),
        ("Le chat voit le chien.", "Le chat voit le chien."),
        ("Le chat voit le chien.", "The cat sees the dog jane.doe@example.org."),
    ]
    pairs, left_out = clean_pairs(blank + GOOD + overlong + misaligned, 1_000, 1, silent)
    assert left_out == {"blank": 3, "overlong": 2, "misaligned": 4}
    assert sorted(pair.as_written for pair in pairs) == sorted(GOOD)


def test_more_pairs_than_there_is_time_for_are_sampled_from_all_over():
    pairs, left_out = clean_pairs(GOOD, 100, 1, silent)
    assert left_out["for lack of time"] == 300
    assert 30 < sum(pair.as_written in GOOD[200:] for pair in pairs) < 70


@pytest.mark.parametrize(
    ("texts", "message"),
    [([], "only 0 different"), (GOOD[:9] * 20, "only 9 different"), ([("a", "")] * 70, "70 blank")],
)
def test_too_few_pairs_are_refused_with_their_number(texts, message):
    with pytest.raises(InputError, match=message):
        clean_pairs(texts, 1_000, 1, silent)


def test_the_dictionary_finds_which_word_translates_which():
    sources, targets, _ = zip(*clean_pairs(GOOD, 1_000, 1, silent)[0], strict=True)
    twins = Dictionary(sources, targets).twins()
    assert [twins[word][0] for word in ("garçon", "âgé", "écoute")] == ["boy", "old", "hears"]
