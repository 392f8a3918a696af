import random
import string

import pytest

from wordkin.text.language import recognise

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
