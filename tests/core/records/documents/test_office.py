import io
import zipfile

import pytest

from wordkin.records.documents import office
from wordkin.records.documents.office import word_blocks
from wordkin.records.documents.passages import Block, Passage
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
    assert blocks == list(map(Block, styles, [1, 1, 3, None, None]))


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
    assert texts == ["Before", "Boxed", "Note", "fig\t\t3", "After"]


def styled(text, properties):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def texts(content):
    return [block.text for block in word_blocks(content)]


def test_no_number_changes_its_value(docx):
    half = f"<oMath><f><num>{run('1')}</num><den>{run('2')}</den></f></oMath>"
    power = f"<oMath><sSup><e>{run('2')}</e><sup>{run('10')}</sup></sSup></oMath>"
    raised, symbol = '<vertAlign w:val="superscript"/>', '<r><sym w:font="Symbol" w:char="F0B3"/></r>'
    body = f"<p>{run('10')}{styled('-', raised)}{styled('6', raised)}{run(', 1')}{half}{run(', ')}{power}</p>"
    body += f"""<p>{symbol}{run("5 ")}{styled("m", '<rFonts w:ascii="Symbol"/>')}{run("g")}</p>"""
    cents, level = styled("99", '<position w:val="6"/>'), styled("0", '<vertAlign w:val="baseline"/>')
    body += f"<p>{run('$1')}{level}{cents}</p>"
    small = '<position w:val="8"/><sz w:val="14"/>'
    body += f"<p>{run('10')}{styled('-', small)}{styled('6', small)}{run(' g')}</p><p>{styled('2019', small)}</p>"
    assert texts(docx(body)) == ["10⁻⁶, 1 1/2, 2¹⁰", "≥5 µg", "$10 99", "10⁻⁶ g", "2019"]


def test_hidden_text_stays_out_however_it_was_hidden(docx):
    styles = '<style w:styleId="A"><rPr><vanish/></rPr></style><style w:styleId="B"><basedOn w:val="A"/></style>'
    ways = ['<rStyle w:val="B"/>', "<strike/>", '<color w:val="ffffff"/>', '<color w:val="FEFEFD"/>', '<sz w:val="2"/>']
    ways.append('<highlight w:val="black"/>')
    body = paragraph("no", "B") + f"<p>{''.join(styled('no', way) for way in ways)}{run('a')}</p>"
    body += f"""<p><pPr><pStyle w:val="A"/></pPr>{styled("b", '<vanish w:val="0"/>')}</p>"""
    white = f"""<p>{styled("c", '<color w:val="FFFFFF"/>')}</p>"""
    body += f'<tbl><tr><tc><tcPr><shd w:val="clear" w:fill="000080"/></tcPr>{white}</tc></tr>'
    body += f"<tr><trPr><del/></trPr><tc>{paragraph('no')}</tc></tr></tbl>"
    assert texts(docx(body, styles=styles)) == ["a", "b", "c"]


def test_automatic_numbers_are_counted_as_word_shows_them(docx):
    levels = [("4", "decimal", "%1."), ("1", "decimal", "%1.%2"), ("1", "lowerRoman", "(%3)"), ("1", "bullet", "o")]
    defined = "".join(
        f'<lvl w:ilvl="{at}"><start w:val="{start}"/><numFmt w:val="{form}"/><lvlText w:val="{text}"/></lvl>'
        for at, (start, form, text) in enumerate(levels)
    )
    anew = '<lvlOverride w:ilvl="0"><startOverride w:val="1"/></lvlOverride>'
    numbering = f'<abstractNum w:abstractNumId="0">{defined}</abstractNum>'
    numbering += "".join(
        f'<num w:numId="{id}"><abstractNumId w:val="0"/>{more}</num>' for id, more in enumerate(["", anew], 1)
    )
    items = [(1, 0), (1, 1), (1, 1), (1, 2), (1, 2), (1, 3), (1, 0), (1, 1), (2, 0), (0, 0)]
    body = "".join(
        f'<p><pPr><numPr><ilvl w:val="{at}"/><numId w:val="{id}"/></numPr></pPr>{run("x")}</p>' for id, at in items
    )
    shown = [text.removesuffix("x").strip() for text in texts(docx(body, numbering=numbering))]
    assert shown == ["4.", "4.1", "4.2", "(i)", "(ii)", "", "5.", "5.1", "1.", ""]


