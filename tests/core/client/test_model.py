"""A remote model against its local twin. The tests that take `either` check both against other oracles."""

import dataclasses
import inspect
from collections.abc import Sequence

import numpy as np
import pytest

import wordkin
from wordkin import InputError, ModelChangedError, UnknownWordError
from wordkin.errors import TooLargeError

WORDS = ["sea", "Rust", "qwerty", "café", "", "c++", "sea", "rice", "lake", "zzz", "king"]
KNOWN = ["sea", "Rust", "café", "c++", "sea", "rice", "lake", "king", "pond"]
TEXTS = ["we saw Sushi and River Lake", "", "rust qwerty", "the sea", "rice bread", "the sea", "saw Rice", "?", "king"]


def assert_alike(ours, theirs):
    # A local model makes some lists only when they are read.
    if isinstance(theirs, Sequence) and not isinstance(theirs, str | list | tuple):
        theirs = list(theirs)
    assert type(ours) is type(theirs)
    if isinstance(ours, np.ndarray):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert ours.flags.writeable
    elif dataclasses.is_dataclass(ours):
        assert_alike(list(vars(ours).values()), list(vars(theirs).values()))
    elif isinstance(ours, list):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    else:
        assert ours == (pytest.approx(theirs, abs=1e-6) if isinstance(ours, float) else theirs)


@pytest.fixture(scope="module")
def models(model, classifier, tagger, elmo, languages, subword_folder):
    """The first has no words, so that it is not the one that answers by default."""
    return {one.name: one for one in (elmo, model, classifier, tagger, *languages, wordkin.load(subword_folder))}


@pytest.fixture(scope="module")
def strict(serving, models):
    """Its limits are so low that every list goes in parts."""
    folders = (one.stored.folder for one in models.values())
    with serving(*folders, max_batch=4, max_k=30, max_text_characters=100, max_contextual_numbers=300) as served:
        yield served.server


@pytest.mark.parametrize(
    ("local", "remote", "local_only", "remote_only"),
    [
        (wordkin.Model, lambda server: server.model(), {"lexicon"}, {"manifest"}),
        (wordkin.Collection, lambda server: server.create("twin"), {"step"}, {"model"}),
        (wordkin.Store, lambda server: server, {"copy_to", "lagging", "prepare"}, {"model", "models"}),
    ],
)
def test_twins_have_the_same_methods_with_the_same_parameters(strict, local, remote, local_only, remote_only):
    ours, theirs = (
        {name: one for name, one in inspect.getmembers(kind) if name[0] != "_" or name.endswith("__")}
        for kind in (local, type(remote(strict)))
    )
    assert (ours.keys() - theirs.keys(), theirs.keys() - ours.keys()) == (local_only, remote_only)
    for name in (name for name in ours.keys() - local_only - {"__init__"} if inspect.isfunction(ours[name])):
        pair = [inspect.signature(side[name]).parameters.values() for side in (ours, theirs)]
        for one, other in zip(*pair, strict=True):
            assert (one.name, one.kind) == (other.name, other.kind), name
            if one.name not in ("model", "models", "asked_in"):
                assert one == other, name


QUESTIONS = [
    ("tiny", lambda m: [m.name, m.id, m.space, m.dim, len(m), m.tokenizer, m.manifest, "Sea" in m, "" in m]),
    ("tiny", lambda m: [m.vector("Sea"), m.look_up("c++"), m.vectors(WORDS), m[KNOWN], m[[]], m.unknown(WORDS)]),
    ("tiny", lambda m: [m.words(), m.words("S", k=40), m.words(k=37), m.vocabulary.words(), m.vocabulary.words(3)]),
    ("tiny", lambda m: [m.neighbors("sea", exact=True), m.neighbors([("sea", 2), m["rice"]], "java", top_words=20)]),
    ("tiny", lambda m: [m.neighbors("sea", among=KNOWN, k=6), m.neighbors("sea", among=[])]),
    ("tiny", lambda m: [m.analogy("man", "king", "woman", method=method) for method in ("3cosadd", "3cosmul")]),
    ("tiny", lambda m: [m.similarity("sea", "c#"), m.odd_one_out(KNOWN[:4]), m.tokenize("The SEA, café!")]),
    ("tiny", lambda m: [m.embed(TEXTS), m.embed([text.split() for text in TEXTS], "idf"), m.embed([])]),
    ("tiny", lambda m: [m.document_similarity("sea qwerty", TEXTS), m.document_similarity(["sea"], [])]),
    ("tiny", lambda m: [m.recommend(["sea", 17, "lake"], k=3), m.fill("her ___ crown"), wordkin.project(m, WORDS)]),
    ("subwords", lambda m: [m["rivers"], m.look_up("Rivers"), "rivers" in m, m.similarity("rivers", "sea")]),
    ("topics", lambda m: [m.classify(TEXTS), m.space, m.manifest]),
    ("names", lambda m: m.tag(TEXTS)),
    ("elmo", lambda m: [m.contextual([*TEXTS, ["a", "b"]], layer) for layer in ("mean", "all", 1)]),
    ("elmo", lambda m: [m.contextual_similarity(TEXTS[3], ["sea"], "sea"), bool(m), len(m)]),
]


