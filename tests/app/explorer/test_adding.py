import re

import httpx
from fixtures.browsing import at, drop, leave, link, settled
from playwright.sync_api import expect

CSV = "Export of reviews\r\n\r\nReview;Stars;Email\r\n"
CSV += "The café soup was cold;1;a@example.com\r\nA lake of rice and bread;5;b@example.com\r\n"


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
        leave(page)


def test_a_dropped_csv_asks_how_to_read_its_dates_and_what_to_do_with_lost_rows(visit, serving):
    def store(*rows):
        drop(page, "visits.csv", "\n".join(["Review,Day", *rows]).encode())
        page.get_by_role("button", name=re.compile("Store the rows|Update the collection")).click()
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
        leave(page)


def test_an_edited_file_updates_its_collection_as_it_was_stored_before(visit, serving):
    def table(*rows):
        others = [f"c{n}" for n in range(30)]
        lines = [[*others, "Ticket", "Email", "text"], *([*others, id, "a@example.com", text] for id, text in rows)]
        return "\n".join(map(",".join, lines)).encode()

    with serving(access_log=False) as server:
        server.server.create("before").upsert(["sea"])
        page = settled(visit(server, at("search", collection="before"), refusals=[400]))
        drop(page, "reviews.csv", table(("t1", "cold soup"), ("t2", "warm bread"), ("t3", "a lake")))
        expect(page.get_by_text("cold soup")).to_be_in_viewport()
        expect(page.get_by_role("button", name="Store the rows")).to_be_in_viewport()
        page.get_by_label("Column Ticket").select_option("id")
        page.get_by_label("Column Email").select_option("")
        page.get_by_role("button", name="Store the rows").click()
        expect(page.locator(".hint")).to_contain_text("Stored 3 rows")
        expect(settled(page).locator(".output")).to_be_focused()
        link(page, "Search").click()
        expect(page.get_by_label("Collection")).to_have_value("reviews")

        drop(page, "reviews (1).csv", table(("t1", "hot soup"), ("t2", "warm bread"), ("t4", "rice"), ("t5", "rust")))
        page.get_by_role("button", name="Update the collection").click()
        page.get_by_role("button", name="Remove those rows").click()
        expect(page.locator(".hint")).to_contain_text("“reviews”: 2 new, 1 changed, 1 removed, 1 unchanged")
        stored = list(server.server.collection("reviews"))
        assert {one.id: one.text for one in stored} == {
            "t1": "hot soup",
            "t2": "warm bread",
            "t4": "rice",
            "t5": "rust",
        }
        assert not any("Email" in one.metadata for one in stored)
        leave(page)
