import random
import string

import pytest
import Stemmer

from wordkin.text.language import negations, recognise, stop_words
from wordkin.text.tokenizer import Tokenizer

SAID = {
    "en": "my card still hasnt arrived lol, can u pls check where it is? i ordered it two weeks ago and i need it now",
    "de": "Meine Karte ist immer noch nicht angekommen. Können Sie bitte prüfen, wo sie ist? Ich brauche sie dringend.",
    "fr": "Ma carte n'est toujours pas arrivée. Pouvez-vous vérifier où elle se trouve ? Je l'ai commandée en janvier.",
    "ru": "Моя карта до сих пор не пришла. Не могли бы вы проверить, где она? Я заказал её две недели назад.",
    "he": "הכרטיס שלי עדיין לא הגיע. תוכלו לבדוק בבקשה איפה הוא? הזמנתי אותו לפני שבועיים ואני צריך אותו עכשיו.",
    "zh": "我的银行卡到现在还没有寄到。请问你们能不能帮我查一下它在哪里？我是两个星期以前申请的。",
    "ja": "カードがまだ届いていません。どこにあるか確認していただけますか。二週間前に申し込みました。",
    "ko": "카드가 아직 도착하지 않았습니다. 어디에 있는지 확인해 주시겠어요? 이 주 전에 신청했습니다.",
    "th": "บัตรของฉันยังมาไม่ถึงเลย ช่วยตรวจสอบให้หน่อยได้ไหมว่าอยู่ที่ไหน ฉันสมัครไปเมื่อสองสัปดาห์ก่อน",
}


@pytest.mark.parametrize("language", SAID)
def test_short_texts_and_one_long_one_show_their_language(language):
    assert recognise([SAID[language]] * 10) == recognise([SAID[language] * 1_000]) == language


def test_the_start_does_not_decide():
    assert recognise(iter([SAID["en"]] * 2_000 + [SAID["de"]] * 5_000)) == "de"


def test_links_and_markup_have_no_say():
    noise = ' <a href="/the/other/page" title="read more about this">https://example.org/what-is-the-matter</a>'
    assert recognise([SAID["ru"][:30] + noise] * 50) == "ru"


def test_there_is_no_answer_without_enough_text_or_a_majority():
    chance = random.Random(0)
    assert recognise([]) is None
    assert recognise(["Danke schön"]) is None
    assert recognise(f"{number} {number * 7}" for number in range(5_000)) is None
    assert recognise("".join(chance.choices(string.ascii_lowercase, k=6)) for _ in range(5_000)) is None
    assert recognise(SAID[language] for language in ("de", "fr", "ru") for _ in range(100)) is None


def test_text_that_is_not_well_formed_is_no_error():
    assert recognise([SAID["de"] + "\ud800\0"] * 10) == "de"


STEMMED = "ar ca cs da de el en eo es et eu fa fi fr ga hi hu hy id it lt ne nl no pl pt ro ru sr st sv ta tr yi"
LANGUAGES = [*STEMMED.split(), "nb", "nn", "he", "ja", "ko", "sk", "th", "uk", "zh"]


def test_these_are_all_the_languages_that_have_a_stemmer():
    older_rules = {"porter", "dutch_porter"}
    stemmers = [Stemmer.Stemmer(language) for language in STEMMED.split()]
    assert len(stemmers) == len(set(Stemmer.algorithms()) - older_rules)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_has_both_lists_and_they_share_no_word(language):
    assert len(stop_words(language)) >= 25
    assert len(negations(language)) >= 3
    assert not stop_words(language) & negations(language)


@pytest.mark.parametrize("language", LANGUAGES)
def test_words_are_spelt_as_the_tokenizer_gives_them(language):
    tokenize = Tokenizer(language=language).tokenize
    words = stop_words(language) | negations(language)
    assert [word for word in words if tokenize(word + "a" * word.endswith("'"))[0] != word] == []


@pytest.mark.parametrize(
    ("language", "text", "left"),
    [
        ("en", "This is not a good computer for the year", "not good computer year"),
        ("de", "Das war kein gutes Jahr für die Stadt, und ist es nicht", "kein gutes jahr stadt nicht"),
        ("fr", "L’été n’est pas bon pour la valeur de l'or", "été n' pas bon valeur or"),
        ("it", "Il lavoro dell'anno non è buono per lo stato", "lavoro anno non buono stato"),
        ("pt", "O trabalho no estado não é bom", "trabalho estado não bom"),
        ("es", "El trabajo de este año no es bueno", "trabajo año no bueno"),
        ("ru", "Этот год был не очень хорошо для нас без времени", "год не хорошо без времени"),
        ("tr", "Bu yıl İÇİN iyi değil", "yıl iyi değil"),
        ("zh", "我们的电脑没有问题", "电脑 没有 问题"),
    ],
)
def test_subjects_verdicts_and_negations_are_left(language, text, left):
    tokens = Tokenizer(language=language).tokenize(text)
    assert [token for token in tokens if token not in stop_words(language)] == left.split()


def test_a_language_without_lists_has_none():
    assert stop_words("xx") == negations("xx") == frozenset()
