import json
import re

import httpx
import pytest
import regex
from fixtures.browsing import at, link, moved, settled
from playwright.sync_api import expect

FAMILY = "👨‍👩‍👧‍👦"
LETTER = "Dear customer, thank you for your order, which we will send to you on the next working day by post{}"
SCRIPTS = {
    "hindi": "कमी के बाद कम पानी",
    "arabic": "iPhone هاتف جميل جدا وسريع",
    "emoji": f"{FAMILY * 150} tundra {FAMILY * 150}",
    "best": f"glacier {'and so it goes on. ' * 40}The glacier met a moraine. {'And so it goes on. ' * 40}",
}
CSV = "Export of reviews\r\n\r\nReview;Stars;Email\r\n"
CSV += "The café soup was cold;1;a@example.com\r\nA lake of rice and bread;5;b@example.com\r\n"


@pytest.fixture(scope="module")
def served(serving, model, plain_model, documents):
    with serving(model.stored.folder, plain_model.stored.folder, access_log=False) as served:
        dated = [
            one | {"metadata": one["metadata"] | {"name": "abc"[n % 3], "day": f"2020-01-{1 + n % 28:02}T10:00"}}
            for n, one in enumerate(documents)
        ]
        served.server.create("notes", "plain").upsert([*dated, *({"id": f"u{n}", "text": "zz qq"} for n in range(5))])
        odd = served.server.create("odd", "tiny")
        odd.upsert({"id": id, "text": text} for id, text in SCRIPTS.items())
        odd.upsert({"id": f"letter{end}", "text": LETTER.format(end)} for end in ("", " today", " soon"))
        wide = {f"key{n}": n for n in range(8)} | {"tweet": 2**62 + 1, "by": {"names": ["Ann", "Bo"]}}
        odd.upsert([{"id": "wide", "text": "steppe", "metadata": wide}, {"id": "bare", "text": "a steppe"}])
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


def drop(page, name, content):
    page.evaluate(
        """([name, bytes]) => {
            const event = new Event("drop", { bubbles: true, cancelable: true });
            event.dataTransfer = { types: ["Files"], files: [new File([new Uint8Array(bytes)], name)] };
            document.body.dispatchEvent(event);
        }""",
        [name, list(content)],
    )


def test_with_a_writing_key_a_dropped_csv_becomes_a_collection(visit, serving):
    with serving(api_key="writes", read_only_keys=["reads"], access_log=False) as locked:
        page = visit(locked, at("search"), refusals=[401, 403])

        def unlock(title, key):
            expect(page.get_by_role("dialog").get_by_role("heading")).to_have_text(title, use_inner_text=True)
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")

        unlock("This server needs a key", "reads")
        expect(page.locator(".hint")).to_contain_text("no collection yet")
        drop(page, "book.xlsx", b"PK")
        expect(page.get_by_role("alert")).to_contain_text("wordkin add")
        drop(page, "My reviews.csv", CSV.encode("cp1252"))
        expect(page.get_by_role("alert")).to_contain_text("is not UTF-8")
        page.get_by_label("Encoding").select_option("windows-1252")
        unlock("This needs a key that may write", "mistyped")
        expect(page.get_by_text("not accepted")).to_be_visible()
        unlock("This needs a key that may write", "writes")
        expect(page.get_by_label("Column Review")).to_have_value("text")
        page.get_by_label("Column Email").select_option("")
        page.get_by_role("button", name="Store the rows").click()
        expect(page.locator(".hint")).to_contain_text("Stored 2 rows")
        link(page, "Search it").click()
        expect(page.get_by_label("Collection")).to_have_value("My-reviews")
        page.get_by_label("Search for").fill("cold")
        page.keyboard.press("Enter")
        hit = re.compile(r"The café soup was cold\S+source: My reviews.csvStars: 1More")
        expect(page.locator(".hits > li").first).to_contain_text(hit)
        page.close()


def test_a_dropped_csv_asks_how_to_read_its_dates_and_what_to_do_with_lost_rows(visit, serving):
    def store(*rows):
        drop(page, "visits.csv", "\n".join(["Review,Day", *rows]).encode())
        page.get_by_label("Collection").fill("visits")
        page.get_by_role("button", name="Store the rows").click()
        expect(page.get_by_role("alert")).not_to_contain_text("time_format")
        page.get_by_role("button", name="The day comes first").click()

    def stored():
        documents = httpx.get(f"{server.url}/v1/collections/visits/documents").json()["documents"]
        return {document["text"]: document["metadata"]["Day"] for document in documents}

    soup = "The soup was cold again,01/02/2024"
    with serving(access_log=False) as server:
        page = visit(server, at("search"), refusals=[400])
        expect(page.locator(".hint")).to_contain_text("no collection yet")
        store(soup, "A lake of rice and bread,03/04/2024")
        expect(page.locator(".hint")).to_contain_text("Stored 2 rows")
        assert stored() == {"The soup was cold again": "2024-02-01", "A lake of rice and bread": "2024-04-03"}

        store(soup, "The bread was warm today,05/06/2024")
        expect(page.get_by_role("button", name="Keep them")).to_be_visible()
        assert "A lake of rice and bread" in stored()
        page.get_by_role("button", name="Remove those rows").click()
        expect(page.locator(".hint")).to_contain_text("Stored 2 rows")
        assert stored() == {"The soup was cold again": "2024-02-01", "The bread was warm today": "2024-06-05"}
        page.close()


def test_a_mended_query_is_shown_with_a_way_back(visit, served):
    page = visit(served, at("search", collection="odd", query="morraine", mode="keyword"))
    expect(page.get_by_text("Searched for")).to_contain_text("moraine")
    expect(shown(page)).to_have_text(["best"])
    page.get_by_role("link", name="instead").click()
    expect(page.get_by_text("Nothing was found")).to_be_visible()
    page.get_by_role("searchbox", name="Search for").fill("glaceir")
    page.keyboard.press("Enter")
    expect(shown(page)).to_have_text(["best"])
