import os
import re
import subprocess

import numpy as np
import pytest
from fixtures.browsing import PHONE, at, drop, leave, link, moved, settled
from playwright.sync_api import expect

HOSTILE = "<img src=x onerror=alert(1)>"
QUOTED = "it's$(echo)`echo`"
LONG = "Donaudampfschifffahrtsgesellschaftskapitän"
VIEWS = {
    "map": {"word": "sea"},
    "compare": {"word": "sea"},
    "analogies": {"a": "man", "b": "king", "c": "woman"},
    "search": {"query": "sea", "filter": '{"topic": 2}'},
    "themes": {"theme": 0},
    "duplicates": {},
    "texts": {"a": "sea", "b": "lake"},
    "context": {"word": "sea", "a": "the sea", "b": "a sea of rust"},
    "classify": {"text": "sea"},
    "names": {"text": "we saw Sea."},
    "translate": {"text": "Le chat voit Qwyx."},
    "model": {},
}
# Those that take more than one line, or reach past either side of the screen.
BROKEN = """selector => [...document.querySelectorAll(selector)].filter(element => {
    const range = new Range();
    range.selectNodeContents(element);
    const { left, right } = element.getBoundingClientRect();
    return new Set([...range.getClientRects()].map(line => line.bottom)).size > 1 || left < 0 || right > innerWidth;
}).map(element => element.textContent)"""


@pytest.fixture(scope="module")
def served(request, serving, publish, train_on_text, model, documents, languages, tmp_path_factory):
    folder, words = tmp_path_factory.mktemp("explorer"), [HOSTILE, QUOTED, LONG, "sea", *map(str, range(20))]
    publish(folder / "odd", words, np.random.default_rng(0).normal(size=(len(words), 8)))
    train_on_text(folder / "sparse", dim=8, epochs=2, sample=1e-5, seed=20240101, served="input")
    kinds = map(request.getfixturevalue, ("classifier", "tagger", "elmo", "translator", "taught"))
    others = [*(one.stored.folder for one in (*kinds, *languages[1:])), request.getfixturevalue("subword_folder")]
    folders = model.stored.folder, folder / "odd", folder / "sparse", *others
    with serving(*folders, map_words=4, access_log=False) as served:
        hostile = {"id": HOSTILE, "text": f"😀 Crowns {HOSTILE} crowning uncrown queen", "metadata": {HOSTILE: HOSTILE}}
        served.server.create("notes").upsert([*documents, hostile])
        yield served


def test_a_misspelt_word_leads_to_the_right_one(visit, served):
    page = visit(served, at("analogies", a="man", b="kinng", c="woman"), refusals=[404])
    page.get_by_role("alert").get_by_role("link", name="king").click()
    expect(page.locator(".arrows text")).to_have_text(["man", "king", "woman", "queen"])
    expect(page.locator(".arrow")).to_have_count(2)


def test_only_analogies_that_the_model_gets_right_are_offered(visit, served, publish, tmp_path):
    words = ["man", "king", "woman", "queen", "good", "better", "bad", "worse", "decoy"]
    vectors = np.eye(9)
    vectors[3], vectors[8] = vectors[1] + vectors[2] - vectors[0], vectors[5] + vectors[6] - vectors[4]
    served.serve(publish(tmp_path / "half-right", words, vectors))
    expect(visit(served, at("analogies", model="half-right")).locator(".chips a")).to_have_text(["man : king :: woman"])


def test_two_models_stand_side_by_side_and_say_which_lacks_the_word(visit, served):
    page = visit(served, at("compare", word="sea"), refusals=[404])
    expect(page.locator(".card h2")).to_have_text(["tiny", "odd"])
    expect(page.locator(".output")).to_contain_text("both have are marked: 0 of 15")
    page.locator(".row").first.click()
    expect(page.get_by_role("alert")).to_contain_text("not in the model's vocabulary")
    expect(page.locator(".row")).to_have_count(15)
    expect(page.locator(".output")).not_to_contain_text("both have")
    moved(page, at("compare", word="seas", other="subwords"))
    expect(page.locator(".card").last).to_contain_text("made from its spelling: seas")


def test_two_models_stay_the_pair_that_was_chosen(visit, served):
    page = settled(visit(served, at("compare")))
    page.get_by_label("Other model").select_option("subwords")
    for model, pair in {"sparse": "sparse and subwords", "subwords": "subwords and sparse"}.items():
        page.locator("#model").select_option(model)
        expect(page.locator(".hint")).to_contain_text(pair)


def test_a_classifier_stays_the_model_of_its_own_view(visit, served):
    page = settled(visit(served, at("texts", model="sparse")))
    moved(page, at("classify", model="topics"))
    link(page, "Two texts").click()
    expect(page).to_have_url(re.compile("#/texts.model=sparse$"))
    link(page, "Classify").click()
    expect(page).to_have_url(re.compile("model=topics$"))
    drop(page, "a.csv", b"text\nthe sea\n")
    expect(page.locator(".output")).to_contain_text("searched with the model sparse")


def test_an_aligned_model_without_its_target_says_what_to_do(visit, serving, languages):
    with serving(languages[2].stored.folder, map_words=4, access_log=False) as served:
        page = visit(served, at("model"))
        link(page, "Translate").click()
        expect(page.locator(".hint")).to_contain_text(re.compile(f"{languages[1].id[:8]}.*wordkin align"))
        leave(page)


