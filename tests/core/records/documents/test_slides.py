import io
import zipfile

from wordkin.records.documents.passages import Passage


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