def test_an_entity_reads_no_file(docx, tmp_path):
    (tmp_path / "private").write_text("private")
    prolog = f'<!DOCTYPE document [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    assert word_blocks(docx(paragraph("a&e;b"), prolog)) == [Block("ab")]


def test_what_cannot_be_read_says_why(read, docx, monkeypatch):
    monkeypatch.setattr(office, "LARGEST_XML", 10_000)
    compound = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)
    for name, content, reason in [
        ("a.docx", docx(paragraph("a"))[:-30], "is damaged"),
        ("a.docx", docx("<p>"), "is damaged"),
        ("a.docx", compound, "has a password"),
        ("a.doc", compound, "is in a format that is not read. Save it as .docx"),
        ("a.rtf", r"{\rtf1\ansi text}", "is in a format that is not read. Save it as .docx"),
        ("a.docx", docx(paragraph("a" * 10_000)), "unpacks to more than 10,000 bytes"),
        ("a.docx", docx("<p>" * 300 + "</p>" * 300), "is damaged"),
    ]:
        with pytest.raises(NoCorpusError, match=f"{name} {reason}"):
            read(name, content)


def test_a_forms_drop_down_list_gives_its_choice(docx):
    choices = '<ddList><result w:val="1"/><listEntry w:val="Red"/><listEntry w:val="Green"/></ddList>'
    assert texts(docx(f"<p>{run('Colour: ')}<r><fldChar><ffData>{choices}</ffData></fldChar></r></p>")) == [
        "Colour: Green"
    ]


def relations(*targets):
    listed = (f'<Relationship Id="r{at}" Type="x/{kind}" Target="{name}"/>' for at, (kind, name) in enumerate(targets))
    return f"<all>{''.join(listed)}</all>"


def shape(*paragraphs, role=None, about=""):
    placeholder = f'<ph type="{role}"/>' if role else ""
    text = "".join(one if one.startswith("<") else f"<p><r><t>{one}</t></r></p>" for one in paragraphs)
    return f"<sp><nvSpPr><cNvPr {about}/><nvPr>{placeholder}</nvPr></nvSpPr><txBody>{text}</txBody></sp>"


def test_slides_come_in_their_shown_order_with_their_notes_and_without_what_is_hidden(read):
    power = '<p><r><t>10</t></r><r><rPr baseline="30000"/><t>6</t></r><r><rPr strike="sngStrike"/><t>no</t></r></p>'
    item = '<p><pPr><buAutoNum type="arabicPeriod" startAt="3"/></pPr><r><t>Step</t></r></p>'
    row = "<tbl><tr><tc><p><r><t>a</t></r></p></tc><tc/><tc><p><r><t>b</t></r></p></tc></tr></tbl>"
    costs = shape(power, item, item) + shape("Costs", role="title") + shape("7", role="sldNum")
    order = "".join(f'<sldId id="{at}" r:id="r{at}"/>' for at in (3, 0, 1, 2))
    parts = {
        "_rels/.rels": relations(("officeDocument", "ppt/show.xml")),
        "ppt/show.xml": f'<show xmlns:r="r"><sldIdLst>{order}</sldIdLst></show>',
        "ppt/_rels/show.xml.rels": relations(*(("slide", f"slides/{name}.xml") for name in "abcd")),
        "ppt/slides/a.xml": f"""<sld>{costs}{shape("no", about='hidden="1"')}</sld>""",
        "ppt/slides/_rels/a.xml.rels": relations(("notesSlide", "../notes.xml")),
        "ppt/notes.xml": f"<notes>{shape('Say why.', role='body')}</notes>",
        "ppt/slides/b.xml": f'<sld show="0">{shape("no")}</sld>',
        "ppt/slides/c.xml": f"<sld>{row}</sld>",
        "ppt/slides/d.xml": f"<sld>{shape('Plan', role='ctrTitle')}{shape('For May')}</sld>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert read("a.pptx", file.getvalue()) == [
        Passage("Plan\nFor May", "Plan", 1),
        Passage("Plan\nCosts\n10⁶\n3. Step\n4. Step\nSay why.", "Costs", 2),
        Passage("Plan\nSlide 4\na\t\tb", "Slide 4", 4),
    ]
