"""Whatever the server does meanwhile, the page shows one version of a model at a time."""

import re

import numpy as np
import pytest
from fixtures.browsing import at, labels, lit, moved, settled
from fixtures.waiting import eventually
from playwright.sync_api import expect

import wordkin


@pytest.fixture(scope="module")
def server(serving, model, scattered, classifier):
    # A map of four words starts no t-SNE.
    with serving(*(one.stored.folder for one in (model, scattered, classifier)), map_words=4, access_log=False) as one:
        yield one


@pytest.fixture
def served(server, model, classifier):
    server.serve(model)
    server.serve(classifier)
    return server


@pytest.fixture(scope="module")
def smaller(publish, tmp_path_factory):
    words = ["sea", "fjord", "lake", "loch", "tarn"]
    return publish(tmp_path_factory.mktemp("smaller") / "tiny", words, np.random.default_rng(0).normal(size=(5, 6)))


def come_back_to(page):
    page.evaluate("dispatchEvent(new Event('focus'))")


def test_an_answer_of_a_new_version_redraws_the_map_and_its_neighbours(visit, served, smaller):
    page = settled(visit(served, at("map", word="sea")))
    served.serve(smaller)
    moved(page, at("map", word="lake"))
    expect(page.locator("#news")).to_contain_text(f"version {smaller.id[:8]} of tiny")
    expect(page.locator(".ranking bdi")).to_have_text([one.word for one in smaller.neighbors("lake")])
    eventually(lambda: {label["text"] for label in labels(page)} == set(lit(page)) == set(smaller.vocabulary.words()))
    expect(moved(page, at("map", word="loch")).locator("#news")).to_be_empty()


def test_a_new_version_is_noticed_while_a_layout_is_awaited(visit, served, smaller):
    def still_pending(route):
        response = route.fetch()
        route.fulfill(response=response, json=response.json() | {"pending": True})

    page = settled(visit(served, at("map", word="sea"), routes={re.compile("/v1/map"): still_pending}))
    expect(page.locator(".status")).to_contain_text("on its way")
    served.serve(smaller)
    expect(page.locator(".ranking bdi")).to_have_text([one.word for one in smaller.neighbors("sea")])
    eventually(lambda: set(lit(page)) == set(smaller.vocabulary.words()))
    page.unroute_all(behavior="ignoreErrors")


def test_a_new_version_is_noticed_unasked_and_keeps_what_was_typed(visit, served, smaller, model):
    page = settled(visit(served, at("compare", word="sea")))
    expect(page.locator(".card").first).to_contain_text(f"{len(model)} words × 24")
    page.get_by_label("Word", exact=True).fill("fjo")
    served.serve(smaller)
    come_back_to(page)
    expect(page.locator(".card").first).to_contain_text("5 words × 6")
    expect(page.get_by_label("Word", exact=True)).to_have_value("fjo")
    expect(page.get_by_label("Word", exact=True)).to_be_focused()


def test_a_retrained_classifier_shows_its_new_labels_and_several_at_once(visit, served, cli, model, labelled, tmp_path):
    page = settled(visit(served, at("classify", text="sushi rice river lake")))
    expect(page.locator(".lead")).to_contain_text("water")
    pairs = [(f"{a} {b}", {f"new-{x}", f"new-{y}"}) for a, x in labelled[:12] for b, y in labelled[12:24]]
    (file := tmp_path / "all.csv").write_text("text,label\n" + "".join(f"{t},{';'.join(own)}\n" for t, own in pairs))
    cli("train-classifier", file, "--model", model.stored.folder, "--out", tmp_path / "topics", "--label-separator=;")
    [found] = served.serve(wordkin.load(tmp_path / "topics")).classify(["sushi rice river lake"])
    come_back_to(page)
    expect(page.locator(".lead")).to_contain_text("new-water")
    assert sorted(found.labels) == ["new-food", "new-water"]
    expect(page.locator("[data-marked] bdi")).to_have_text(found.labels)
    expect(page.locator(".row .score")).to_have_text(
        [f"{found.scores[one]:.2f}" for one in [*found.labels, "new-code"]]
    )


def test_the_answer_of_a_worker_that_lags_behind_is_not_shown(visit, served, model):
    page = settled(visit(served, at("compare")))
    stale = {"neighbors": [{"word": "outdated", "score": 1}], "unknown": []}
    lagging = re.compile("/v1/neighbors.*model=tiny")
    page.route(lagging, lambda route: route.fulfill(json=stale, headers={"X-Model-Id": "0" * 16}), times=1)
    moved(page, at("compare", word="sea"))
    expect(page.locator(".card").first.locator("bdi")).to_have_text([one.word for one in model.neighbors("sea", k=15)])
    expect(page.locator("#news")).to_be_empty()


def test_hits_that_keywords_gave_during_reembedding_are_asked_for_again(
    visit, served, retrained, documents, monkeypatch
):
    served.server.create("notes", "tiny").upsert(documents)
    page = settled(visit(served, at("themes", k=3, theme=1), refusals=[503]))
    with monkeypatch.context() as patch:
        patch.setattr(wordkin.Collection, "step", lambda *_: False)
        served.serve(retrained)
        come_back_to(page)
        expect(page.get_by_role("alert")).to_contain_text("re-embedded")
        assert "theme=" not in page.url
        expect(moved(page, at("search", query="sea")).locator(".output")).to_contain_text("keyword alone")
    expect(page.locator(".output")).to_contain_text("a word of like meaning")
