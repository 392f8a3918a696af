import os
import sys
import threading

import psutil
import pytest

from wordkin.records.documents import pdf as pdf_module
from wordkin.records.documents.passages import Passage
from wordkin.records.sources import NoCorpusError


def lines(*texts, top=700):
    return [(text, top - 12 * at) for at, text in enumerate(texts) if text]


def test_lines_become_paragraphs_and_broken_words_whole(read, pdf):
    page = lines(
        "The harbour is kept by a well-known pilot and by an assis-",
        "tant, who guide the ships in. Their boat is a well-",
        "known sight on the quay when the tide is coming in at",
        "Dover.",
        "",
        "The end of it all is here, in a line as long as the others.",
    )
    assert [one.text for one in read("a.pdf", pdf([page]), "lines")] == [
        "The harbour is kept by a well-known pilot and by an assistant, who guide the ships in. Their boat is a "
        "well-known sight on the quay when the tide is coming in at Dover.",
        "The end of it all is here, in a line as long as the others.",
    ]


@pytest.mark.parametrize(("elsewhere", "word"), [("An example.", "example"), ("A sample.", "exam-ple")])
def test_a_long_text_that_never_hyphenates_keeps_its_hyphens(read, pdf, elsewhere, word):
    pages = [lines("Here is an exam-", "ple of the self-", "employed."), *[lines(*[elsewhere] * 40)] * 3]
    text = read("a.pdf", pdf(pages))[0].text
    assert f" {word} " in text
    assert ("self-employed" in text) == ("-" in word)


@pytest.mark.parametrize("count", [2, 6])
def test_running_lines_and_page_numbers_are_dropped(read, pdf, count):
    bodies = [f"Step {number} is like the others." for number in range(1, count + 1)]
    pages = [[(f"Handbook, sheet {at}", 760), *lines(body), (f"- {at} -", 40)] for at, body in enumerate(bodies, 1)]
    assert read("a.pdf", pdf(pages)) == [Passage(body, None, at) for at, body in enumerate(bodies, 1)]


def test_a_first_line_is_not_dropped_for_standing_where_a_recurring_one_does(read, pdf):
    firsts = ["Notes", "Notes", "Notes", "Figs", "Plums", "Pears"]
    found = read("a.pdf", pdf([lines(first, "", "", "Some text.") for first in firsts]))
    assert [one.text for one in found[3:]] == [f"{first}\nSome text." for first in firsts[3:]]


def test_a_line_that_recurs_with_other_amounts_is_no_footer(read, pdf):
    totals = ["Total 120", "Total 75", "Total 3100", "$ 9"]
    found = read("a.pdf", pdf([[("Invoice.", 400), (total, 100)] for total in totals]))
    assert [one.text for one in found] == [f"Invoice.\n{total}" for total in totals]


@pytest.mark.parametrize("size", [8, 10])
def test_an_invoices_number_is_no_header(read, pdf, size):
    pages = [[(f"Invoice {2031 + at}", 760, size), *lines("Pay within thirty days, please.")] for at in range(4)]
    assert [one.text.split()[1] for one in read("a.pdf", pdf(pages))] == ["2031", "2032", "2033", "2034"]


def test_the_footers_of_an_extract_are_dropped_though_its_pages_skip(read, pdf):
    pages = [
        [*lines(f"About {word} and more."), (f"{at} Field Guide", 30, 8)] for at, word in ((3, "owls"), (12, "bats"))
    ]
    assert [one.text for one in read("a.pdf", pdf(pages))] == ["About owls and more.", "About bats and more."]


def test_columns_and_tables_are_read_in_order(read, pdf):
    left = [
        "The ferry leaves the north quay at",
        "seven and takes about an hour to",
        "reach the island in calm weather.",
    ]
    right = [
        "Tickets are sold on board and also",
        "at the kiosk beside the old market",
        "hall, which opens at half past six.",
    ]
    page = [
        (text, 700 - 12 * at, 10, x)
        for at, row in enumerate(zip(left, right, strict=True))
        for text, x in zip(row, (72, 330), strict=True)
    ]
    assert [one.text for one in read("a.pdf", pdf([page]), "lines")] == [" ".join(left), " ".join(right)]
    rows = [["Port", "Boats", "Pilot"], ["Oban", "12", "Ross"], ["Wick", "3", "Gunn"]]
    page = [(cell, 700 - 14 * y, 10, 72 + 120 * x) for y, row in enumerate(rows) for x, cell in enumerate(row)]
    assert [one.text for one in read("a.pdf", pdf([page]), "lines")] == list(map("\t".join, rows))


