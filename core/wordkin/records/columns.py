"""What a column's cells look like, and what people call their columns."""

import re
import statistics
from collections.abc import Sequence

from wordkin import lazy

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


def folded(name: str) -> str:
    """Normalise a column name, ignoring case and the kind and amount of space."""
    return " ".join(name.replace("_", " ").replace("\ufeff", "").casefold().split())


def in_words(name: str) -> str:
    """Fold a column name, with the words of camelCase set apart."""
    return folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def is_number(cell: str) -> bool:
    """Amounts, dates and times count too."""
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
    """Runs of letters are counted. In a script without spaces, a few characters count as a word."""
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
