import random

import pytest

from wordkin import InputError
from wordkin_trainer.evaluation.words import evaluate_analogies


def test_agrees_with_gensim_section_by_section(cased, in_gensim, tmp_path):
    chance, words = random.Random(0), [*(f"W{n}" for n in range(14)), "rare", "unknown"]
    questions = [" ".join(chance.sample(words, 4)) for _ in range(1_000)]
    (path := tmp_path / "questions.txt").write_text("\n".join([": one", *questions[:400], ": two", *questions[400:]]))
    accuracy, sections = in_gensim(cased).evaluate_word_analogies(str(path), restrict_vocab=19)
    report = evaluate_analogies(cased, path, top_words=19)
    assert [(score.correct, score.answered) for score in (*report.sections, report.total)] == [
        (len(section["correct"]), len(section["correct"] + section["incorrect"])) for section in sections
    ]
    assert report.total.accuracy == accuracy > 0
    assert report.total.coverage == report.total.answered / 1_000


def test_no_known_question_has_no_accuracy(cased, tmp_path):
    (tmp_path / "q").write_text("a b c d\r\n\r\n")
    total = evaluate_analogies(cased, tmp_path / "q").total
    assert (total.accuracy, total.coverage) == (None, 0)


@pytest.mark.parametrize(("content", "message"), [("", "no questions"), (": a\nw1 w2 3.5", "line 2: expected four")])
def test_another_kind_of_file_is_refused(cased, tmp_path, content, message):
    (tmp_path / "q").write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate_analogies(cased, tmp_path / "q")
