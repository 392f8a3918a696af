"""Rows under column names, whatever file they came from: what their cells look like, and which the user means."""

import contextlib
import datetime
import itertools
import logging
import re
import statistics
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from typing import Any

from wordkin.errors import InputError
from wordkin.records.limits import sample_of
from wordkin.support import lazy

_kept: ContextVar[list[str] | None] = ContextVar("remarks", default=None)

TEXT = "text"

_MISSING = {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "nan", "none", "null", "\\n", "unknown", "missing"}
_LONGEST_NAME_IN_WORDS = 5
_WORDS_IN_PROSE = 3

_IDEOGRAPH = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Yi}]&&\p{L}]"
# Complex_Context is Thai, Lao, Khmer, Burmese and their kin.
_UNSPACED_LETTER = r"[\p{Line_Break=Complex_Context}\p{Tibetan}\p{Javanese}\p{Balinese}]"
_UNSPACED = lazy.pattern(f"(?V1){_IDEOGRAPH}|{_UNSPACED_LETTER}")
_WORD = lazy.pattern(rf"(?V1){_IDEOGRAPH}{{1,2}}|{_UNSPACED_LETTER}{{1,4}}|\p{{L}}[\S--{_IDEOGRAPH}]*")

_NUMBER = re.compile(r"[-+]?([$€£¥] ?)?\d[\d.,:/ t+-]*([%$€£z]|[ap]m|utc)?", re.IGNORECASE)
_PUNCTUATED = re.compile(r"[。！，။។།]|!$|\w \w+ \w+\.$")
_DIGITS = re.compile(r"\d+")


class Remarks(logging.LoggerAdapter[logging.Logger]):
    """Logs what is said of a table, such as which row is its header, unless `kept_remarks` collects it."""

    def __init__(self, module: str) -> None:
        super().__init__(logging.getLogger(module))

    def log(self, level: int, msg: object, *args: object, **options: Any) -> None:
        if (kept := _kept.get()) is None:
            super().log(level, msg, *args, **options)
        else:
            kept.append(str(msg) % args)


@contextlib.contextmanager
def kept_remarks() -> Iterator[list[str]]:
    """Collect remarks in place of logging them. They quote the table, so a server gives them only to its sender."""
    token = _kept.set(kept := list[str]())
    try:
        yield kept
    finally:
        _kept.reset(token)


_log = Remarks(__name__)

_LISTED_COLUMNS = 40


