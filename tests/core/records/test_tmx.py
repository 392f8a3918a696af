import gzip

import pytest

from wordkin import InputError


def unit(*variants, attribute="xml:lang"):
    return "<tu>" + "".join(f'<tuv {attribute}="{code}"><seg>{text}</seg></tuv>' for code, text in variants) + "</tu>\n"


def memory(*units, encoding="UTF-8", doctype='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'):
    start = f'<?xml version="1.0" encoding="{encoding}"?>\n{doctype}\n<tmx version="1.4"><header srclang="en"/>'
    return f"{start}<body>\n{''.join(units)}</body></tmx>".encode(encoding)


GREETING = unit(("en-US", "Best wishes"), ("de-DE", "Viele Grüße"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tmx", memory(GREETING)),
        ("a.TMX", memory(GREETING, encoding="UTF-16")),
        ("a.tmx.gz", gzip.compress(memory(GREETING), mtime=0)),
        ("a.xml", memory(GREETING)),
        ("a.tmx", memory(GREETING).replace(b"<tmx ", b'<tmx xmlns="http://www.lisa.org/tmx14" ')),
        ("a.tmx", memory(unit(("EN", "Best wishes"), ("DE", "Viele Grüße"), attribute="lang"))),
    ],
    ids=["plain", "utf-16", "compressed", "by content", "namespace", "version 1.1"],
)
@pytest.mark.parametrize("language", ["de", "DE-de", "de_DE", "2"])
def test_a_language_is_a_column(passages, name, content, language):
    assert passages(name, content, language) == ["Viele Grüße"]


def test_a_code_that_fits_two_languages_is_refused(passages):
    with pytest.raises(InputError, match="several columns named 'de'"):
        passages("a.tmx", memory(GREETING, unit(("de-AT", "Servus"))), "de")


def test_a_language_may_first_appear_far_down(passages):
    assert passages("a.tmx", memory(*[GREETING] * 1_100, unit(("fr", "Amitiés"))), "fr") == ["Amitiés"]


def test_variants_come_in_any_order_and_number(rows):
    units = GREETING, unit(("DE-DE", "Hallo"), ("en-us", "Hi"), ("de-DE", "Moin")), unit(("en-US", "Alone"))
    assert rows(memory(*units), "a.tmx") == ["Best wishes|Viele Grüße", "Hi|Hallo", "Hi|Moin", "Alone|"]


@pytest.mark.parametrize(
    ("segment", "text"),
    [
        ('Press <bpt i="1">{\\b </bpt>Save<ept i="1">}</ept>.', "Press Save."),
        ("one<ph>&lt;br/&gt;</ph>two.<ut>\\par</ut><it pos='begin'/>Three", "one two. Three"),
        ("one<ept>&lt;/li&gt;</ept><bpt>&lt;li&gt;</bpt>two", "one two"),
        ("H<bpt>&lt;sub&gt;</bpt>2<ept>&lt;/sub&gt;</ept>O", "H2O"),
        ("see <ph>&lt;img alt='<sub>a cat</sub>'&gt;</ph> here <ph/>", "see here"),
        ("a <hi>very <hi>big</hi><ph>x</ph></hi> cat<!-- note --> &amp; dog", "a very big cat & dog"),
        ("保存<ph/>する", "保存する"),
    ],
)
def test_inline_codes_are_dropped(rows, segment, text):
    assert rows(memory(unit(("en", segment))), "a.tmx") == [text]


@pytest.mark.parametrize("declaration", ['"text"', 'SYSTEM "other.txt"'])
def test_entities_are_not_expanded(rows, tmp_path, declaration):
    (tmp_path / "other.txt").write_text("text")
    with pytest.raises(InputError, match="line 4: TMX allows no entity such as &own;"):
        rows(memory(unit(("en", "&own;")), doctype=f"<!DOCTYPE tmx [<!ENTITY own {declaration}>]>"), "a.tmx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (memory(GREETING)[:-30], "not well-formed XML: .* line 4"),
        (b"", "not well-formed XML"),
        (b"<map><layer/></map>", "has no translation units"),
        (memory(*(unit((f"x-{number}", "a")) for number in range(1_001))), "over 1,000 languages"),
    ],
    ids=["cut short", "empty", "other XML", "too many languages"],
)
def test_a_bad_file_is_refused(rows, content, message):
    with pytest.raises(InputError, match=message):
        rows(content, "a.tmx")
