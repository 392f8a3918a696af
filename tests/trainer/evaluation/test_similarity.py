import itertools
import random
import re

import pytest

import wordkin
from wordkin import InputError
from wordkin_trainer.evaluation.words import evaluate_similarity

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
def test_another_kind_of_file_is_refused(cased, tmp_path, content, message):
    (tmp_path / "pairs").write_text(content)
    with pytest.raises(InputError, match=message):
        evaluate_similarity(cased, tmp_path / "pairs")
