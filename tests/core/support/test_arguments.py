"""Arguments as a notebook has them, and results as it wants them."""

import inspect

import numpy as np
import pandas as pd
import pytest

import wordkin
from wordkin import InputError

TEXTS = ["the sea", "rice bread", "rust"]
TABLE = pd.DataFrame({"text": TEXTS})


@pytest.fixture
def either_model(either, model):
    return either(model)


@pytest.fixture
def store(request, either_model, tmp_path):
    is_local = isinstance(either_model, wordkin.Model)
    url = None if is_local else request.getfixturevalue("served_here").url
    with wordkin.open_store(tmp_path / "store.db") if is_local else wordkin.connect(url) as store:
        store.create("table", either_model)
        yield store
        store.drop("table")


@pytest.fixture
def notes(store, either_model):
    return store.collection("table", either_model)


@pytest.mark.parametrize(
    "held", [tuple, iter, np.array, pd.Index, pd.Categorical, lambda items: pd.Series(items, index=[9, 5, 7])]
)
def test_any_kind_of_list_gives_the_same(either_model, model, held):
    words = ["sea", "rice", "rust"]
    assert np.array_equal(either_model.embed(held(TEXTS)).vectors, model.embed(TEXTS).vectors)
    assert np.array_equal(either_model.embed([held(words)]).vectors, model.embed("sea rice rust").vectors)
    assert np.array_equal(either_model[held(words)], model.vectors(words))
    assert either_model.odd_one_out(held(words)) == model.odd_one_out(words)
    assert either_model.neighbors(held(words), among=held(words)) == model.neighbors(words, among=words)


def test_numpys_scalars_are_pythons(either_model, model, notes):
    assert either_model.neighbors(np.str_("sea"), k=np.int64(2), exact=np.True_) == model.neighbors("sea", k=2)
    assert notes.upsert([{"id": np.int64(7), "text": np.str_("sea")}]) == ["7"]
    assert notes.search("sea", min_relevance=np.float32(0.1)).results[0].id == notes.get(np.int64(7)).id == "7"
    assert notes.delete(pd.Series([7, 8])) == 1


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, pd.NaT, np.float32("nan")])
def test_a_missing_value_is_named_with_its_position(either_model, notes, missing):
    column = pd.Series(["sea", missing], index=[5, 9], dtype=object)
    for ask, name in {
        either_model.embed: r"texts\[1\]",
        either_model.vectors: r"words\[1\]",
        either_model.neighbors: r"positive\[1\]",
        either_model.recommend: r"items\[1\]",
        notes.upsert: r"documents\[1\]",
        lambda column: either_model.embed([["rice"], column]): r"texts\[1\]\[1\]",
        lambda column: notes.upsert({"text": text} for text in column): "Document 1: Its text",
    }.items():
        with pytest.raises(TypeError, match=f"^{name} must be .* is missing"):
            ask(column)
    assert len(notes) == 0


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda m, _: m[0], r"words must be a string or a list of them, not int. Convert it with str\(\)"),
        (lambda m, _: m.vector(["sea"]), "word must be a string, not list. Give one at a time"),
        (lambda m, _: m.neighbors("sea", k=2.0), r"k must be a whole number, not float. Convert it with int\(\)"),
        (lambda m, _: m.neighbors("sea", exact="no"), "exact must be True or False, not str"),
        (lambda m, _: m.neighbors([("sea", "2")]), r"The weight of positive\[0\] must be a number"),
        (lambda m, _: m.neighbors(vector="sea"), "vector must be one row of numbers, not str"),
        (lambda m, _: m.embed(b"sea"), "not bytes. Decode it first"),
        (lambda m, _: m.embed(TABLE), "not DataFrame. Give one of its columns"),
        (lambda m, _: m.embed({"id": "sea"}), "not dict. Give its keys or its values"),
        (lambda m, _: m.embed([[101, 102]]), r"texts\[0\]\[0\] must be a string, not int"),
        (lambda m, _: m.contextual_similarity("a", "b", positions=(0, "1")), r"positions\[1\] must be a whole"),
        (lambda m, _: list(m), r"model\.vocabulary\.words\(\)"),
        (lambda m, _: wordkin.translate(m, "german", "sea"), "target must be a model from wordkin.load"),
        (lambda _, notes: notes.upsert(TABLE), "not DataFrame"),
        (lambda _, notes: notes.delete({"year": 1961}), "ids must be"),
        (lambda _, notes: notes.upsert([{"id": 1.5, "text": "sea"}]), "Document 0: An id is"),
        (lambda _, notes: notes.search("sea", filter="year > 1"), "filter must be a dict or None, not str"),
    ],
)
def test_a_wrong_type_is_told_the_fix_and_is_an_input_error_too(either_model, notes, ask, message):
    with pytest.raises(TypeError, match=message) as raised:
        ask(either_model, notes)
    assert isinstance(raised.value, InputError)


