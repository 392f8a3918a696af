"""What was typed and chosen, the focus and the scroll survive whatever draws the page anew."""

import re

import pytest
from fixtures.browsing import at, leave, link, moved, settled
from fixtures.waiting import eventually
from playwright.sync_api import expect


@pytest.fixture(scope="module")
def served(serving, model, scattered, documents):
    with serving(model.stored.folder, scattered.stored.folder, map_words=4, access_log=False) as served:
        for name in ("first", "second"):
            served.server.create(name).upsert(documents)
        yield served


def test_typed_text_outlives_another_model_and_another_tab(visit, served):
    page = settled(visit(served, at("texts")))
    page.get_by_label("First text").fill("not sent yet")
    page.get_by_label("Model").select_option("scattered")
    expect(link(page, "Map")).to_have_attribute("href", "#/map?model=scattered")
    expect(page.get_by_label("First text")).to_have_value("not sent yet")
    link(page, "Analogies").click()
    link(page, "Two texts").click()
    expect(page.get_by_label("First text")).to_have_value("not sent yet")


def test_a_tab_leads_back_to_what_it_showed(visit, served):
    page = settled(visit(served, at("search", query="sea")))
    link(page, "Themes").click()
    link(page, "Search").click()
    expect(page.get_by_label("Search for")).to_have_value("sea")
    expect(page.locator(".hits > li")).to_have_count(10)


def test_the_first_page_leads_back_to_its_word_too(visit, served):
    page = settled(visit(served))
    page.get_by_label("Word", exact=True).fill("sea")
    page.keyboard.press("Enter")
    link(page, "Analogies").click()
    link(page, "Map").click()
    expect(page.locator(".headword h1")).to_have_text("sea")


def test_on_a_small_phone_the_chosen_completion_is_in_sight(visit, served):
    page = settled(visit(served, at("map", model="scattered"), viewport={"width": 360, "height": 640}))
    page.get_by_label("Word", exact=True).fill("word")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(8)
    page.keyboard.press("ArrowUp")
    expect(page.locator("[aria-selected=true]")).to_be_in_viewport(ratio=0.9)


def test_a_changed_key_interrupts_no_typing(visit, served):
    for view, label in {"map": "Word", "search": "Search for"}.items():
        page = settled(visit(served, at(view), refusals=[401]))
        page.route("**/v1/**", lambda route: route.fulfill(status=401, json={}))
        with page.expect_response("**/v1/**"):
            page.get_by_label(label, exact=True).press_sequentially("se")
        page.keyboard.type("afood", delay=40)
        expect(page.get_by_label(label, exact=True)).to_have_value("seafood")
        page.keyboard.press("Enter")
        expect(page.get_by_label("API key")).to_be_focused()


def test_back_returns_to_the_page_the_scroll_and_the_link_that_were_left(visit, served):
    page = visit(served, at("search", query="sea"))
    page.get_by_role("button", name="Show more").click()
    (followed := link(page, "More like this").nth(15)).click()
    expect(page.locator(".output")).to_contain_text("Documents like")
    page.go_back()
    expect(followed).to_be_focused()
    expect(followed).to_be_in_viewport()


def test_typed_text_outlives_a_late_list_of_collections(visit, served):
    held = []
    page = visit(served, at("search"), routes={re.compile("/v1/collections$"): lambda route: held.append(route)})
    page.get_by_label("Search for").fill("typed early")
    eventually(lambda: page.title() and held)
    held[0].continue_()
    expect(page.get_by_label("Collection")).to_have_value("first")
    expect(settled(page).get_by_label("Search for")).to_have_value("typed early")


def test_the_tabs_and_the_logo_keep_the_collection_and_the_model(visit, served):
    page = settled(visit(served, at("search", model="scattered")))
    page.get_by_label("Collection").select_option("second")
    expect(link(page, "Themes")).to_have_attribute("href", re.compile("second"))
    link(page, "wordkin").click()
    expect(page.locator("canvas")).to_be_visible()
    expect(page.get_by_label("Model")).to_have_value("scattered")
    page.get_by_role("button", name="Copy link").click()
    assert page.evaluate("copied").endswith("/#/map?model=scattered")
    link(page, "Themes").click()
    expect(page.get_by_label("Collection")).to_have_value("second")


def test_more_like_this_outlives_another_mode_until_a_query_is_typed(visit, served):
    page = settled(visit(served, at("search", like="d2")))
    page.get_by_label("Match by").select_option("keyword")
    hits = served.server.collection("first").similar("d2", mode="keyword")
    expect(page.locator("#call")).to_contain_text('"id":"d2","mode":"keyword"')
    expect(page.locator(".hits .id")).to_have_text([hit.id for hit in hits])
    page.get_by_label("Search for").fill("rice")
    page.keyboard.press("Enter")
    expect(page.locator("#call")).to_contain_text('"query":"rice"')


def test_the_other_model_is_never_the_same_nor_blank(visit, served):
    page = settled(visit(served, at("compare", word="sea", other="scattered")))
    page.locator("#model").select_option("scattered")
    expect(page.locator(".card h2")).to_have_text(["scattered", "tiny"])
    expect(page.get_by_label("Other model")).to_have_value("tiny")
    expect(moved(page, at("compare", other="gone")).get_by_role("alert")).to_contain_text("“gone”")


def test_a_new_result_begins_at_its_top_and_has_the_focus(visit, served):
    page = settled(visit(served, at("search", query="sea")))
    link(page, "More like this").last.focus()
    assert page.evaluate("document.querySelector('main').scrollTop") > 0
    page.keyboard.press("Enter")
    expect(page.locator(".output")).to_contain_text("Documents like")
    expect(settled(page).locator(".output")).to_be_focused()
    assert page.evaluate("document.querySelector('main').scrollTop") == 0
    moved(page, at("analogies", a="man", b="king", c="woman")).locator(".row").nth(2).press("Enter")
    expect(page.locator(".row").nth(2)).to_have_attribute("aria-current", "true")
    expect(page.locator(".row").nth(2)).to_be_focused()


def test_a_key_is_asked_for_until_it_is_right_and_goes_into_no_link_or_call(visit, serving):
    with serving(read_only_keys=["s3cret"], map_words=4, access_log=False) as locked:
        page = visit(locked, at("map", word="sea"), refusals=[401])
        page.get_by_label("API key").press("Escape")
        expect(page.get_by_role("button", name="Enter a key")).to_be_focused()
        page.keyboard.press("Enter")
        for key in ("wrong", "s3cret"):
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
            expect(page.get_by_text("not accepted" if key == "wrong" else "Nearest words")).to_be_visible()
        page.evaluate("sessionStorage.clear()")
        page.reload()
        page.get_by_label("API key").fill("s3cret")
        page.keyboard.press("Enter")
        expect(page.locator(".output")).to_be_focused()
        page.get_by_role("button", name="Copy link").click()
        expect(page.get_by_role("button", name="Copied")).to_be_visible()
        assert page.evaluate("copied").endswith("/#/map?model=tiny&word=sea")
        expect(page.locator("#call")).to_contain_text("Bearer $WORDKIN_API_KEY")
        expect(page.get_by_role("link", name=re.compile("Classify|Names|In context|Translate"))).to_have_count(0)
        for tab, advice in {"Search": "wordkin add", "Two models": "wordkin serve"}.items():
            link(page, tab).click()
            expect(page.locator(".hint")).to_contain_text(advice)
        leave(page)