@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        ("Of 106, take 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts ( or 106", "Of 106, take 10⁶ or 106"),
        ("Of 10.6 or 106.5 in 10) Tj /F 7 Tf 4 Ts (6) Tj /F 10 Tf 0 Ts (, too", "Of 10.6 or 106.5 in 10⁶, too"),
        ("Only 10) Tj 4 Ts (-3) Tj 0 Ts ( of it", "Only 10⁻³ of it"),
        ("A caf) Tj [(e) 450 (\\264) -100] TJ ( that doesn\\264t close", "A café that doesn´t close"),
        ("From 1914\\2261918, \\223the war\\224", "From 1914–1918, “the war”"),
    ],
)
def test_figures_accents_and_marks_are_spelt_as_they_are_seen(read, pdf, drawn, text):
    assert read("a.pdf", pdf([lines(drawn)]))[0].text == text


def test_text_that_cannot_be_seen_stays_out(read, pdf):
    on_black = ") Tj ET 60 495 200 20 re f BT /F 10 Tf 72 500 Td 1 g (White on black."
    page = [("Seen.", 700), (") Tj 1 g (White on white.", 600), (on_black, 500), ("Tiny.", 400, 0.5)]
    assert read("a.pdf", pdf([page]))[0].text == "Seen.\nWhite on black."


def test_a_filled_form_has_its_answers(read, pdf):
    assert read("a.pdf", pdf([lines("Damage:")], form="A cracked pane"))[0].text == "Damage: A cracked pane"


def test_a_reader_that_dies_costs_only_that_file(read, pdf):
    content = pdf([lines("Text.")])
    read("a.pdf", content)
    [reader] = [
        child for child in psutil.Process(os.getpid()).children() if child.cmdline()[-1:] == [pdf_module.__name__]
    ]
    reader.suspend()
    threading.Timer(0.1, reader.kill).start()
    with pytest.raises(NoCorpusError, match=r"a\.pdf is damaged: reading it crashed"):
        read("a.pdf", content)
    assert read("a.pdf", content) == [Passage("Text.", None, 1)]


def test_a_reading_that_does_not_end_is_stopped(read, pdf, monkeypatch):
    monkeypatch.setattr(pdf_module, "_SECONDS", 1e-4)
    monkeypatch.setattr(pdf_module, "_SECONDS_A_MEGABYTE", 0)
    with pytest.raises(NoCorpusError, match="did not end"):
        read("a.pdf", pdf([lines(*["Some text."] * 40)] * 100))


def test_a_page_of_one_line_keeps_it_though_it_recurs(read, pdf):
    found = read("a.pdf", pdf([[(f"This is page {at}.", 700), (str(at), 40)] for at in (1, 2)]))
    assert [one.text for one in found] == ["This is page 1.", "This is page 2."]


def test_a_sentence_stays_whole_on_the_page_where_it_begins(read, pdf):
    pages = [
        lines("The first sentence is short, and the", "second one runs over to the follow-"),
        lines("ing page. The third."),
    ]
    assert read("a.pdf", pdf(pages)) == [
        Passage("The first sentence is short, and the second one runs over to the following page.", None, 1),
        Passage("The third.", None, 2),
    ]


def test_headings_come_from_the_bookmarks(read, pdf):
    pages = [lines("Preface.", "2.1 Refunds and", "returns", "Within a month."), lines("Still so."), lines("By sea.")]
    assert read("a.pdf", pdf(pages, [("Refunds and Returns", 1), ("Shipping", 3)])) == [
        Passage("Preface.", None, 1),
        Passage("2.1 Refunds and returns\nWithin a month.", "2.1 Refunds and returns", 1),
        Passage("2.1 Refunds and returns\nStill so.", "2.1 Refunds and returns", 2),
        Passage("Shipping\nBy sea.", "Shipping", 3),
    ]


def test_without_bookmarks_large_type_is_a_heading(read, pdf):
    found = read("a.pdf", pdf([[("Refunds", 730, 16), *lines("They are paid within a month.")]]))
    assert found == [Passage("Refunds\nThey are paid within a month.", "Refunds", 1)]


def test_the_scanned_pages_of_a_partly_scanned_file_are_named(read, pdf, caplog):
    assert read("a.pdf", pdf([None, lines("Typed."), [], None, None])) == [Passage("Typed.", None, 2)]
    assert "pages 1, 4-5." in caplog.text


def test_what_cannot_be_read_says_why(read, pdf):
    key = f"<{'ab' * 32}>"
    locked = f"/ID [<00> <00>] /Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O {key} /U {key} >>"
    for content, reason in [
        (pdf([None, None]), "is a scanned PDF"),
        (pdf([lines("Secret.")], trailer=locked), "is an encrypted PDF"),
        (pdf([lines("Cut.")])[:40], "is damaged"),
        (b"", "is damaged"),
    ]:
        with pytest.raises(NoCorpusError, match=f"a.pdf {reason}"):
            read("a.pdf", content)