def test_a_model_is_no_array(either_model):
    with pytest.raises(TypeError):
        np.array(either_model)


def test_every_argument_of_the_public_api_is_checked(either_model, store, notes):
    right = dict.fromkeys(["source", "target", "model"], either_model) | {"theme": 0}
    functions = [wordkin.load, wordkin.open_store, wordkin.connect, wordkin.translate, wordkin.project]
    for one in (either_model, store, notes):
        functions += [getattr(one, name) for name, _ in inspect.getmembers(type(one), callable) if name[0] != "_"]
    for function in functions:
        parameters = inspect.signature(function).parameters
        required = {name: right.get(name, "sea") for name, one in parameters.items() if one.default is one.empty}
        required |= {"target": store} if function.__name__ == "copy_to" else {}
        for name in parameters:
            with pytest.raises(TypeError, match=f"^{name} must be .*, not object"):
                function(**required | {name: object()})


def test_words_and_texts_make_a_data_frame(either_model):
    model = either_model
    for result, columns, rows in [
        (model.neighbors("sea", k=4), ["word", "score"], 4),
        (model.odd_one_out(["sea", "lake", "rust"]), ["word", "score"], 3),
        (model.recommend(["sea"], k=2), ["word", "score"], 2),
        (model.document_similarity("sea", TEXTS), ["index", "score", "unknown"], 3),
        (wordkin.project(model, ["sea", "rust"]), ["word", "x", "y"], 2),
    ]:
        assert (list((table := pd.DataFrame(result)).columns), len(table)) == (columns, rows)
    assert np.array_equal(pd.DataFrame(embedded := model.embed(TEXTS)), embedded.vectors)


def test_labels_and_entities_make_a_data_frame(either, classifier, tagger):
    assert pd.DataFrame(either(classifier).classify(TEXTS))["label"].tolist() == ["water", "food", "code"]
    tagged = either(tagger).tag(["we .", "we saw Sushi and River ."])
    assert pd.DataFrame(tagged.rows()).to_dict("list") == {
        "index": [1, 1],
        "text": ["Sushi", "River"],
        "label": ["DISH", "PLACE"],
        "start": [7, 17],
        "end": [12, 22],
    }


def test_a_collections_results_make_a_data_frame_and_are_true_even_when_empty(notes):
    assert all([notes.search("sea"), notes.page(), notes.themes(), notes.duplicates()])
    notes.upsert({"id": id, "text": text} for id, text in zip("abcd", [*TEXTS, "the sea"], strict=True))
    assert pd.DataFrame(notes.search("rust", k=1))[["id", "text"]].to_numpy().tolist() == [["c", "rust"]]
    assert pd.DataFrame(notes.page())["id"].tolist() == pd.DataFrame(notes)["id"].tolist() == list("abcd")
    assert pd.DataFrame(themes := notes.themes(1))["size"].tolist() == [4]
    assert sorted(pd.DataFrame(notes.theme_documents(themes.token, 0))["id"]) == list("abcd")
    assert pd.DataFrame(notes.duplicates())["ids"].tolist() == [["a", "d"]]
