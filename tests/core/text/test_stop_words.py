import pytest
import Stemmer

from wordkin.text.language import negations, stop_words
from wordkin.text.tokenizer import Tokenizer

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