def test_a_missing_library_comes_with_its_install_command(read, pdf, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(NoCorpusError, match="pip install") as raised:
        read("a.pdf", pdf([lines("Text.")]))
    assert "pip install" in raised.value.reason


@pytest.mark.parametrize("cell", ["{}.50", "{} hours or so"])
def test_an_invoices_amounts_stay_beside_their_items(read, pdf, cell):
    page, rows = [], []
    for at, part in enumerate(["roof", "door", "wall", "floor", "stair", "gate", "attic"]):
        item, amount = f"Work on the {part} of the house", cell.format(20 * at)
        page += [(item, 700 - 18 * at), (amount, 700 - 18 * at, 10, 520)]
        rows.append(f"{item}\t{amount}")
    assert [one.text for one in read("a.pdf", pdf([page]))] == ["\n".join(rows)]


def test_a_year_that_ends_a_paragraph_stays_in_its_column(read, pdf):
    left = lines(*["The left column goes on and on about the pier and"] * 14)
    paragraph = ["The right one says when the library was opened,"] * 3
    right = lines(*paragraph, "1907.", "", *paragraph, "1931.", "", *paragraph, "1950.")
    text = "\n".join(one.text for one in read("a.pdf", pdf([left + [(*line, 10, 320) for line in right]])))
    assert all(f"opened, {year}." in text for year in (1907, 1931, 1950))


def test_the_heading_of_the_first_of_several_papers_is_not_the_title_of_the_others(read, pdf):
    pages = [[(name, 720, 24), *lines("The work is done, and this is the bill for it.")] for name in ("Oak", "Elk")]
    assert [one.text.split("\n")[:-1] for one in read("a.pdf", pdf(pages))] == [["Oak"], ["Elk"]]


@pytest.mark.parametrize("left", [320, 420])
def test_a_table_of_two_columns_of_text_is_read_by_rows(read, pdf, left):
    uses = ["lists what is there now", "shows each file with its size and its date", "tells the time of day, too"]
    page, rows = [], []
    for at, use in enumerate(uses * 3):
        name = f"the command that is called number {at}"
        page += [(name, 700 - 14 * at), (use, 700 - 14 * at, 10, left)]
        rows.append(f"{name} {use}")
    text = "\n".join(one.text for one in read("a.pdf", pdf([page])))
    assert text.replace("\t", " ").split("\n") == rows


def test_the_rows_of_a_narrow_table_part_and_prose_with_figures_does_not(read, pdf):
    prose = ["The town had in the year 1901", "Seven churches, and in 1909", "Nine of them."]
    rows = ["Figs 1 2", "Plums 3", "Pears 5 6"]
    [passage] = read("a.pdf", pdf([lines(*prose, "", "", *rows)]))
    assert passage.text.split("\n") == [" ".join(prose), *rows]


def test_short_columns_are_not_read_across(read, pdf):
    left = [f"the left column tells of the pier and of boat {at} and so" for at in range(5)]
    right = [f"a right one is about the library and its book {at} too" for at in range(5)]
    page = lines(*left) + [(*line, 10, 312) for line in lines(*right)]
    assert [one.text for one in read("a.pdf", pdf([page]))] == [" ".join(left + right)]


def test_a_browsers_small_header_is_dropped_though_the_text_begins_right_below_it(read, pdf):
    bodies = [f"The {part} was mended in the spring, and painted." for part in ("roof", "door")]
    pages = [[("Printed on Monday", 770, 8), *lines(*[body] * 3, top=758)] for body in bodies]
    assert [one.text for one in read("a.pdf", pdf(pages))] == [" ".join([body] * 3) for body in bodies]


@pytest.mark.parametrize(("state", "mark"), [("/Yes", "[x]"), ("/Off", "[_]")])
def test_a_forms_box_shows_whether_it_is_ticked(read, pdf, state, mark):
    assert read("a.pdf", pdf([lines("Police called")], form=state))[0].text.split() == ["Police", "called", mark]


def test_arabic_as_a_browser_writes_it_is_not_read_backwards(read, pdf):
    text = "يدفع الراتب في اليوم الأخير"
    spans = [f"/Span << /ActualText <FEFF{ord(letter):04X}> >> BDC (o) Tj EMC" for letter in reversed(text)]
    [passage] = read("a.pdf", pdf([lines(f") Tj {' '.join(spans)} (")]))
    assert sorted(passage.text.split()) == sorted(text.split())
