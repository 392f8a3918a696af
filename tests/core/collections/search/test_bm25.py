import pytest

from wordkin import InputError

REVIEWS = {
    "praise": "Would recommend, recommend, recommend!",
    "hedged": "I would not hesitate to recommend it",
    "other small word": "I could not recommend it more",
    "complaint": "The soup was cold and the bread was old, so I would NOT recommend this place to anybody at all",
}


@pytest.fixture
def reviews(empty):
    empty.upsert({"id": id, "text": text} for id, text in REVIEWS.items())
    return empty


@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
@pytest.mark.parametrize("repeats", [1, 1_000], ids=["by all postings", "within the documents"])
def test_the_words_in_order_come_first_with_the_small_ones(reviews, found, mode, repeats):
    # A common small word is looked for only in the documents that have the others.
    reviews.upsert(["would could " * repeats])
    assert found(reviews, "would not recommend", mode=mode)[0] == "complaint"
    assert found(reviews, "could not recommend", mode=mode)[0] == "other small word"
    assert found(reviews, "wouldn't recommend", mode=mode)[0] == "complaint"
    assert found(reviews, "couldnt recommend", mode=mode)[0] == "other small word"


def test_a_negation_counts_as_a_word(empty, found):
    empty.upsert([{"id": "yes", "text": "soup hot"}, {"id": "no", "text": "the soup never was hot"}])
    assert found(empty, "never hot soup", mode="keyword") == ["no", "yes"]


def test_a_middle_name_does_not_break_a_name(empty, found):
    texts = {
        "apart": "king ada met king ada",
        "about": "Ada Augusta King. King wrote",
        "mention": "rice, soup and Ada King",
    }
    empty.upsert({"id": id, "text": text} for id, text in texts.items())
    assert found(empty, "ada king", mode="keyword")[-1] == "apart"


@pytest.mark.parametrize(
    ("phrase", "holding", "lacking"),
    [
        (
            "not recommend",
            ["NOT recommend", "not,\nrecommend!", "not<br>recommend"],
            ["not recommended"],
        ),
        ("cafe creme", ["Café crème"], ["cafes creme", "cafe a creme"]),
        ("of the", ["king of the sea"], ["of them", "the of"]),
        ("can", ["we can"], ["cans"]),
        ("do not go", ["Don't go"], ["do go"]),
        ("acme widget", ["Acme™ Widget"], ["Acme's widget"]),
        ("2.10", ["v2.10 is out", "2.10."], ["2.10.3", "12.10"]),
        ("语言", ["自然语言处理", "语言学"], ["语 文 言"]),
        ("부산", ["부산은"], ["서울"]),
        ("c++", ["in C++."], ["in C"]),
    ],
)
def test_contains_keeps_only_the_documents_with_a_phrase(empty, found, phrase, holding, lacking):
    ids = empty.upsert(f"sea; {text}" for text in holding + lacking)
    for mode in ("keyword", "hybrid", "centroid"):
        assert set(found(empty, "sea", contains=phrase, mode=mode)) == set(ids[: len(holding)])


def test_contains_works_with_a_filter_and_with_similar(filled, documents):
    def is_wanted(document):
        return "lake pond" in document["text"] and document["metadata"]["n"] > 100

    hits = filled.similar("d2", contains="lake pond", filter={"n": {"$gt": 100}}, k=100).results
    assert {hit.id for hit in hits} == {document["id"] for document in documents if is_wanted(document)} != set()


@pytest.mark.parametrize(("phrase", "cause"), [(" ?", "at least one word"), ("a " * 501, "1,000 characters")])
def test_a_phrase_that_cannot_be_looked_for_is_refused(filled, phrase, cause):
    with pytest.raises(InputError, match=cause):
        filled.search("sea", contains=phrase)
