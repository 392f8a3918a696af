"""Plain text: whether it is running prose or a list of texts, and joining its wrapped lines into paragraphs."""

import itertools
import re
import statistics
from collections.abc import Iterable, Iterator, Sequence

from wordkin.records.documents.passages import LARGEST, Block, shifted, size, wide_characters
from wordkin.support import lazy
from wordkin.text.scripts import UNSPACED, sentences

SAMPLE = 1 << 16
"""Characters from the start of a file by which it is judged."""

_NARROWEST_WRAP = 30
_LONGEST_TITLE = 70
# The sizes from which on a line is a paragraph and not a short text: alone, between empty lines, and below a title.
_LONG, _LONG_IF_SPACED, _LONG_IF_TITLED = 400, 280, 80
_RULE = re.compile(r"([-=~^*+#_])\1{2,}")
_SENTENCE_WITHIN = lazy.pattern(r"[.!?।؟]\s|[。！？].")
_HELD = 1 << 18

_WIDEST_WRAP = 200
_FULL = 0.8
_UNSPACED_OR_MARK = rf"[{UNSPACED}\u3001-\u303f\uff01-\uff60]"
_UNSPACED = lazy.pattern(f"(?V1){_UNSPACED_OR_MARK}")
_FIRST_WORD = lazy.pattern(rf"(?V1)[^\s{_UNSPACED_OR_MARK}]*")
_SENTENCE_END = lazy.pattern(r"(?r)[\p{Sentence_Terminal}…:：][\p{Pe}\p{Pf}\p{Pi}\"']*\Z")
_BULLET = lazy.pattern(r"[•◦▪▫‣●○■·]|[*+-]\s")
_NUMBER = lazy.pattern(r"\(?(?:\d{1,2}|[a-z])[.)]\s")

# In reStructuredText: what shows nothing, with all that is indented below it; a directive's mark; and inline markup.
_UNSHOWN = re.compile(
    r"^( *)\.\.(?! \[| (?!toctree|index|meta|raw|include|image|highlight)[\w:-]+::)(?: .*)?$(?:\n+\1 .*)*", re.MULTILINE
)
_DIRECTIVE = re.compile(r"^ *\.\. (?:[\w:-]+::(.*)(?:\n +:[\w-]+:.*)*)?", re.MULTILINE)
_INLINE = re.compile(r"``(.{1,500}?)``|(?::([\w:-]{1,40}):)?`~?([^`<]{1,500}?)(?:\s<[^`]*>)?`_{0,2}")


def is_prose(sample: str) -> bool:
    """Whether a text's lines belong together. In doubt they do not, since gathering a list would merge its texts."""
    lines = [line.rstrip() for line in sample.split("\n")]
    filled = [line for line in lines if line]
    if not filled:
        return False
    if (longest := max(map(size, filled))) > 2 * LARGEST and 2 * longest > size(sample) and len(filled) < 10:
        return True
    runs = [list(run) for is_filled, run in itertools.groupby(lines, bool) if is_filled]
    return _is_wrapped(runs, filled) or _is_laid_out(runs, filled) or _has_long_lines(runs, filled)


