"""MediaWiki XML dumps: the prose of the articles, without markup, references or tables."""

import io
import itertools
import re
from collections.abc import Iterator
from functools import partial
from xml.etree import ElementTree

from wordkin.records.sources import Source
from wordkin.records.table import TEXT, Table
from wordkin.support import lazy
from wordkin.support.cores import in_processes
from wordkin.support.lazy import require

_PAGES_AT_A_TIME = 500
_NOT_PROSE = {"ref", "references", "table", "gallery", "math", "chem", "imagemap", "timeline", "score", "graph"}
_NOT_PROSE |= {"pre", "source", "syntaxhighlight", "mapframe", "maplink", "hiero", "ce", "chart", "phonos", "rss"}
_NOT_PROSE |= {"templatedata", "templatestyles", "includeonly", "indicator", "inputbox", "categorytree", "charinsert"}
_NOT_PROSE |= {"dynamicpagelist", "pagelist", "quiz", "style", "script"}
_FILE_AND_CATEGORY = {"6", "14"}
# A dump lists one name for each namespace and none of its aliases. A picture shows by its file's name all the same.
_ALIASES = {"file", "image", "category", "分类", "分類", "к"}
_MEDIA = re.compile(r"\.(jpe?g|png|gif|svg|tiff?|webp|xcf|pdf|djvu|og[gav]|opus|flac|wav|mp3|midi?|webm|mpe?g|stl)$")
_EMPHASIS_OR_SWITCH = lazy.pattern(r"''+|__(?:\p{Lu}{1,20}_){1,5}_")
# Wikis with several scripts spell a word out for each: -{zh-hans:计算机;zh-hant:電腦}-.
_CONVERSION = re.compile(r"-\{(?:([-A-Za-z; ]*)\|)?([^{}]*)\}-")
_FIRST_VARIANT = re.compile(r"(?:[^;:]*=>)?\s?[a-z]{2,3}(?:-[A-Za-z]+)*\s*:([^;]*)")


def wikipedia_table(source: Source, dump: io.TextIOWrapper, processes: int) -> Table:
    require("mwparserfromhell", "Reading a Wikipedia dump")

    def rows() -> Iterator[tuple[str, str, str]]:
        hidden = set(_ALIASES)
        pages = _pages(source, dump, hidden)
        parse = partial(prose, hidden_namespaces=hidden)
        while batch := list(itertools.islice(pages, _PAGES_AT_A_TIME)):
            markups = (markup for _, _, markup in batch)
            texts = in_processes(parse, markups, processes if len(batch) == _PAGES_AT_A_TIME else 1)
            yield from ((number, title, text) for (number, title, _), text in zip(batch, texts, strict=True))

    return Table(source.name, ["id", "title", TEXT], rows())


def prose(markup: str, hidden_namespaces: set[str]) -> str:
    from mwparserfromhell import nodes, parse, wikicode

    def shown(code: wikicode.Wikicode) -> Iterator[str]:
        for node in code.nodes:
            match node:
                case nodes.Text():
                    yield node.value
                case nodes.HTMLEntity():
                    yield node.normalize()
                case nodes.Wikilink() if not _is_hidden(str(node.title), hidden_namespaces):
                    yield from shown(node.text or node.title)
                case nodes.ExternalLink() | nodes.Heading() if node.title:
                    yield from shown(node.title)
                case nodes.Tag() if str(node.tag).lower() not in _NOT_PROSE:
                    yield from shown(node.contents) if node.contents else " "

    # Unbalanced bold and italics are common, and would make the parser give up on the markup around them.
    text = "".join(shown(parse(markup, skip_style_tags=True)))
    # Twice, since one conversion may lie within another.
    text = _CONVERSION.sub(_converted, _CONVERSION.sub(_converted, text))
    return "\n".join(filter(None, map(str.strip, _EMPHASIS_OR_SWITCH.sub("", text).split("\n"))))


def _converted(conversion: re.Match[str]) -> str:
    """The first variant. The flags H, T, D and - mark rules for the page, which show nothing."""
    flags, rules = conversion[1] or "", conversion[2].strip()
    if {"H", "T", "D", "-"} & {flag.strip() for flag in flags.split(";")}:
        return ""
    variant = _FIRST_VARIANT.match(rules)
    return variant[1].strip() if variant and "R" not in flags else rules


def _is_hidden(title: str, hidden_namespaces: set[str]) -> bool:
    """Whether a link is to a picture, a category, or the same article in another language."""
    prefix, colon, name = title.partition(":")
    is_language = re.fullmatch(r"[a-z]{2,3}(-[a-z]+)*", prefix)
    # [[:File:a.pdf|the report]] and [[Media:a.pdf|the report]] are links within the prose.
    is_media = ":" not in name and prefix.strip().lower() != "media" and _MEDIA.search(name.strip().lower())
    return bool(colon and (prefix.replace("_", " ").strip().lower() in hidden_namespaces or is_language or is_media))


def _pages(source: Source, dump: io.TextIOWrapper, hidden_namespaces: set[str]) -> Iterator[tuple[str, str, str]]:
    """Each article's id, title and latest markup. Adds the wiki's own names for files and categories."""
    with source.blamed():
        events = ElementTree.iterparse(dump, ("start", "end"))
        _, root = next(events)
        markup = ""
        for element in (element for event, element in events if event == "end"):
            tag = element.tag.rpartition("}")[2]
            if tag == "namespace" and element.get("key") in _FILE_AND_CATEGORY:
                hidden_namespaces.add(element.text.lower())
            elif tag == "revision":
                markup = element.findtext("{*}text", "")
                element.clear()
            elif tag == "page":
                if element.findtext("{*}ns", "0") == "0" and element.find("{*}redirect") is None:
                    yield element.findtext("{*}id", ""), element.findtext("{*}title", ""), markup
                markup = ""
                root.clear()
