import bz2
import sys
from xml.sax.saxutils import escape

import pytest

from wordkin import InputError, WordkinError

ARTICLE = """{{Infobox|name=Hidden}}
[[Datei:River.jpg|thumb|A hidden [[caption]]]]
The '''Elbe''' is a [[river]] in [[Central Europe|Europe]].<ref>Hidden, 1999</ref> It&nbsp;is ''long.<!-- hidden -->
== Course ==
{| class="wikitable"
| hidden || cell
|}
* See [https://example.org the map].
[[Category:Hidden]] [[fr:Elbe]]"""


def page(markup, namespace=0, extra=""):
    revisions = f"<revision><text>An old draft</text></revision><revision><text>{escape(markup)}</text></revision>"
    return f"<page><title>Elbe</title><ns>{namespace}</ns><id>1</id>{extra}{revisions}</page>"


DUMP = f"""<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">
<siteinfo><namespaces><namespace key="6">Datei</namespace></namespaces></siteinfo>
{page("#REDIRECT [[Elbe]]", extra="<redirect/>")}{page("Hidden talk", namespace=1)}{page(ARTICLE)}</mediawiki>"""


def test_gives_the_prose_of_articles_a_paragraph_at_a_time(passages):
    assert passages("dump.xml-p1p9.bz2", bz2.compress(DUMP.encode())) == [
        "The Elbe is a river in Europe. It is long.",
        "Course",
        "See the map.",
    ]


def test_a_cut_dump_is_named(passages):
    with pytest.raises(InputError, match=r"Cannot read .*dump\.xml: it is cut short"):
        passages("dump.xml", DUMP[:-100])


def test_without_the_parser_says_what_to_install(passages, monkeypatch):
    monkeypatch.setitem(sys.modules, "mwparserfromhell", None)
    with pytest.raises(WordkinError, match=r'pip install "\.\[wikipedia\]"'):
        passages("dump.xml", DUMP)


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("a [[Imagen:Río 1.JPG|thumb|250px|Una [[foto]]]] b [[Bild:x.ogg]]", "a b"),
        ("a [[分类:河流]] [[Star Trek: Voyager]] [[:File:b.pdf|report]]", "a Star Trek: Voyager report"),
        ('a <mapframe zoom="5">{"geometry": {"coordinates": [[1, 2], [3, 4]]}}</mapframe> b <maplink />', "a b"),
        ("a <hiero>N35</hiero><indicator name=x>star</indicator> __KEIN_INHALTSVERZEICHNIS__ <poem>b</poem>", "a b"),
        ("用-{zh-hans:[[计算机]]; zh-hant:電腦;}-和-{干}-", "用计算机和干"),
        ("-{H|zh-cn:鼠标;zh-tw:滑鼠}--{T|标题}-a -{A|zh-cn:-{面}-条;zh-tw:麵條}- -{R|to: be}-", "a 面条 to: be"),
    ],
)
def test_markup_of_any_wiki_leaves_no_words(passages, markup, shown):
    assert passages("dump.xml", f"<mediawiki>{page(markup)}</mediawiki>") == [shown]


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="utf-8"?>\n'])
def test_a_dump_saved_in_another_encoding(passages, declaration):
    content = f"{declaration}<mediawiki>{page('Le [[café]]')}</mediawiki>".encode("utf-16")
    assert passages("dump.xml", content, encoding="utf-16") == ["Le café"]
