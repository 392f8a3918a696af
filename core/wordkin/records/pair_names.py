"""What people call the columns of a table of translations: by their side, or by their language."""

import locale
import re
from collections.abc import Sequence
from typing import Literal

from icu4py.locale import Locale

from wordkin.records.column_names import is_usual_name
from wordkin.records.table import folded

Side = Literal["source", "target"]

_SIDES: dict[str, Side] = {
    **dict.fromkeys(("source", "src", "original", "input", "front"), "source"),
    **dict.fromkeys(("target", "tgt", "trg", "translation", "translated", "reference", "output", "back"), "target"),
}
_FILLERS = {"", "text", "texts", "sentence", "sentences", "segment", "string", "word", "words", "phrase"}
_CODE = re.compile(r"([a-z]{2,3})([-_]([a-z]{2}|[a-z]{4}|\d{3}))*", re.IGNORECASE)
_KNOWN_CODES = {alias.partition("_")[0] for alias in locale.locale_alias}
# One known name marks a header, so a small language needs no entry: it is paired with a large one.
_NAMES = """
    arabic bengali chinese czech danish dutch english finnish french german greek hebrew hindi hungarian indonesian
    italian japanese korean norwegian persian polish portuguese romanian russian spanish swahili swedish tamil thai
    turkish ukrainian urdu vietnamese
    deutsch englisch französisch spanisch français francais anglais allemand espagnol español espanol inglés ingles
    português inglês italiano inglese nederlands engels svenska engelska dansk norsk engelsk suomi polski angielski
    türkçe русский английский українська العربية हिन्दी 中文 汉语 英文 英语 日本語 英語 和文 한국어 영어
"""
_LANGUAGES = set(_NAMES.split())
_LONGEST_NAME = 40


def side_named(name: str) -> Side | None:
    """`src`, `Source text` and `source (de)` name the source. `source_lang` and `source_id` do not."""
    first, *others = _words(name) or [""]
    languages = all(word != "id" and (word in _LANGUAGES or is_language_code(word)) for word in others)
    return _SIDES.get(first) if languages else None


def names_language(name: str) -> bool:
    """Whether a name is like `de`, `text_de`, `translation.de`, `German` or `English (US)`."""
    name = name.rpartition(".")[2]
    return _language_in(name) in _LANGUAGES or is_language_code(_language_in(name)) or is_language_code(name)


def is_language_code(text: str) -> bool:
    """ICU turns a code of three letters into that of two."""
    return bool((code := _CODE.fullmatch(text)) and Locale(code[1].lower()).language in _KNOWN_CODES)


def are_pair_names(row: Sequence[str]) -> bool:
    """Whether a row names columns. `Go.` beside `Va !` is as short as a header, so only the words can tell."""
    names = {cell for cell in row if len(cell) <= _LONGEST_NAME and not cell.endswith((".", "!", "?", "。"))}
    if any(_language_in(name) in _LANGUAGES for name in names):
        return True
    codes = {code[1].lower() for code in map(_CODE.fullmatch, names) if code}
    if len(codes) > 1 and codes & {"en", "eng"}:
        return True
    # Ja and Si are answers, where ja and si are languages.
    known = (name for name in names if not (name.istitle() and len(name) <= 3))
    return sum(bool(side_named(name) or names_language(name) or is_usual_name(name)) for name in known) > 1


def _language_in(name: str) -> str:
    return " ".join(_words(name.partition("(")[0]) or _words(name))


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return [word for word in re.split(r"[- ./()\[\]]", folded(spaced)) if word not in _FILLERS]
