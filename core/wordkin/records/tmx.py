"""Translation memories in TMX, as a table with a column for each language."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from wordkin.errors import InputError
from wordkin.records.sources import NoCorpusError, Source
from wordkin.records.table import Table
from wordkin.support import lazy
from wordkin.text.scripts import UNSPACED

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_MOST_LANGUAGES = 1_000
_CODES = {"bpt", "ept", "ph", "it", "ut"}
_TYPE_STYLE = re.compile(r"</?(b|i|u|em|strong|sub|sup)>", re.IGNORECASE)
# It stands where a code was. XML cannot hold this character.
_GAP = "\0"
_SPACED = rf"[\w--{UNSPACED}]"
_BETWEEN_WORDS = lazy.pattern(rf"(?V1)(?<={_SPACED}|[.,:;!?]){_GAP}++(?={_SPACED})| (?:{_GAP}++ )++")


class TmxTable(Table):
    """A translation memory. The file is streamed twice, since a language may first appear far down in it."""

    def __init__(self, source: Source, file: IO[bytes]) -> None:
        spellings: dict[str, str] = {}
        declared = ""
        for element in _elements(source, file):
            if declared.lower() in ("", "*all*"):
                declared = element.get("srclang", "")
            for code in map(_language_of, element.iterfind("{*}tuv")):
                spellings.setdefault(_normal(code), code)
            if len(spellings) > _MOST_LANGUAGES:
                raise InputError(f"{source.name} has over {_MOST_LANGUAGES:,} languages. Export only those you need.")
        if not spellings:
            raise NoCorpusError(source.name, "has no translation units", "Export the memory again as TMX.")
        self._codes = list(spellings)
        super().__init__(source.name, list(spellings.values()), _rows(source, file, self._codes))
        places = self._places_named(declared)
        self.source_place = places[0] if len(places) == 1 else None
        """The column of the language that the file names as its source."""

    def _places_named(self, wanted: str) -> list[int]:
        """Find a language's columns. Failing the very code, `de` finds `de-DE`, and `de-DE` finds `de`."""
        if (wanted := _normal(wanted)) in self._codes:
            return [self._codes.index(wanted)]
        codes = enumerate(self._codes)
        return [place for place, code in codes if code.startswith(f"{wanted}-") or wanted.startswith(f"{code}-")]


def _elements(source: Source, file: IO[bytes]) -> Iterator[Any]:
    """The header and each translation unit. XML declares its own encoding."""
    from lxml import etree

    file.seek(0)
    tags = ("{*}header", "{*}tu")
    events = etree.iterparse(file, tag=tags, resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        for _, element in events:
            for entity in element.iter(etree.Entity):
                where = f"{source.name}, line {element.sourceline}"
                raise InputError(f"{where}: TMX allows no entity such as {entity.text}. Write its text instead.")
            yield element
            element.clear()
            while element.getprevious() is not None:
                del element.getparent()[0]
    except etree.XMLSyntaxError as error:
        advice = "Mend that, or export it again."
        raise InputError(f"{source.name} is not well-formed XML: {error.msg}. {advice}") from error


def _rows(source: Source, file: IO[bytes], codes: list[str]) -> Iterator[list[str]]:
    """Yield a row for each unit, or several if it has several translations into one language."""
    for unit in _elements(source, file):
        texts = defaultdict[str, list[str]](list)
        for variant in unit.iterfind("{*}tuv"):
            texts[_normal(_language_of(variant))] += map(_text_of, variant.iterfind("{*}seg"))
        rows = max(map(len, texts.values()), default=0)
        columns = [texts[code] or [""] for code in codes]
        for at in range(rows):
            yield [column[min(at, len(column) - 1)] for column in columns]


def _language_of(variant: Any) -> str:
    """A variant's language code. Before TMX 1.3, the attribute was a plain `lang`."""
    return str(variant.get(_LANGUAGE) or variant.get("lang") or "und")


def _normal(code: str) -> str:
    return code.strip().lower().replace("_", "-")


def _text_of(segment: Any) -> str:
    """A segment's text. A formatting code may stand for a line break, so one between two words leaves a space."""
    text = "".join(_pieces(segment))
    return (_BETWEEN_WORDS.sub(" ", text).replace(_GAP, "") if _GAP in text else text).strip()


def _pieces(element: Any) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if child.tag.rpartition("}")[2] not in _CODES:
            yield from _pieces(child)
        elif not _TYPE_STYLE.fullmatch(child.text or ""):
            yield _GAP
        yield child.tail or ""