class Table:
    """Rows under column names. Each row has one cell for each column, of the type that the file gave it."""

    def __init__(
        self, name: str, columns: list[str], rows: Iterator[Sequence[Any]], aliases: Sequence[Sequence[str]] = ()
    ) -> None:
        """`aliases` has each column's other names, such as a survey's question under its code."""
        self.name = name
        self.columns = columns
        self.typed = True
        """False where the file has only text, so that 12 and "12" look the same."""
        self._aliases = aliases
        self._sample = sample_of(rows)
        self.rows: Iterator[Sequence[Any]] = itertools.chain(self._sample, rows)
        """To be read once. If `column` or `text_columns` has chosen columns, the others may be left empty."""
        self._chosen: set[int] = set()

    def __len__(self) -> int:
        """The number of rows, up to the size of a sample."""
        return len(self._sample)

    def __contains__(self, name: str) -> bool:
        return bool(self._places_named(name))

    def column(self, wanted: str, option: str) -> int:
        """A column's place, from its name in any letter case or from its number."""
        places = self._places_named(wanted)
        if len(places) > 1:
            places = [place for place in places if self.columns[place] == wanted] or places
        if len(places) > 1:
            numbers = " or ".join(str(place + 1) for place in places)
            raise InputError(f"{self.name} has several columns named {wanted!r}. Give {option} {numbers}.")
        if not places and wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            places = [int(wanted) - 1]
        if not places:
            raise InputError(f"{self.name} has no column {wanted!r}. Choose a {option} from: {self.listing()}.")
        self._chosen.update(places)
        return places[0]

    def text_columns(self, wanted: Sequence[str]) -> list[int]:
        if wanted:
            return list(dict.fromkeys(self.column(name, "--text-column") for name in wanted))
        if TEXT in self:
            return [self.column(TEXT, "--text-column")]
        candidates = self.prose_columns() or self.worded_columns() or list(range(len(self.columns)))
        if len(candidates) != 1:
            raise InputError(f"Which column of {self.name} is the text? Choose a --text-column from: {self.listing()}.")
        _log.info("Reading column %r of %s.", self.columns[candidates[0]], self.name)
        self._chosen.update(candidates)
        return candidates

    def choose_all(self) -> None:
        """Have `rows` fill every column."""
        self._chosen.update(range(len(self.columns)))

    def prose_columns(self) -> list[int]:
        return [place for place in range(len(self.columns)) if are_prose(self.sampled_texts(place))]

    def worded_columns(self) -> list[int]:
        return [place for place in range(len(self.columns)) if any(map(word_count, self.sampled_texts(place)))]

    def _places_named(self, wanted: str) -> list[int]:
        places = [place for place, name in enumerate(self.columns) if folded(name) == folded(wanted)]
        if places or wanted.isdecimal():
            return places
        return [place for place, names in enumerate(self._aliases) if folded(wanted) in map(folded, names)]

    def _sampled(self, place: int) -> list[Any]:
        """A column's cells in the first rows. Those that a row lacks may be left out."""
        return [row[place] for row in self._sample]

    def sampled_texts(self, place: int) -> list[str]:
        return [as_text(cell)[:200] for cell in self._sampled(place)]

    def listing(self) -> str:
        def describe(place: int, name: str) -> str:
            if name.isdecimal() and (cells := self._sampled(place)):
                return f"{name} ({as_text(cells[0])[:30]!r})"
            aliases = self._aliases[place] if self._aliases else []
            return f"{name[:80]!r} ({aliases[0][:80]!r})" if aliases else repr(name[:80])

        listed = ", ".join(itertools.starmap(describe, enumerate(self.columns[:_LISTED_COLUMNS])))
        return listed + (", ..." if len(self.columns) > _LISTED_COLUMNS else "")


def cell_texts(row: Sequence[Any], places: Sequence[int]) -> list[str]:
    return [_written(row[place]) for place in places]


def row_text(row: Sequence[Any], places: Sequence[int]) -> str:
    """A row's text columns as one text, a line each."""
    return "\n".join(cell_texts(row, places))


def _written(cell: Any) -> str:
    """A cell's text. Of a chat's message, which is exported in parts with their styles, only the words count."""
    parts = cell if isinstance(cell, list) else [cell]
    if isinstance(cell, str) or not any(isinstance(part, dict) and TEXT in part for part in parts):
        return as_text(cell)
    gap = "" if any(isinstance(part, str) for part in parts) else " "
    return gap.join(as_text(part.get(TEXT) if isinstance(part, dict) else part) for part in parts)


def as_text(cell: Any) -> str:
    """Convert a cell to text. The ids of stored rows are hashes of this, so it may never change."""
    match cell:
        case str():
            return cell
        case None:
            return ""
        case float() if cell != cell:
            return ""
        case float() if cell.is_integer():
            return str(int(cell))
        case list():
            return " ".join(map(as_text, cell))
        case dict():
            return " ".join(map(as_text, cell.values()))
        case datetime.date():
            return cell.isoformat()
    return str(cell)


def folded(name: str) -> str:
    """Normalise a column name, ignoring case and the kind and amount of space."""
    return " ".join(name.replace("_", " ").replace("\ufeff", "").casefold().split())


