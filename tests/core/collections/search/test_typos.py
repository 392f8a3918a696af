import numpy as np
import pytest
from fixtures.odd_texts import odd_texts

from wordkin import InputError

GOODS = {
    "tent": "Lightweight tent for mountaineering, with a rainfly",
    "stove": "Camping stove ZK-3300 with a wind shield",
    "bag": "Sleeping bag, because nights get cold",
    "lamp": "Rechargeable lamp: set max_brightness to 80",
    "card": "Gift card for any café",
    "cart": "Folding cart to log in firewood",
    "pole": "Trekking pole with a cork handle and a rain cover",
}


@pytest.fixture
def shop(empty):
    empty.upsert({"id": id, "text": text, "metadata": {"id": id}} for id, text in GOODS.items())
    return empty


def answer(collection, query, **options):
    found = collection.search(query, **{"mode": "keyword"} | options)
    return found.corrected, [hit.id for hit in found]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("stoev", "stove"),
        ("Treking ploe!", "Trekking pole!"),
        ("xamping", "camping"),
        ("MOUNTIANEERING", "MOUNTAINEERING"),
        ("rechrageabel", "rechargeable"),
        ("trekkinng hnadles", "trekking handle"),
        ("cold becuase", "cold because"),
        ("gift caffe", "gift café"),
        ("brihgtness", "brightness"),
        ("fire wood", "firewood"),
        ("windshield", "wind shield"),
        ("login", "log in"),
    ],
)
def test_a_mended_query_answers_as_the_right_one_does(shop, typed, meant):
    for mode in ("keyword", "centroid", "hybrid"):
        found, expected = shop.search(typed, mode=mode), shop.search(meant, mode=mode)
        assert (found.corrected, expected.corrected) == (meant, None)
        assert found.results == expected.results != []
        assert shop.search(typed, mode=mode, typos=False).corrected is None


def test_held_and_short_words_numbers_codes_and_long_queries_are_left_as_typed(shop):
    queries = ["cart", "carts", "tnt", "stvoee", "never", "3301", "ZK-3301", "STOV", "stov3", "lamb-12", "--stoev"]
    queries += ["max_brihgtness", "maxBrihgtness", "stoev@example.org", "docs/stoev", "stoev.txt"]
    assert [query for query in [*queries, "stoev " + "tent " * 32] if shop.search(query).corrected] == []


def test_the_other_words_choose_among_near_spellings(shop):
    assert answer(shop, "gift carf") == ("gift card", ["card"])
    assert answer(shop, "foldnig carf") == ("folding cart", ["cart"])
    assert sorted(answer(shop, "carx")[1]) == ["card", "cart"]


def test_no_word_is_shown_that_only_hidden_or_deleted_documents_hold(shop):
    shop.upsert([{"id": "secret", "text": "stoves by Zyzzyva", "metadata": {"id": "secret"}}])
    assert answer(shop, "zyzzyvo")[0] == "zyzzyva"
    for hiding in ({"filter": {"id": {"$ne": "secret"}}}, {"contains": "camping"}, {}):
        if not hiding:
            shop.delete("secret")
        assert answer(shop, "zyzzyvo", **hiding) == answer(shop, "zyz zyva", **hiding) == (None, [])
        assert answer(shop, "zyzz", prefix=True, **hiding) == (None, [])
        assert answer(shop, "stovez", **hiding) == answer(shop, "stovws", **hiding) == ("stove", ["stove"])


def test_a_word_is_mended_as_soon_as_it_is_lacking_and_no_sooner(shop):
    shop.upsert([{"id": "odd", "text": "stoev"}])
    assert answer(shop, "stoev") == (None, ["odd"])
    shop.delete("odd")
    assert answer(shop, "stoev") == ("stove", ["stove"])


def test_with_and_without_a_space_find_each_other_and_the_one_as_typed_leads(shop):
    shop.upsert([{"id": "joined", "text": "A raincover, and many other words than the others have"}])
    assert answer(shop, "rain cover") == (None, ["pole", "joined"])
    assert answer(shop, "raincover") == (None, ["joined", "pole"])
    assert [match.word for match in shop.search("raincover", mode="keyword").results[1].matches] == ["rain", "cover"]
    assert answer(shop, "coverrain") == (None, [])


def test_a_word_of_the_language_is_mended_only_to_one_of_like_meaning(store, publish, tmp_path):
    vectors = [[1, 0, 0], [0.9, 0.1, 0], [0, 1, 0], [0, 0, 1]]
    model = publish(tmp_path / "model", ["colour", "color", "house", "horse"], np.array(vectors))
    (collection := store.create("notes", model)).upsert(["colour", "house"])
    assert [collection.search(word).corrected for word in ("color", "horse", "hoose")] == ["colour", None, "house"]


