import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

from wordkin.collections.analyzer import Analyzer

KINDS = [
    ("café", "cafe"),
    ("cœur", "coeur"),
    ("informação", "informacao"),
    ("certiﬁcate", "certificate"),
    ("ＵＳＢ", "usb"),
    ("부산은", "부산"),
    ("v2.10.3", "2.10.3"),
    ("max_retries", "retries"),
    ("maxRetries", "retries"),
    ("U.S.A.", "usa"),
    ("wouldn't", "would not"),
    ("don’t", "dont"),
    ("O'Brien", "obrien"),
    ("Wi-Fi", "wifi"),
    ("1,000", "1000"),
    ("isAdmin", "is_admin"),
    ("products", "production"),
    ("小猫", "猫"),
    ("ёлка", "елка"),
    ("caf&eacute;s", "cafe"),
]


@pytest.mark.parametrize(("written", "typed"), KINDS)
def test_a_word_is_found_as_typed_and_the_exact_spelling_comes_first(empty, found, written, typed):
    # The exact one is the longer and the later, so nothing else favours it.
    texts = {"other": f"{written} {written}", "exact": f"rice soup {typed} bread cheese", "neither": "max lake"}
    empty.upsert({"id": id, "text": text} for id, text in texts.items())
    assert "neither" not in found(empty, typed, mode="keyword")
    for mode in ("keyword", "hybrid"):
        assert found(empty, typed, mode=mode)[:2] == ["exact", "other"]
        assert found(empty, written, mode=mode)[0] == "other"


@pytest.mark.parametrize(
    ("language", "written", "queries"),
    [
        ("pt", "informações", ["informacoes", "informação"]),
        ("ru", "красный", ["красныи", "красного"]),
        ("fr", "l’hôtel", ["hotel", "l'hotel", "hôtels"]),
        ("tr", "IŞIK", ["ışık", "isik"]),
        ("ko", "부산은", ["부산에서"]),
    ],
)
def test_folding_costs_no_stemming(store, publish, tmp_path, found, language, written, queries):
    collection = store.create("notes", publish(tmp_path / "model", ["a", "b"], np.eye(2), language=language))
    collection.upsert([{"id": "wanted", "text": written}, {"id": "other", "text": "zebra"}])
    assert [found(collection, query, mode="keyword") for query in queries] == [["wanted"]] * len(queries)


def test_the_exact_spelling_leads_in_a_longer_query_too(empty, found):
    empty.upsert([{"id": "accent", "text": "soup in a café"}, {"id": "plain", "text": "soup in a cafe"}])
    assert found(empty, "cafe for soup", mode="keyword") == ["plain", "accent"]


def test_a_compound_finds_texts_with_all_of_its_parts(empty, found):
    empty.upsert([{"id": "both", "text": "an iPhone 15"}, {"id": "one", "text": "15 phones, 2.1"}])
    assert found(empty, "iphone15", mode="keyword") == found(empty, "iPhone", mode="keyword") == ["both"]
    assert found(empty, "v2.1", mode="keyword") == ["one"]


def test_tags_and_entities_are_stored_and_are_no_words(empty, found):
    empty.upsert([{"id": "a", "text": (text := 'cold<br />rice &amp; <a href="x">soup</a>')}])
    assert [found(empty, query, mode="keyword") for query in ("br", "amp", "href", "rice")] == [[], [], [], ["a"]]
    assert empty.get("a").text == text


@pytest.mark.parametrize("name", ["words en", "words de", "words fr", "words tr", "whitespace en"])
def test_the_short_cut_for_plain_words_agrees_with_the_analyzer(name):
    analyzer = Analyzer.named(name)
    strings = " ".join([*odd_texts(500), "Running, (dont) cannot Will uber Muede etre a I It x" + "y" * 64]).split()
    for string, plain in zip(strings, analyzer.plain_words(strings), strict=True):
        if plain:
            [word] = analyzer.cut(string).words
            assert (word.spelling, *word.terms, word.fingerprint, word.is_stop) == (*plain, False)