def in_words(name: str) -> str:
    """Fold a column name, with the words of camelCase set apart."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_number(cell: str) -> bool:
    """Whether a cell is a number, an amount, a date or a time."""
    return bool(_NUMBER.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_statement(cell: str) -> bool:
    return bool(_PUNCTUATED.search(cell))


def is_sentence(cell: str, below: Sequence[str]) -> bool:
    """Whether a cell reads as a text, and not as a name for those below it."""
    if max(len(cell.split()), word_count(cell)) > _LONGEST_NAME_IN_WORDS or is_statement(cell) or is_question(cell):
        return True
    # A short sentence is no longer than some names, so it is compared with its neighbours.
    is_phrase = word_count(cell) >= _WORDS_IN_PROSE + (not _UNSPACED.search(cell))
    return is_phrase and any(map(word_count, below)) and 2 * len(cell) >= statistics.median(map(len, below))


def is_question(cell: str) -> bool:
    return cell.endswith(("?", "？", "؟"))


def are_numbers(cells: Sequence[str]) -> bool:
    return any(map(is_number, cells)) and all(is_number(cell) or is_missing(cell) for cell in cells)


def are_prose(cells: Sequence[str]) -> bool:
    counts = [word_count(text) for cell in cells if (text := cell[:200].strip())]
    return sum(counts) >= _WORDS_IN_PROSE * max(len(counts), 1)


def are_serial(cells: Sequence[str]) -> bool:
    """Whether cells differ in their digits and nothing else, as R_1 and R_2 do."""
    return len(set(cells)) > 1 and len({_DIGITS.sub("0", cell) for cell in cells}) == 1


def word_count(cell: str) -> int:
    """Count the runs of letters. In a script without spaces, a few characters count as a word."""
    return len(_WORD.findall(cell))


TEXT_NAMES = {TEXT, "answer", "body", "comment", "content", "description", "feedback", "message", "review"}
"""The names that mark a single column's header even below a title."""

_NOUNS = """
    abstract address article author caption category class complaint data date doc document email excerpt headline id
    input intent item keyword label line msg name note observation opinion paragraph passage phrase post product prompt
    query question quote rating reason remark reply response score sentence sentiment source story subject suggestion
    summary tag target term ticket time timestamp title token topic transcript tweet txt user utterance value verbatim
    word x
    antwort antworten anmerkung bemerkung beschreibung bewertung frage inhalt kommentar kommentare nachricht satz titel
    avis commentaire contenu nom réponse texte titre comentario comentário descripción descrição frase mensaje nombre
    opinión reseña respuesta resposta texto título commento descrizione recensione risposta testo antwoord opmerking
    tekst komentarz opinia yorum metin вопрос комментарий описание ответ отзыв сообщение текст نص النص تعليق טקסט पाठ
    텍스트 내용 댓글 리뷰 의견 문장
"""
_NAMES = TEXT_NAMES | set(_NOUNS.split())
_QUALIFIERS = """
    additional and any clean cleaned client customer employee ended english free full further general guest long main
    open or original other patient raw search short student support survey the your
"""
_NAMING_WORDS = _NAMES | set(_QUALIFIERS.split())
# In a script without spaces, the noun comes after a short qualifier, if any.
_UNSPACED_NAME = re.compile(
    "(用户|客户|顾客|商品|产品|评论|评价|反馈|自由|お客様の|ご)?"
    "(文本|内容|內容|正文|评论|評論|评价|評價|反馈|意见|意見|建议|留言|回答|问题|問題|标题|標題|描述|备注|句子|标签|类别|姓名|名称"
    "|本文|感想|記述|質問|名前|氏名|テキスト|コメント|レビュー|ラベル|タイトル|ข้อความ|ความคิดเห็น|รีวิว|ຂໍ້ຄວາມ|អត្ថបទ|စာသား)"
)
_IDENTIFIER = re.compile(r"[^\W\d_]+([_.][^\W_]+)*_[^\W_]+|[a-z]+([A-Z][a-z]+)+|(?i:q|qid|v|col|column ?|field ?)\d\w*")


def is_usual_name(cell: str) -> bool:
    """Whether a cell is a name such as `Customer comments`, `review_text` or `Q1`. `No comment` is not."""
    words = {word.removesuffix("s") if word[:-1] in _NAMES else word for word in re.split(r"[- /.:()\d]", folded(cell))}
    named = words & _NAMES and words - {""} <= _NAMING_WORDS
    return bool(named or _UNSPACED_NAME.fullmatch(cell) or _IDENTIFIER.fullmatch(cell))
