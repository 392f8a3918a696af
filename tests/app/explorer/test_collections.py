import json
import re

import pytest
import regex
from fixtures.browsing import PHONE, at, downloaded, link, moved, settled
from playwright.sync_api import expect

FAMILY = "👨‍👩‍👧‍👦"
LETTER = "Dear customer, thank you for your order, which we will send to you on the next working day by post{}"
SCRIPTS = {
    "hindi": "कमी के बाद कम पानी",
    "arabic": "iPhone هاتف جميل جدا وسريع",
    "emoji": f"{FAMILY * 150} tundra {FAMILY * 150} rice",
    "best": f"glacier {'and so it goes on. ' * 40}The glacier met a moraine. {'And so it goes on. ' * 40}",
}
LAID_OUT = {
    "table": "The prices.\nItem\tPrice\nA very long prairie\t5\nTea\t120",
    "code": "Call it so.\ndef prairie():\n    return 1",
}


@pytest.fixture(scope="module")
def served(serving, model, plain_model, documents):
    with serving(model.stored.folder, plain_model.stored.folder, access_log=False) as served:
        dated = [
            one | {"metadata": one["metadata"] | {"name": "abc"[n % 3], "day": f"2020-01-{1 + n % 28:02}T10:00"}}
            for n, one in enumerate(documents)
        ]
        served.server.create("notes", "plain").upsert([*dated, *({"id": f"u{n}", "text": "zz qq"} for n in range(5))])
        people = [*(f"Person {n // 2}" for n in range(297)), "Bill Clinton", "Hillary Clinton", "Ann Lee"]
        months = [[1 + n // 50, 7 + n // 50, 1 + n // 25][n % 3] for n in range(300)]
        served.server.create("year", "plain").upsert(
            one | {"metadata": {"by": people[n], "day": f"2020-{months[n]:02}-09", "shop": "ab"[n % 3 == 0]}}
            for n, one in enumerate(documents)
        )
        odd = served.server.create("odd", "tiny")
        odd.upsert({"id": id, "text": text} for id, text in SCRIPTS.items())
        odd.upsert({"id": f"letter{end}", "text": LETTER.format(end)} for end in ("", " today", " soon"))
        wide = {f"key{n}": n for n in range(8)} | {"tweet": 2**62 + 1, "by": {"names": ["Ann", "Bo"]}}
        odd.upsert([{"id": "wide", "text": "steppe", "metadata": wide}, {"id": "bare", "text": "a steppe"}])
        odd.upsert({"id": id, "text": text} for id, text in LAID_OUT.items())
        odd.upsert([{"id": "story", "text": "savanna", "metadata": {"note": "a long remark " * 12}}])
        odd.upsert([{"id": "guide.md", "text": "# Leave\n\nEveryone has thirty days off."}], split="markdown")
        yield served


def shown(page):
    return page.locator(".hits .id")


def test_hits_go_on_past_ten_and_say_how_relevant_they_are(visit, served):
    page = visit(served, at("search", query="sea"))
    expect(page.locator(".more")).to_contain_text("The best 10 shown")
    page.get_by_role("button", name="Show more").click()
    hits = served.server.collection("notes").search("sea", k=20).results
    expect(shown(page)).to_have_text([hit.id for hit in hits])
    expect(page.locator(".hits .score")).to_have_text([f"relevance {hit.relevance:.2f}" for hit in hits])
    expect(page.locator(".hits > li").nth(10)).to_be_focused()


def test_a_search_is_narrowed_by_values_and_ranges_and_themes_take_the_same_filter(visit, served):
    notes, page = served.server.collection("notes"), visit(served, at("search", query="sea"))

    def expect_hits(filter):
        expect(shown(page)).to_have_text([hit.id for hit in notes.search("sea", filter=filter)])
        settled(page)

    page.get_by_title("Only name: c").first.click()
    expect_hits(filter := {"name": "c"})
    page.get_by_text("Filter", exact=True).click()
    for end, value in {"n from": "100", "n to": "250", "day from": "2020-01-03", "day to": "2020-01-07"}.items():
        page.get_by_label(end).fill(value)
    page.get_by_role("button", name="Apply").click()
    filter |= {"n": {"$gte": 100, "$lte": 250}, "day": {"$gte": "2020-01-03", "$lte": "2020-01-07T23:59"}}
    expect_hits(filter)
    conditions = page.get_by_title("Remove this condition")
    expect(conditions).to_have_text(["name: c ×", "day: 2020-01-03 to 2020-01-07 ×", "n: 100 to 250 ×"])
    link(page, "Themes").click()
    expect(page.locator(".output")).to_contain_text(f"{len(notes.page(filter=filter).documents)} documents in")
    conditions.nth(1).click()
    expect(page.locator(".output")).to_contain_text("50 documents in")


def test_all_metadata_shows_exactly_and_a_passage_names_its_source(visit, served):
    page = visit(served, at("search", collection="odd", query="steppe", mode="keyword"))
    expect(page.locator(".facts", has_text="wide")).to_contain_text(re.compile("key7: 7.*by.names: Ann, Bo"))
    link(page, str(2**62 + 1)).click()
    expect(shown(page)).to_have_text(["wide"])
    moved(page, at("search", collection="odd", query="days off"))
    expect(page.locator(".source")).to_have_text("guide.md › Leave")
    expect(page.locator(".output")).not_to_contain_text("passage_of")


def test_a_theme_opens_its_own_documents_and_every_document_is_counted(visit, served):
    notes, page = served.server.collection("notes"), visit(served, at("themes", k=3))
    found = notes.themes(3, assignments=True)
    expect(page.locator(".tiles .foot .score")).to_have_text([*(str(theme.size) for theme in found), "5"])
    page.locator(".tiles h2 a").nth(1).click()
    expect(page.locator(".more")).to_contain_text(f"20 of {found.themes[1].size} shown")
    page.get_by_role("button", name="Show more").click()
    expect(shown(page)).to_have_count(40)
    assert {found.assignments[id] for id in shown(page).all_inner_texts()} == {1}
    link(page, "← All themes").click()
    link(page, "In no theme").click()
    expect(shown(page)).to_have_text([f"u{n}" for n in range(5)])
    page.reload()
    expect(shown(page)).to_have_count(5)


def test_duplicates_stand_together_with_their_differences_marked(visit, served):
    page = visit(served, at("duplicates", collection="odd", threshold="0.8"))
    expect(page.locator(".group h2")).to_have_text(["3 documents"])
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".group mark")).to_have_text(["today", "soon"])
    page.get_by_label("How alike").select_option("1")
    expect(page.locator(".hint")).to_contain_text("no duplicates")


