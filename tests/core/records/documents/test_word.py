import pytest

from wordkin.records.documents import word
from wordkin.records.documents.passages import Block
from wordkin.records.documents.word import word_blocks
from wordkin.records.sources import NoCorpusError


def run(text):
    return f"<r><t>{text}</t></r>"


def paragraph(text, style=None):
    return "<p>" + (f'<pPr><pStyle w:val="{style}"/></pPr>' if style else "") + f"{run(text)}</p>"


def test_headings_go_by_style_in_any_language_and_the_contents_are_left_out(docx):
    styles = {
        "berschrift1": '<name w:val="heading 1"/>',
        "Mine": '<basedOn w:val="berschrift1"/>',
        "Outlined": '<pPr><outlineLvl w:val="2"/></pPr>',
        "Demoted": '<basedOn w:val="Mine"/><pPr><outlineLvl w:val="9"/></pPr>',
        "Circle": '<basedOn w:val="Circle"/>',
        "Verzeichnis1": '<name w:val="toc 1"/>',
    }
    defined = "".join(f'<style w:styleId="{id}">{content}</style>' for id, content in styles.items())
    blocks = word_blocks(docx("".join(paragraph(id, id) for id in styles), styles=defined))
    assert blocks == [Block(id, at < 3) for at, id in enumerate(list(styles)[:5])]


def test_changes_are_accepted_and_hidden_text_and_field_codes_are_left_out(docx):
    body = f"""<p><pPr><tabs><tab/></tabs><rPr><del/></rPr></pPr>{run("Pay wi")}{run("thin ")}
        <del><r><delText>14</delText></r></del><ins>{run("30")}</ins><moveFrom>{run("old")}</moveFrom>
        <r><rPr><vanish/></rPr><t>secret</t></r><r><instrText>HYPERLINK x</instrText><tab/></r>
        <moveTo><hyperlink><r><rPr><vanish w:val="0"/></rPr><t>days</t><br/><t>net</t></r></hyperlink></moveTo></p>"""
    assert word_blocks(docx(body)) == [Block("Pay within 30\tdays\nnet")]


def test_tables_text_boxes_and_footnotes_are_read_once_in_their_place(docx):
    box = f"<txbxContent>{paragraph('Boxed')}</txbxContent>"
    body = f"""<p>{run("Be")}
        <r><AlternateContent><Choice>{box}</Choice><Fallback>{box}</Fallback></AlternateContent></r>
        {run("fore")}<r><footnoteReference w:id="2"/></r></p>
        <tbl><tr><tc>{paragraph("fig")}</tc><tc><p/></tc>
        <tc><tbl><tr><tc>{paragraph("3")}</tc></tr></tbl></tc></tr></tbl>
        <sdt><sdtContent>{paragraph("After")}</sdtContent></sdt>"""
    notes = f'<footnote w:id="1">{paragraph("Unused")}</footnote><footnote w:id="2">{paragraph("Note")}</footnote>'
    texts = [block.text for block in word_blocks(docx(body, footnotes=notes))]
    assert texts == ["Before", "Boxed", "Note", "fig\t3", "After"]


def test_an_entity_reads_no_file(docx, tmp_path):
    (tmp_path / "private").write_text("private")
    prolog = f'<!DOCTYPE document [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert word_blocks(docx(paragraph("a&e;b"), prolog)) == [Block("ab")]


def test_what_cannot_be_read_says_why(read, docx, monkeypatch):
    monkeypatch.setattr(word, "LARGEST_PART", 10_000)
    compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
    for name, content, reason in [
        ("a.docx", docx(paragraph("a"))[:-30], "is damaged"),
        ("a.docx", docx("<p>"), "is damaged"),
        ("a.docx", compound, "has a password"),
        ("a.doc", compound, "is in an old Word format"),
        ("a.rtf", r"{\rtf1\ansi text}", "is in an old Word format"),
        ("a.docx", docx(paragraph("a" * 10_000)), "unpacks to more than 10,000 bytes"),
        ("a.docx", docx("<p>" * 300 + "</p>" * 300), "has elements nested"),
    ]:
        with pytest.raises(NoCorpusError, match=f"{name} {reason}"):
            read(name, content)
