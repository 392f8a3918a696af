"""Plain text: whether it is running prose or a list of texts, and the paragraphs of the prose."""

import itertools
import re
import statistics
from collections.abc import Iterable, Iterator

from wordkin import lazy
from wordkin.records.documents.passages import LARGEST, Block, size
from wordkin.records.documents.wrapping import WIDEST_WRAP, columns, ends_sentence, is_full, joined, runs_on
from wordkin.text.sentences import sentences

SAMPLE = 1 << 16
"""Characters from the start of a file by which it is judged."""

_NARROWEST_WRAP = 30
_LONGEST_TITLE = 70
# The sizes from which on a line is a paragraph and not a short text: alone, between empty lines, and below a title.
_LONG, _LONG_IF_SPACED, _LONG_IF_TITLED = 400, 280, 80
_RULE = re.compile(r"([-=~^*+#_])\1{2,}")
_SENTENCE_WITHIN = lazy.pattern(r"[.!?।؟]\s|[。！？].")
_HELD = 1 << 18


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
    """Lines that stop in mid-sentence do so at one margin, and sentences end anywhere."""
    width = sorted(map(columns, lines))[len(lines) * 8 // 10]
    unended = [(a, b.lstrip()) for run in runs for a, b in itertools.pairwise(run) if not ends_sentence(a)]
    full = [following for line, following in unended if is_full(line, following, width)]
    ends = sum(bool(_SENTENCE_WITHIN.search(line)) for line in lines) + sum(ends_sentence(run[-1]) for run in runs)
    return (
        width >= _NARROWEST_WRAP
        and statistics.median(map(len, lines)) <= WIDEST_WRAP
        and len(full) >= max(0.25 * len(lines), 0.55 * len(unended))
        and ends >= 0.1 * len(lines)
        # Short texts of much the same length fill their lines too, but they begin with a capital, or all alike.
        and sum(following[0].isupper() for following in full) <= 0.7 * len(full)
        and len({following[:3] for following in full}) >= min(len(full) / 2, 10)
    )


def _is_laid_out(runs: list[list[str]], lines: list[str]) -> bool:
    """Indented lines and underlined titles, in blocks: a manual or a list of changes."""
    indented = sum(line[0].isspace() for line in lines)
    underlined = sum(len(run) > 1 and bool(_RULE.fullmatch(run[1])) for run in runs)
    return len(runs) > 1 and (0.2 * len(lines) <= indented < len(lines) or underlined >= max(1, len(lines) / 50))


def _has_long_lines(runs: list[list[str]], lines: list[str]) -> bool:
    """Each line is a whole paragraph. Empty lines between them, and titles above them, count in favour."""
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
    for line in itertools.chain(_lines(parts), [""]):
        if len(lines) == 1 and len(lines[0]) <= WIDEST_WRAP and _RULE.fullmatch(line):
            yield Block(lines[0], is_heading=True)
            lines, held = [], 0
            continue
        if lines and (not line or _ends_before(line, lines, held)):
            yield Block(joined(lines))
            lines, held = [], 0
        if line and not _RULE.fullmatch(line):
            lines.append(line)
            held += len(line)


def _ends_before(line: str, lines: list[str], held: int) -> bool:
    too_long = held > (_HELD if ends_sentence(lines[-1]) else 2 * _HELD)
    return too_long or not runs_on(lines[-2] if len(lines) > 1 else "", lines[-1], line)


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