def test_marks_and_excerpts_keep_to_words_graphemes_and_the_best_match(visit, served):
    page = settled(visit(served, at("search")))

    def best_text(query):
        return moved(page, at("search", collection="odd", query=query, mode="keyword")).locator(".hits .text").first

    assert best_text("कम").inner_html() == "कमी के बाद <mark>कम</mark> पानी"
    expect(best_text("glacier moraine").locator("mark")).to_have_text(["glacier", "moraine"])
    expect(best_text("هاتف")).to_have_css("direction", "rtl")
    hit = best_text("tundra").inner_text()
    example = moved(page, at("themes", collection="odd", k=12)).locator(".text", has_text=FAMILY).inner_text()
    for excerpt in (hit, example):
        assert excerpt.endswith("… Show all")
        assert {one for one in regex.findall(r"\X", excerpt) if not one.isascii()} == {FAMILY, "…"}


def test_a_search_by_meaning_speaks_of_the_pages_own_modes(visit, served):
    page = visit(served, at("search", query="sea zz", mode="centroid"))
    expect(page.locator(".output")).to_contain_text("Not in the vocabulary: zz")
    expect(page.locator(".output")).not_to_contain_text("keyword")
    expect(moved(page, at("search", query="zz", mode="centroid")).locator(".hint")).to_contain_text("Try “Both ways”")
    link(page, "Match by “Both ways”").click()
    expect(shown(page)).to_have_count(5)


