"""HTML left within plain text, as in scraped reviews: `<br />`, `&amp;`. A reader would see none of it as a word.

Models tokenize by these rules for good, so a change needs a new number in `Tokenizer.rules`.
"""

import html.entities

import regex

from wordkin.support import lazy

FILLER = "\u2060"
"""The word joiner, which has no width and is in no word's spelling."""

# A bare name in angle brackets is a tag only if HTML has it: List<String> and <unk> are text.
_ELEMENTS = """
    a abbr article aside b big blockquote body br button caption center cite code dd del div dl dt em figcaption figure
    font footer form h1 h2 h3 h4 h5 h6 head header hr html i img ins kbd label li main mark nav o:p ol p pre q s section
    small span strike strong sub sup table tbody td tfoot th thead title tr tt u ul wbr
"""
_NAME = r"[a-z][\w:-]{0,40}+"
_FLAGS = rf"(?: \s++ {_NAME} (?!\s?=) ){{0,8}}+"
_OPEN, _CLOSE = r"(?: < | &(?:amp;){0,3}(?:lt|\#60|\#x3c); )", r"(?: > | &(?:amp;){0,3}(?:gt|\#62|\#x3e); )"
_QUOTE = r"&(?:amp;){0,3}quot;"
_VALUE = rf"""(?:
    "[^"<]{{0,2000}}+" | '[^'<]{{0,2000}}+' | {_QUOTE} (?:(?!{_QUOTE})[^<]){{0,2000}}+ {_QUOTE}
  | (?:(?!{_OPEN}|{_CLOSE})\S){{1,2000}}+
)"""
_TAG = lazy.pattern(
    rf"""
      <(?P<code>script|style)\b [^<>]{{0,2000}}+ > [^<]{{0,20000}}+ </(?P=code)>
    | <!-- (?:(?!-->|<!--).){{0,20000}}+ -->
    | {_OPEN} (?:
          /{_NAME} | {_NAME} \s?/ | {"|".join(_ELEMENTS.split())} | !doctype [^<>]{{0,200}}+
        | {_NAME} {_FLAGS} (?: \s++ {_NAME} \s?=\s? {_VALUE} {_FLAGS} ){{1,40}}+ \s*+ /?
      ) {_CLOSE}
    """,
    regex.VERBOSE | regex.IGNORECASE | regex.DOTALL,
)
# Text that was escaped twice has &amp;quot; for a quotation mark. The commonest names often lose their semicolon.
_ENTITY = lazy.pattern(
    r"&(?:amp;){0,3}(?|(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,31});|(amp|nbsp|quot|[lg]t)(?![\w=]))"
)


def without_markup(text: str) -> str:
    """Put a space for each tag, and its character for each entity."""
    if "<" not in text and "&" not in text:
        return text
    return _ENTITY.sub(_character, _TAG.sub(" ", text))


def masked(text: str) -> str:
    """Like `without_markup`, but all that is left keeps its offset: an entity is padded with `FILLER`."""
    if "<" not in text and "&" not in text:
        return text
    text = _TAG.sub(lambda tag: " " * len(tag[0]), text)
    return _ENTITY.sub(lambda entity: _character(entity).ljust(len(entity[0]), FILLER), text)


def _character(entity: regex.Match[str]) -> str:
    name = entity[1]
    if name.startswith("#") or f"{name};" in html.entities.html5:
        character = html.unescape(f"&{name};")
        return " " if character.isspace() else character
    # In "R&amp;D; or so", only the ampersand is an entity.
    return entity[0].replace("&amp;", "&" + FILLER * len("amp;"))
