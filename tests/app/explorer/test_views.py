import itertools
import json
import os
import re
import subprocess
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

import wordkin

HOSTILE = "<img src=x onerror=alert(1)>"
QUOTED = "it's$(echo)`echo`"
VIEWS = {
    "map": {"word": "sea"},
    "compare": {"word": "sea"},
    "analogies": {"a": "man", "b": "king", "c": "woman"},
    "search": {"query": "sea"},
    "themes": {},
    "texts": {"a": "sea", "b": "lake"},
    "context": {"word": "sea", "a": "the sea", "b": "a sea of rust"},
    "classify": {"text": "sea"},
    "names": {"text": "we saw Sea."},
    "translate": {"text": "Le chat voit Qwyx."},
    "model": {},
}


def at(view, **params):
    return f"#/{view}?{urlencode(params)}"


def settled(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    return page


def labels(page):
    return page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(labels))))")


@pytest.fixture(scope="module")
def served(running, publish, model, documents, classifier, tagger, elmo, translator, tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("explorer"), np.random.default_rng(0)
    publish(folder / "odd", [HOSTILE, QUOTED, "sea", *(f"word{n}" for n in range(400))], chance.normal(size=(403, 8)))
    with wordkin.open_store(folder / "store.db") as store:
        hostile = {"id": HOSTILE, "text": f"😀 Crowns {HOSTILE} crowning uncrown queen", "metadata": {HOSTILE: HOSTILE}}
        store.create("notes", model).upsert([*documents, hostile])
    others = (one.stored.folder for one in (classifier, tagger, elmo, translator))
    with running(
        "serve", model.stored.folder, folder / "odd", *others, "--store", folder / "store.db", "--no-access-log"
    ) as client:
        yield client


def test_the_map_turns_to_tsne_and_its_labels_never_overlap_however_it_is_moved(visit, served):
    page = visit(served, at("map", model="odd"))
    expect(page.locator(".status")).to_have_text("403 most frequent words · t-SNE")
    page.mouse.move(700, 300)
    seen = []
    for move in (lambda: None, lambda: page.mouse.wheel(0, -600), lambda: page.locator("canvas").press("ArrowLeft")):
        move()
        page.wait_for_function("before => JSON.stringify(labels) != before", arg=json.dumps(seen, separators=",:"))
        seen = labels(page)
        assert len(seen) > 10
        for a, b in itertools.combinations(seen, 2):
            assert abs(a["x"] - b["x"]) >= (a["width"] + b["width"]) / 2 or abs(a["y"] - b["y"]) >= 12
    page.locator("canvas").click(position={"x": seen[5]["x"], "y": seen[5]["y"]})
    expect(page.locator("h1")).to_have_text(seen[5]["text"])


def test_by_keyboard_a_word_is_completed_lit_up_and_left_for_its_neighbour(visit, served, model):
    page = settled(visit(served))
    page.keyboard.type("/su")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    nearest = [found.word for found in model.neighbors("sushi", k=15)]
    expect(page.locator(".ranking bdi")).to_have_text(nearest)
    assert {"sushi", nearest[0]} <= {label["text"] for label in labels(page) if label["bold"]} <= {"sushi", *nearest}
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(nearest[0])
    page.go_back()
    expect(page.locator("h1")).to_have_text("sushi")


def test_a_misspelt_word_leads_to_the_right_one(visit, served):
    page = visit(served, at("analogies", a="man", b="kinng", c="woman"), refusals=[404])
    page.get_by_role("alert").get_by_role("link", name="king").click()
    expect(page.locator(".arrows text")).to_have_text(["man", "king", "woman", "queen"])
    expect(page.locator(".arrow")).to_have_count(2)


def test_two_models_stand_side_by_side_even_if_one_lacks_the_word(visit, served):
    page = visit(served, at("compare", word="sea"), refusals=[404])
    expect(page.locator(".card h2")).to_have_text(["tiny", "odd"])
    expect(page.locator(".row")).to_have_count(30)
    page.locator(".row").first.click()
    expect(page.get_by_role("alert")).to_contain_text("not in the model's vocabulary")
    expect(page.locator(".row")).to_have_count(15)


def test_a_search_marks_whole_matching_words_and_themes_lead_to_searches(visit, served):
    page = settled(visit(served, at("search")))
    page.get_by_label("Search for").fill("crown")
    page.keyboard.press("Enter")
    expect(page.locator(".hits li").first.locator("mark")).to_have_text(["Crowns", "crowning"])
    page.get_by_role("link", name="Themes").click()
    page.locator(".tiles h2 a").first.click()
    expect(page.locator(".hits li")).to_have_count(10)


def test_the_applications_show_the_apis_answers(visit, served, model, elmo):
    expect(visit(served, at("classify", text="pond creek")).locator(".card h2")).to_have_text("water")
    expect(visit(served, at("names", text="😀 we saw Sea.")).locator("mark").last).to_have_text("SeaPLACE")
    expect(visit(served, at("translate", **VIEWS["translate"])).locator(".card .text")).to_have_text(
        "The cat sees Qwyx."
    )
    score = model.document_similarity("sea", ["lake"]).results[0].score
    expect(visit(served, at("texts", a="sea", b="lake")).locator(".gauge strong")).to_have_text(f"{score:.2f}")
    page = visit(served, at("context", **VIEWS["context"]))
    page.get_by_role("link", name="rust").click()
    cosine = elmo.contextual_similarity("the sea", "a sea of rust", positions=(1, 3)).cosine
    expect(page.locator(".gauge strong")).to_have_text(f"{cosine:.2f}")
    expect(visit(served, at("model")).get_by_role("img", name=re.compile("The loss went from"))).to_be_visible()


def test_markup_in_a_word_or_document_is_shown_as_text(visit, served):
    page = visit(served)
    for place in (
        at("map", model="odd", word=HOSTILE),
        at("search", query="crown"),
        at("search", like=HOSTILE),
        at("names", text=f"Sea {HOSTILE}"),
        at("model", model=HOSTILE),
    ):
        page.evaluate("place => location.hash = place", place)
        expect(page.locator("main")).to_contain_text(re.compile(".*".join(map(re.escape, HOSTILE))))
        assert settled(page).locator("main img").count() == 0
    assert "script-src 'self';" in served.get("/").headers["Content-Security-Policy"]


def test_on_a_dark_phone_every_view_fits_and_shows_a_call_that_works(visit, served):
    for view, params in (*VIEWS.items(), ("map", {"model": "odd", "word": QUOTED})):
        page = settled(visit(served, at(view, **params), viewport={"width": 360, "height": 700}, color_scheme="dark"))
        assert page.evaluate("[...document.querySelectorAll('html, main')].every(e => e.scrollWidth <= 360)"), view
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 24)"
        assert page.get_by_role("alert").count() == 0
        for call in page.locator("#call").inner_text().splitlines():
            subprocess.run(f"{call} --fail --silent --output {os.devnull} --noproxy '*'", shell=True, check=True)
        assert call.startswith("curl ")
        page.close()


def test_a_key_is_asked_for_until_it_is_right_and_goes_into_no_link_or_call(visit, running, model_folder, tmp_path):
    command = "serve", model_folder, "--store", tmp_path / "none.db", "--no-access-log"
    with running(*command, WORDKIN_READ_ONLY_KEYS="s3cret") as locked:
        page = visit(locked, at("map", word="sea"), refusals=[401])
        for key in ("wrong", "s3cret"):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text("not accepted" if key == "wrong" else "Nearest words")).to_be_visible()
        page.get_by_role("button", name="Copy link").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("navigator.clipboard.readText()").endswith("/#/map?model=tiny&word=sea")
        expect(page.locator("#call")).to_contain_text("Bearer $WORDKIN_API_KEY")
        expect(page.get_by_role("link", name=re.compile("Classify|Names|In context"))).to_have_count(0)
        for tab, advice in {"Search": "wordkin add", "Two models": "wordkin serve"}.items():
            page.get_by_role("link", name=tab).click()
            expect(page.locator(".hint")).to_contain_text(advice)
        page.close()