def _is_wrapped(runs: list[list[str]], lines: list[str]) -> bool:
    """Whether the text is hard-wrapped: lines that stop in mid-sentence do so at one margin."""
    width = sorted(map(_columns, lines))[len(lines) * 8 // 10]
    unended = [(a, b.lstrip()) for run in runs for a, b in itertools.pairwise(run) if not ends_sentence(a)]
    full = [following for line, following in unended if _is_full(line, following, width)]
    ends = sum(bool(_SENTENCE_WITHIN.search(line)) for line in lines) + sum(ends_sentence(run[-1]) for run in runs)
    return (
        width >= _NARROWEST_WRAP
        and statistics.median(map(len, lines)) <= _WIDEST_WRAP
        and len(full) >= max(0.25 * len(lines), 0.55 * len(unended))
        and ends >= 0.1 * len(lines)
        # Short texts of much the same length fill their lines too, but they begin with a capital, or all alike.
        and sum(following[0].isupper() for following in full) <= 0.7 * len(full)
        and len({following[:3] for following in full}) >= min(len(full) / 2, 10)
    )


def _is_laid_out(runs: list[list[str]], lines: list[str]) -> bool:
    """Whether it has indented lines or underlined titles, in blocks, as a manual or a list of changes does."""
    indented = sum(line[0].isspace() for line in lines)
    underlined = sum(len(run) > 1 and bool(_RULE.fullmatch(run[1])) for run in runs)
    return len(runs) > 1 and (0.2 * len(lines) <= indented < len(lines) or underlined >= max(1, len(lines) / 50))


def _has_long_lines(runs: list[list[str]], lines: list[str]) -> bool:
    """Whether each line is a whole paragraph. Empty lines between them, and titles above them, count in favour."""
    body = [line for line, following in zip(lines, [*lines[1:], ""], strict=True) if not _is_title(line, following)]
    sizes = sorted(map(size, body))
    if len(runs) < max(2, len(lines) / 3) or sum(map(ends_sentence, body)) < 0.8 * len(body):
        return statistics.median(sizes) >= _LONG
    titled = _is_title(lines[0], lines[1]) and len(body) <= 10 * (len(lines) - len(body))
    upper_quartile = sizes[(len(sizes) - 1) * 3 // 4]
    return upper_quartile >= _LONG_IF_SPACED or (titled and statistics.median(sizes) >= _LONG_IF_TITLED)


def _is_title(line: str, following: str) -> bool:
    is_short = size(line) <= _LONGEST_TITLE < size(following)
    return is_short and not ends_sentence(line) and not line[0].islower() and ends_sentence(following)


def prose_blocks(parts: Iterable[str]) -> Iterator[Block]:
    """The paragraphs of a text that comes in parts, with wrapped lines joined. An underlined line is a heading."""
    lines: list[str] = []
    held = 0
    underlines: dict[str, int] = {}
    for line in itertools.chain(_lines(parts), [""]):
        if len(lines) == 1 and len(lines[0]) <= _WIDEST_WRAP and _RULE.fullmatch(line):
            yield Block(lines[0], underlines.setdefault(line[0], len(underlines) + 1))
            lines, held = [], 0
            continue
        if lines and (not line or _ends_before(line, lines, held)):
            yield Block(joined(lines))
            lines, held = [], 0
        if line and not _RULE.fullmatch(line):
            lines.append(line)
            held += len(line)


def rst_blocks(text: str) -> list[Block]:
    """The paragraphs of reStructuredText, which is prose but for its directives and roles."""

    def shown(markup: re.Match[str]) -> str:
        literal, role, text = markup.groups()
        return shifted(text, up=role == "sup") if role in ("sup", "sub") else literal or text

    text = _DIRECTIVE.sub(r"\1", _UNSHOWN.sub("", text)).replace("\\ ", "")
    return list(prose_blocks([_INLINE.sub(shown, text)]))


def _ends_before(line: str, lines: list[str], held: int) -> bool:
    too_long = held > (_HELD if ends_sentence(lines[-1]) else 2 * _HELD)
    return too_long or not _runs_on(lines[-2] if len(lines) > 1 else "", lines[-1], line)


def _lines(parts: Iterable[str]) -> Iterator[str]:
    """Stripped lines. One that is too long to hold comes as several, cut between sentences if it has any."""
    rest = ""
    for part in parts:
        *ended, rest = (rest + part).split("\n")
        yield from map(str.strip, ended)
        if len(rest) > _HELD:
            last = [start for start, _ in sentences(rest[-LARGEST:])[1:]]
            cut = len(rest) - LARGEST + (last[-1] if last else LARGEST)
            yield from (rest[:cut].strip(), "")
            rest = rest[cut:]
    yield rest.strip()


def _columns(line: str) -> int:
    return len(line) + wide_characters(line)


def ends_sentence(line: str) -> bool:
    return bool(_SENTENCE_END.search(line[-8:]))


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the line left no room, or little, for the first word of the following one."""
    word = _FIRST_WORD.match(following)
    return _columns(line) + 1 + (word.end() if word else 0) >= _FULL * width


def _runs_on(before: str, line: str, following: str) -> bool:
    """Whether a paragraph goes on from `line` to `following`. The lines around it show how wide the text is."""
    lines = (before, line, following)
    ended = ends_sentence(line)
    if _BULLET.match(following) or (_NUMBER.match(following) and (ended or _NUMBER.match(line))):
        return False
    if not ended and (following[0].islower() or (before and _UNSPACED.match(following))):
        return True
    return max(map(len, lines)) <= _WIDEST_WRAP and _is_full(line, following, max(map(_columns, lines)))


def joined(lines: Sequence[str]) -> str:
    """Join lines that are stripped and not empty. No space comes after a word's hyphen, or in an unspaced script."""
    parts = list(lines[:1])
    for line, following in itertools.pairwise(lines):
        hyphenated = line[-1] in "-‐" and line[-2:-1].isalnum()
        unspaced = _UNSPACED.match(line[-1]) or _UNSPACED.match(following)
        parts += "" if hyphenated or unspaced else " ", following
    return "".join(parts)
