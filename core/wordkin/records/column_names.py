"""What people call their columns. A first row with one of these names is a header, and not a short answer."""

import re

from wordkin.records.table import TEXT, folded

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