def test_a_link_with_an_unknown_collection_or_a_broken_filter_leads_on(visit, served):
    page = visit(served, at("search", collection="gone"))
    expect(page.get_by_role("alert")).to_contain_text("no collection named “gone”")
    expect(page.get_by_label("Collection")).to_have_value("notes")
    moved(page, at("search", query="sea", filter=json.dumps({"name": "c"})[:-3]))
    link(page, "Remove the filter").click()
    expect(shown(page)).to_have_count(10)


def test_a_mended_query_is_shown_with_a_way_back(visit, served):
    page = visit(served, at("search", collection="odd", query="morraine", mode="keyword"))
    expect(page.get_by_text("Searched for")).to_contain_text("moraine")
    expect(shown(page)).to_have_text(["best"])
    page.get_by_role("link", name="instead").click()
    expect(page.get_by_text("Nothing was found")).to_be_visible()
    page.get_by_role("searchbox", name="Search for").fill("glaceir")
    page.keyboard.press("Enter")
    expect(shown(page)).to_have_text(["best"])


def test_hits_follow_the_typing_and_back_leads_to_before_it(visit, served):
    page = settled(visit(served, at("search", collection="odd", query="steppe", mode="keyword")))
    (box := page.get_by_label("Search for")).fill("")
    box.press_sequentially("morai", delay=60)
    expect(shown(page)).to_have_text(["best"])
    expect(box).to_be_focused()
    box.press("Enter")
    expect(page.locator("#call")).not_to_contain_text("prefix")
    page.go_back()
    expect(box).to_have_value("steppe")


def test_whatever_was_typed_goes_along_with_a_filter(visit, served):
    notes, page = served.server.collection("notes"), settled(visit(served, at("search", query="sea")))
    page.get_by_text("Filter", exact=True).click()
    page.get_by_label("n from").fill("200")
    page.get_by_label("Search for").fill("rice")
    page.locator("details").get_by_role("link", name="a", exact=True).click()
    hits = notes.search("rice", prefix=True, filter={"n": {"$gte": 200}, "name": "a"})
    expect(shown(page)).to_have_text([hit.id for hit in hits])
    expect(page.get_by_label("Search for")).to_have_value("rice")


def test_a_filter_completes_a_rare_value_and_takes_the_blame_for_none(visit, served):
    page = settled(visit(served, at("search", collection="year", query="sea")))
    for typed, condition in {"clinton": "Bill Clinton or Hillary Clinton", "Nobody": "Nobody"}.items():
        page.get_by_text("Filter", exact=True).click()
        page.get_by_role("combobox", name="by", exact=True).fill(typed)
        expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(condition.count("Clinton"))
        page.keyboard.press("Enter")
        expect(page.get_by_title("Remove this condition")).to_have_text(f"by: {condition} ×")
    expect(page.locator(".hint")).to_contain_text("No document passes the filter")


def test_tables_code_and_long_metadata_keep_their_shape(visit, served):
    page = visit(served, at("search", collection="odd", query="prairie savanna", mode="keyword"), viewport=PHONE)
    expect(page.locator(".text td")).to_have_count(6)
    assert len({cell.bounding_box()["x"] for cell in page.locator(".text td").all()}) == 2
    assert page.locator(".text pre").inner_text() == "def prairie():\n    return 1"
    expect(page.locator(".text mark")).to_have_count(3)
    note = page.get_by_title(re.compile("Only note"))
    assert note.evaluate("link => link.scrollWidth <= link.parentNode.clientWidth && link.offsetHeight > 50")


def test_showing_all_of_a_hit_leaves_its_match_in_place(visit, served):
    page = visit(served, at("search", collection="odd", query="moraine", mode="keyword"), viewport=PHONE)
    page.get_by_role("button", name="Show all").scroll_into_view_if_needed()
    before = page.locator(".text mark").bounding_box()["y"]
    page.get_by_role("button", name="Show all").click()
    expect(page.locator(".text")).to_contain_text(SCRIPTS["best"])
    assert page.locator(".text mark").bounding_box()["y"] == pytest.approx(before, abs=1)