def test_a_text_with_no_known_word_is_refused_in_either_place(visit, served, model):
    page = visit(served, at("texts", a="sea", b="lake"))
    score = model.document_similarity("sea", ["lake"]).results[0].score
    expect(page.locator(".gauge strong")).to_have_text(f"{score:.2f}")
    for place, texts in {"first": {"a": "zz", "b": "sea"}, "second": {"a": "sea", "b": "zz"}}.items():
        moved(page, at("texts", **texts))
        expect(page.get_by_role("alert")).to_contain_text(f"knows no word of the {place} text")


def test_in_context_finds_an_inflection_or_else_lets_tokens_be_chosen(visit, served, elmo):
    page = visit(served, at("context", word="bank", a="banking at banks", b="the old bank"), refusals=[400])
    expect(page.locator(".tokens [aria-current]")).to_have_text(["banks", "bank"])
    moved(page, at("context", word="mouse", a="two mice", b="the old mouse"))
    expect(page.locator(".output")).to_contain_text("Choose a token in each sentence")
    link(page, "mice").click()
    cosine = elmo.contextual_similarity("two mice", "the old mouse", positions=(1, 2)).cosine
    expect(page.locator(".gauge strong")).to_have_text(f"{cosine:.2f}")


def test_the_applications_show_the_apis_answers(visit, served):
    page = visit(served, at("classify", text="pond creek"))
    expect(page.locator(".card h2")).to_have_text("water")
    expect(moved(page, at("names", text="😀 we saw <b>Sea</b>.")).locator("mark").last).to_have_text("SeaPLACE")
    expect(moved(page, at("search", query="crown")).locator(".hits li").first.locator("mark")).to_have_text(
        ["Crowns", "crowning"]
    )
    expect(moved(page, at("translate", **VIEWS["translate"])).locator(".card .text")).to_have_text("The cat sees Qwyx.")
    moved(page, at("translate", model="aligned", word="e150")).get_by_role("link", name="d150").click()
    expect(page.locator(".row bdi").first).to_have_text("e150")


def test_a_models_settings_read_as_they_were_given(visit, served, translator):
    page = visit(served, at("model", model="sparse"), timezone_id="Asia/Tokyo")
    for name, value in {"sample": "0.00001", "seed": "20240101", "created": re.compile(r"GMT\+9$")}.items():
        expect(page.locator(f"dt:text-is('{name}') + dd")).to_have_text(value)
    expect(page.get_by_role("img", name=re.compile("The loss went from"))).to_be_visible()
    expect(moved(page, at("model", model="elmo")).locator(".figures li")).to_have_text(["12dimensions in context"])
    languages = moved(page, at("model", model=translator.name)).locator(".card", has_text="Languages")
    expect(languages.locator("dt")).to_have_text(["from", "into"])
    expect(
        moved(page, at("model", model="taught")).locator(".card", has_text="Word pieces").locator("dt")
    ).to_have_text(["pieces"])
    imported = ["38words", "12dimensions", "19,500tokens of text"]
    expect(moved(page, at("model", model="subwords")).locator(".figures li")).to_have_text(imported)


def test_markup_in_a_word_or_document_is_shown_as_text(visit, served, client):
    page = settled(visit(served))
    for place in (
        at("map", model="odd", word=HOSTILE),
        at("search", query="crown"),
        at("search", like=HOSTILE),
        at("search", query="crown", filter=f'{{"{HOSTILE}": "{HOSTILE}"}}'),
        at("names", text=f"Sea {HOSTILE}"),
        at("model", model=HOSTILE),
    ):
        expect(moved(page, place).locator("main")).to_contain_text(
            re.compile("(?:DISH|PLACE)?".join(map(re.escape, HOSTILE)))
        )
        assert page.locator("main img").count() == 0
    assert "script-src 'self';" in client.get("/").headers["Content-Security-Policy"]


def test_on_a_small_phone_every_view_fits_and_shows_a_call_that_works(visit, served):
    page = settled(visit(served, viewport=PHONE))
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 24)"
    for view, params in (*VIEWS.items(), ("map", {"model": "odd", "word": QUOTED})):
        moved(page, at(view, **params))
        assert page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= 320)"), view
        assert page.evaluate(BROKEN, ".score, .gauge strong, .curve span") == []
        assert page.get_by_role("alert").count() == 0
        for gauge in page.locator(".gauge strong").all():
            expect(gauge).to_be_in_viewport(ratio=1)
        for call in page.locator("#call").text_content().splitlines():
            subprocess.run(f"{call} --fail --silent --output {os.devnull} --noproxy '*'", shell=True, check=True)
        assert call.startswith("curl ")
    moved(page, at("analogies", model="odd")).get_by_label("Second word").press_sequentially("Don")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    assert page.evaluate(BROKEN, "[role=option] > *") == []


def test_the_api_page_marks_what_cannot_be_answered_and_fills_in_no_name_to_delete(visit, serving):
    with serving(access_log=False) as served:
        page = visit(served, "docs")
        expect(page.get_by_text("Label texts")).to_contain_text("No served model can answer")
        expect(page.get_by_text("A word's nearest words")).not_to_contain_text("No served model")
        page.get_by_text("Delete a collection and all its documents").click()
        expect(page.get_by_placeholder("name")).to_have_value("")
        leave(page)
