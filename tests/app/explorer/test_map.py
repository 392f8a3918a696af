import itertools
import json
import re

import pytest
from fixtures.browsing import at, labels, lit, moved, settled
from fixtures.waiting import eventually
from playwright.sync_api import expect

from wordkin.layout.word_map import WordMap

MAP_WORDS = 300


@pytest.fixture(scope="module")
def served(serving, model, scattered):
    with serving(model.stored.folder, scattered.stored.folder, map_words=MAP_WORDS, access_log=False) as served:
        yield served


def by_tsne(page):
    expect(page.locator(".status")).to_have_text(f"{MAP_WORDS} most frequent words · t-SNE")
    return settled(page)


def test_the_map_turns_to_tsne_and_its_labels_never_overlap_however_it_is_moved(visit, served):
    page = by_tsne(visit(served, at("map", model="scattered")))
    page.mouse.move(700, 300)
    seen = []
    for move in (lambda: None, lambda: page.mouse.wheel(0, -600), lambda: page.locator("canvas").press("ArrowLeft")):
        move()
        eventually(lambda before=seen: labels(page) != before)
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
    assert {"sushi", nearest[0]} <= set(lit(page)) <= {"sushi", *nearest}
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(nearest[0])
    page.go_back()
    expect(page.locator("h1")).to_have_text("sushi")


def test_every_neighbour_has_a_label_even_if_it_lies_out_of_view(visit, served, scattered):
    page = by_tsne(visit(served, at("map", model="scattered", word="sea")))
    for _ in range(3):
        page.get_by_label("Zoom in").click()
    page.mouse.move(0, 0)
    assert set(lit(page)) == {"sea", *(one.word for one in scattered.neighbors("sea", k=15))}


@pytest.mark.parametrize("word", ["sea", "word399"], ids=["on the map", "too rare for it"])
def test_positions_from_another_layout_are_never_drawn(visit, served, scattered, word):
    page = by_tsne(visit(served, at("map", model="scattered", word=word)))
    right, restarted = lit(page), WordMap.of(scattered, MAP_WORDS)
    on_the_map = set(restarted.words)

    def as_a_restarted_worker(route):
        words = re.findall(r"word=(\w+)", route.request.url)
        points = restarted.points_for(scattered, words) if words else restarted.points()
        answer = {"method": "pca", "pending": True, "points": points, "clusters": restarted.clusters}
        route.fulfill(body=json.dumps(answer, default=vars))

    page.route(any_map := re.compile("/v1/map"), as_a_restarted_worker)
    assert lit(moved(page, at("map", model="scattered"))) == {}
    assert set(lit(by_tsne(moved(page, at("map", model="scattered", word=word))))) == set(right) & on_the_map
    page.unroute(any_map)
    eventually(lambda: lit(page) == right)


def test_after_an_unknown_word_nothing_stays_lit(visit, served):
    page = settled(visit(served, at("map", word="sea"), refusals=[404]))
    assert "sea" in lit(page)
    expect(moved(page, at("map", word="zzzz")).get_by_role("alert")).to_contain_text("zzzz")
    assert lit(page) == {}


def test_a_double_click_opens_the_word_that_it_began_on(visit, served, browser):
    if browser.browser_type.name == "firefox":
        pytest.skip("Its driver sends a double click as two single ones.")
    page = by_tsne(visit(served, at("map", model="scattered")))
    label = labels(page)[5]
    page.locator("canvas").dblclick(position={"x": label["x"], "y": label["y"]}, delay=150)
    expect(settled(page).locator("h1")).to_have_text(label["text"])
    nearest = (first := page.locator(".ranking bdi").first).inner_text()
    first.dblclick(delay=150)
    expect(settled(page).locator("h1")).to_have_text(nearest)


def test_a_map_that_failed_says_so_and_is_tried_again(visit, served):
    failing = {(any_map := re.compile("/v1/map")): lambda route: route.fulfill(status=500, json={})}
    page = visit(served, refusals=[500], routes=failing)
    expect(page.locator(".status")).to_have_text("The map could not be loaded")
    page.unroute(any_map)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".status")).to_contain_text("most frequent words")
    expect(page.get_by_role("alert")).to_have_count(0)