def test_trying_again_twice_lists_a_page_once(visit, served):
    page = settled(visit(served, at("search", query="sea"), refusals=[500]))
    page.route("**/search", lambda route: route.fulfill(status=500, json={}), times=1)
    page.get_by_role("button", name="Show more").click()
    page.get_by_role("button", name="Try again").evaluate("button => { button.click(); button.click(); }")
    expect(page.locator(".more")).to_contain_text("shown")
    page.get_by_role("button", name="Show more").click()
    expect(shown(page)).to_have_text([hit.id for hit in served.server.collection("notes").search("sea", k=30)])


def test_duplicates_mark_a_changed_word_that_stands_elsewhere_too(visit, served):
    texts = [LETTER.format(f" to {one} and by no other way at all") for one in ("you", "customer")]
    served.server.create("twins").upsert(texts)
    page = visit(served, at("duplicates", collection="twins"))
    expect(page.locator(".group mark")).to_have_text(["you", "customer"])


def test_themes_are_drawn_by_month_or_by_value_and_the_growing_are_named(visit, served):
    found = served.server.collection("year").themes(3, by="day")
    page = settled(visit(served, at("themes", collection="year", k=3)))
    page.get_by_label("Count by").select_option("day")
    [growing] = (theme for theme in found if theme.trend == "growing")
    expect(page.locator(".growing .chips a")).to_have_text([", ".join(growing.words[:3])])
    expect(page.locator(".trend.growing")).to_contain_text("0% before 2020-07, 67% from there on")
    expect(page.locator(".columns-by span")).to_have_count(36)
    rows = downloaded(page, "Download the themes")
    assert [int(row["day 2020-08"]) for row in rows] == [theme.counts["2020-08"] for theme in found]
    page.get_by_label("For each").select_option("year")
    expect(page.locator(".columns-by span")).to_have_count(3)
    page.get_by_label("Count by").select_option("shop")
    expect(page.locator(".bars-by .score", has_text="100")).to_have_count(3)
    assigned = served.server.collection("year").themes(3, assignments=True).assignments
    rows = downloaded(page, "Download each document")
    assert {row["id"]: row["theme"] for row in rows} == {
        id: ", ".join(found.themes[place].words[:3]) for id, place in assigned.items()
    }


@pytest.mark.parametrize(("locale", "separator", "price"), [("en-US", ",", "-2.5"), ("de-DE", ";", "-2,5")])
def test_downloaded_hits_stay_text_in_a_spreadsheet(visit, served, locale, separator, price):
    text = '=1+1, "sea"; café\nand more'
    metadata = {"price": -2.5, "text": "@x", "tweet": 2**62 + 1, "tags": ["a", "b"]}
    served.server.create("sums").upsert([{"id": "007", "text": text, "metadata": metadata}])
    page = visit(served, at("search", collection="sums", query="sea"), locale=locale)
    [row] = downloaded(page, "Download up to", separator)
    assert row.pop("relevance")
    assert row == {
        "rank": "1",
        "id": "'007",
        "text": f"'{text}",
        "price": price,
        "metadata.text": "'@x",
        "tweet": f"'{2**62 + 1}",
        "tags": "a; b",
    }


def test_a_document_and_a_collection_are_deleted_only_after_asking(visit, served):
    (spare := served.server.create("spare")).upsert([{"id": "..", "text": "sea"}, {"id": "b", "text": "sea lake"}])
    page = visit(served, at("search", collection="spare", query="sea", mode="keyword"))
    for answer, left in {"Cancel": 2, "Delete": 1}.items():
        page.locator(".hits").get_by_role("button", name="Delete").first.click()
        page.get_by_role("dialog").get_by_role("button", name=answer).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        expect(shown(page)).to_have_count(left)
    assert [document.id for document in spare] == ["b"]
    page.get_by_role("button", name="Delete this collection").click()
    expect(page.get_by_role("dialog")).to_contain_text("Its 1 document cannot")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_label("Collection")).to_have_value("notes")
    assert "spare" not in [info.name for info in served.server.collections()]