def test_item_ids_are_never_mended(store, publish, tmp_path):
    model = publish(tmp_path / "items", ["a", "b"], np.eye(2), kind="whitespace")
    (collection := store.create("notes", model)).upsert([{"id": 1, "text": "abcde"}])
    assert answer(collection, "abcdx") == (None, [])
    assert answer(collection, "abc", prefix=True) == (None, ["1"])


def test_the_last_word_may_be_unfinished(shop):
    typed = {"mountai": "tent", "Rechargeab": "lamp", "gift caf": "card", "zk-33": "stove", "slepeing ba": "bag"}
    for mode in ("keyword", "centroid", "hybrid"):
        assert {query: shop.search(query, mode=mode, prefix=True).results[0].id for query in typed} == typed


def test_only_the_last_word_is_finished_and_the_word_itself_leads(shop):
    shop.upsert([{"id": "car", "text": "A car, and many other words than the others have"}])
    corrected, [first, *others] = answer(shop, "car", prefix=True)
    assert (corrected, first, sorted(others)) == (None, "car", ["card", "cart"])
    assert answer(shop, "car ", prefix=True) == answer(shop, "car") == (None, ["car"])
    assert answer(shop, "mou lam", prefix=True) == (None, ["lamp"])
    assert answer(shop, "stoev", prefix=True) == ("stove", ["stove"])
    assert answer(shop, "trekkin", prefix=True, typos=False) == (None, ["pole"])


def test_among_many_completions_the_other_words_or_the_filter_choose(empty):
    common = [f"re{first}{second}x" for first in "bcdfghjklm" for second in "bcdfghjklm"]
    empty.upsert({"id": n, "text": " ".join(common)} for n in range(3))
    texts = {"other": "streaming video", "wanted": "streaming replication"}
    empty.upsert({"id": id, "text": text, "metadata": {"id": id}} for id, text in texts.items())
    assert answer(empty, "streaming re", prefix=True)[1][0] == "wanted"
    assert answer(empty, "re", prefix=True, filter={"id": "wanted"})[1] == ["wanted"]


@pytest.mark.parametrize("options", [{"alpha": 1.5}, {"alpha": float("nan")}, {"alpha": 0.5, "mode": "keyword"}])
def test_a_bad_alpha_is_refused(shop, options):
    with pytest.raises(InputError, match="alpha"):
        shop.search("tent", **options)


def test_any_text_can_be_a_query(shop):
    texts = [text.encode(errors="ignore").decode() for text in odd_texts(150)]
    shop.upsert(texts[:50])
    for text in filter(str.strip, texts):
        found = shop.search(text.rstrip()[:-1] + "e", prefix=len(text) % 2, k=1)
        assert found.corrected is None or shop.search(found.corrected, typos=False, mode="keyword", k=1).results


def test_a_short_word_beside_many_others_is_mended_only_to_one_of_their_documents(shop):
    assert answer(shop, "trekking cork handle ploe")[0] == "trekking cork handle pole"
    assert answer(shop, "trekking cork handle lamb")[0] is None
    assert answer(shop, "trekking cork handle sleepng")[0] == "trekking cork handle sleeping"


@pytest.fixture
def menu(store, publish, tmp_path):
    model = publish(tmp_path / "model", ["crème", "lait", "vélo"], np.array([[1, 0, 0], [1, 0.1, 0], [0, 0, 1]]))
    (collection := store.create("menu", model)).upsert({"id": word, "text": word} for word in ("vélo", "lait"))
    return collection


@pytest.mark.parametrize("mode", ["centroid", "hybrid"])
def test_a_query_without_accents_keeps_its_meaning(menu, found, mode):
    assert found(menu, "creme", mode=mode) == ["lait", "vélo"]
    menu.upsert([{"id": "crèmes", "text": "crèmes"}, {"id": "crème", "text": "la Crème"}])
    answer = menu.search("CREME!", mode=mode)
    assert (answer.mode, answer.unknown, answer.results[-1].id) == (mode, [], "vélo")


def test_a_word_too_rare_for_the_vocabulary_is_spelt_as_the_documents_do(filled):
    filled.upsert([{"id": "rare", "text": "smörgåsbord"}])
    [hit] = filled.search("smorgasbord", mode="centroid", k=1).results
    assert (hit.id, hit.score) == ("rare", pytest.approx(1, abs=1e-3))
