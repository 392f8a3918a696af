import itertools
import random
import re

import numpy as np
import pytest

import wordkin
from wordkin import InputError
from wordkin_trainer.evaluation.words import evaluate_analogies, evaluate_similarity


@pytest.fixture(scope="module")
def cased(publish, tmp_path_factory):
    """Few words in few dimensions, so that chance gets many questions right; some differ only in case."""
    words = [f"w{n}" for n in range(14)] + [f"W{n}" for n in range(5)] + ["rare"]
    vectors = np.random.default_rng(0).normal(size=(len(words), 4))
    return publish(tmp_path_factory.mktemp("cased"), words, vectors, case="keep")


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
def test_a_file_without_analogies_is_refused(cased, tmp_path, content, message):
    (tmp_path / "q").write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate_analogies(cased, tmp_path / "q")


_chance = random.Random(0)
PAIRS = "".join(f"W{a}\tw{b}\t{_chance.randint(0, 20) / 2}\n" for a, b in itertools.combinations(range(16), 2))


@pytest.mark.parametrize(
    "saved",
    [
        PAIRS,
        "# A comment\n\n" + PAIRS.replace("\t", " ").replace(".", ","),
        "Ratings\nWord 1,Word 2,Human (mean)\n" + PAIRS.replace("\t", ",") + "Total,,600\n",
        PAIRS.replace("\t", ";").replace(".", ",").replace("\n", "\r\n") + ";;\r\n",
        "Ratings made in 2015\nword1\tword2\tPOS\tmean\tSD\n" + re.sub(r"\t(\S+)\n", r"\tN\t\1\t0.5\n", PAIRS),
        ",a,b,mean\n" + "".join(f"{n},{line}" for n, line in enumerate(PAIRS.replace("\t", ",").splitlines(True))),
    ],
    ids=["tabs", "spaces", "commas", "semicolons", "more columns", "numbered"],
)
def test_agrees_with_gensim_however_the_file_was_saved(cased, in_gensim, tmp_path, saved):
    (tmp_path / "clean").write_text(PAIRS)
    (tmp_path / "saved").write_bytes(saved.encode())
    pearson, spearman, unknown_percent = in_gensim(cased).evaluate_word_pairs(str(tmp_path / "clean"))
    report = evaluate_similarity(cased, tmp_path / "saved")
    assert (report.pearson, report.spearman) == pytest.approx((pearson[0], spearman[0]), abs=1e-6)
    assert report.coverage == pytest.approx(1 - unknown_percent / 100)


def test_subwords_cover_unknown_words(subword_folder, tmp_path):
    (tmp_path / "pairs").write_text("rivers lakes 9\nrivers compilers 1\n")
    report = evaluate_similarity(wordkin.load(subword_folder), tmp_path / "pairs")
    assert (report.coverage, report.spearman) == (1, pytest.approx(1))


def test_too_few_known_pairs_have_no_correlation(cased, tmp_path):
    (tmp_path / "pairs").write_text("w1 w2 3\nx y 4\n")
    assert evaluate_similarity(cased, tmp_path / "pairs").spearman is None


@pytest.mark.parametrize(
    ("content", "message"),
    [("a b c d\n", "no word pairs"), ("a b 1\na b x", "line 2")],
)
def test_a_file_without_rated_pairs_is_refused(cased, tmp_path, content, message):
    (tmp_path / "pairs").write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate_similarity(cased, tmp_path / "pairs")