@pytest.mark.parametrize(("name", "ask"), QUESTIONS)
def test_the_answers_are_the_local_ones_even_in_parts(strict, models, name, ask):
    assert_alike(ask(strict.model(name)), ask(models[name]))


@pytest.mark.parametrize(
    ("name", "ask"),
    [
        ("tiny", lambda m: m["suhsi"]),
        ("tiny", lambda m: m[[*KNOWN, "suhsi"]]),
        ("tiny", lambda m: m.neighbors("sea", among=[*KNOWN, "suhsi"])),
        ("tiny", lambda m: m.neighbors("sea", among=KNOWN, top_words=3)),
        ("tiny", lambda m: m.analogy("sea", "", "rice")),
        ("tiny", lambda m: m.words(k=0)),
        ("tiny", lambda m: m.odd_one_out(["sea"])),
        ("tiny", lambda m: m.document_similarity("?", TEXTS)),
        ("tiny", lambda m: m.embed(TEXTS, "tfidf")),
        ("tiny", lambda m: m.classify([])),
        ("tiny", lambda m: m.tag(TEXTS)),
        ("tiny", lambda m: m.contextual(TEXTS)),
        ("elmo", lambda m: m.embed(TEXTS)),
        ("elmo", lambda m: m.vocabulary.words()),
        ("elmo", lambda m: "sea" in m),
    ],
)
def test_the_errors_are_the_local_ones(strict, models, name, ask):
    with pytest.raises((InputError, UnknownWordError)) as local:
        ask(models[name])
    with pytest.raises(local.type) as remote:
        ask(strict.model(name))
    assert remote.type is local.type
    assert getattr(remote.value, "param", None) == getattr(local.value, "param", None)
    assert getattr(remote.value, "word", None) == getattr(local.value, "word", None)


def test_with_no_name_each_question_goes_to_the_first_model_that_can_answer(strict, models):
    unnamed = strict.model()
    assert (unnamed.name, [one.name for one in strict.models()]) == ("tiny", list(models))
    for name, method in {"tiny": "embed", "topics": "classify", "names": "tag", "elmo": "contextual"}.items():
        assert_alike(getattr(unnamed, method)(TEXTS), getattr(models[name], method)(TEXTS))
    with pytest.raises(InputError, match="This server has: elmo, tiny"):
        strict.model("nope")


def test_translating_takes_two_models_of_one_server(strict, languages):
    english, german, aligned = (strict.model(one.name) for one in languages)
    assert wordkin.translate(aligned, german, "e200", k=3) == wordkin.translate(*languages[:0:-1], "e200", k=3)
    with pytest.raises(InputError, match="never aligned"):
        wordkin.translate(english, german, "e200")
    for pair in ((aligned, languages[1]), (languages[2], german)):
        with pytest.raises(InputError, match="different places"):
            wordkin.translate(*pair, "e200")


def test_what_no_halving_can_mend_is_named(strict):
    with pytest.raises(TooLargeError, match=r"^Item 9 of the list is too large.*--max-text-characters"):
        strict.model().embed([*TEXTS, ["sea"] * 50])
    with pytest.raises(TooLargeError, match=r"^query: "):
        strict.model().document_similarity("sea " * 50, TEXTS)


def test_a_model_that_is_retrained_refuses_until_it_is_asked_for_again(served_here, model, retrained):
    old = served_here.serve(model)
    served_here.serve(retrained)
    for ask in (lambda: old["sea"], lambda: old.embed(TEXTS), lambda: served_here.server.create("notes", old)):
        with pytest.raises(ModelChangedError, match=rf"{retrained.id}.*server\.model\(\) again"):
            ask()
    assert_alike(served_here.server.model("tiny").embed(TEXTS), retrained.embed(TEXTS))


def test_one_call_never_mixes_two_versions(serving, model, retrained, monkeypatch):
    with serving(max_batch=2) as served:
        old, embed = served.serve(model), model.embed
        monkeypatch.setattr(model, "embed", lambda *given: served.serve(retrained) and embed(*given))
        with pytest.raises(ModelChangedError):
            old.embed(TEXTS)
