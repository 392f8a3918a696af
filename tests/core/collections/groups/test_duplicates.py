import random
import string

import pytest

from wordkin import InputError
from wordkin.collections.allowance import AllowanceError, allowing
from wordkin.collections.groups import duplicates
from wordkin.collections.groups.similarity import similarity
from wordkin.collections.results import DuplicateGroup, Duplicates


def words(count, seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(count)]


def add(collection, texts):
    collection.upsert({"id": n, "text": text, "metadata": {"n": n}} for n, text in enumerate(texts))


def groups(collection, **options):
    return [list(map(int, group.ids)) for group in collection.duplicates(**options).groups]


@pytest.mark.parametrize("kept", [10**6, 5_000])
def test_edits_that_reach_the_threshold_are_found_with_no_model_whatever_is_kept_in_memory(
    store, empty, monkeypatch, kept
):
    monkeypatch.setattr(duplicates, "_KEPT_CHARACTERS", kept)
    monkeypatch.setattr(duplicates, "_BATCH_DOCUMENTS", 16)
    texts = [words(40, seed) for seed in range(80)]
    texts += [[*text[:10], *words(n % 8, -n), *text[10 + n % 8 :]] for n, text in enumerate(texts[:32])]
    add(empty, map(" ".join, texts))
    alike = {(n, 80 + n): similarity(texts[n], texts[80 + n]) for n in range(32)}
    for threshold, count in ((0.85, 28), (0.9, 20), (1, 4)):
        expected = [list(pair) for pair in alike if alike[pair] >= threshold]
        assert groups(store.collection("notes"), threshold=threshold) == expected
        assert len(expected) == count


def test_the_largest_comes_first_and_the_counts_pass_the_limit(empty):
    assert empty.duplicates() == Duplicates([], 0, 0, 0)
    add(empty, ["my flight is late again", "", "Fine", "Bad", "fine.", " ", "my flihgt is late again", "FINE"])
    assert empty.duplicates(limit=2) == Duplicates(
        [DuplicateGroup(["2", "4", "7"], 1, "Fine"), DuplicateGroup(["0", "6"], 0.952, "my flight is late again")],
        total=3,
        documents=8,
        redundant=4,
    )


def test_only_documents_that_pass_the_filter_and_still_exist_are_compared(empty, monkeypatch):
    monkeypatch.setattr(duplicates, "_BATCH_DOCUMENTS", 3)
    add(empty, ["Fine"] * 20)
    empty.delete([9])
    assert groups(empty, filter={"n": [1, 9, 10, 19]}) == [[1, 10, 19]]
    assert groups(empty, filter={"n": 1}) == groups(empty, filter={"n": 99}) == []


def test_a_text_that_drifts_is_not_chained_to_its_start(empty):
    text = words(100, 0)
    add(empty, (" ".join(text[at : at + 50]) for at in range(0, 60, 10)))
    assert groups(empty) == [[0, 1], [2, 3], [4, 5]]


def test_many_edits_of_one_text_are_one_group(empty):
    text, new = words(30, 0), words(60, 1)
    add(empty, map(" ".join, [text, *([*text[: n % 30], new[n], *text[n % 30 + 1 :]] for n in range(60))]))
    assert groups(empty) == [list(range(61))]


def test_a_short_template_filled_in_differently_is_no_duplicate_but_its_copy_is(empty):
    form = "This article is about the people of {}, including their number, languages, health and level of education."
    texts = [form.format(name) for name in words(30, 0)]
    add(empty, [*texts, texts[7].replace("health", "helth")])
    assert groups(empty) == [[7, 30]]


def test_the_answer_is_charged_to_the_allowance_and_the_texts_compared_are_not(empty):
    add(empty, ["sea " * 1_000, "sea " * 1_000, "lake " * 1_000, "lake " * 1_000])
    with allowing(300):
        assert groups(empty, limit=1) == [[0, 1]]
    with allowing(300), pytest.raises(AllowanceError):
        empty.duplicates()


@pytest.mark.parametrize("threshold", [0, 1.5, float("nan")])
def test_a_threshold_out_of_range_is_refused(empty, threshold):
    with pytest.raises(InputError, match="above 0 and at most 1"):
        empty.duplicates(threshold)
