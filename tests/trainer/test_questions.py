import json

import pandas as pd
import pytest

from wordkin import InputError
from wordkin_trainer import evaluate

PAGES = {
    "leave": "Everyone has thirty days off. Ask your lead a week ahead.",
    "food": "The canteen serves rice and soup at noon.",
    "7": "Laptops are replaced every three years.",
}
DOCUMENTS = [{"id": id, "text": text, "source": f"handbook/{id}.md"} for id, text in PAGES.items()]


@pytest.fixture
def ranks(model):
    """By keywords, the rank of each question's answer shows which document was taken for it."""

    def ranks(queries, documents=DOCUMENTS, **options):
        found = evaluate(model, queries, documents=documents, progress=False, **options)
        return {one.question: one.rank for one in found}

    return ranks


@pytest.fixture
def beir(tmp_path):
    corpus = [{"_id": id, "title": f"Title{id}", "text": text, "metadata": {}} for id, text in PAGES.items()]
    queries = [{"_id": f"q{n}", "text": text} for n, text in enumerate(["canteen soup", "titleleave", "laptops"])]
    for name, rows in (("corpus", corpus), ("queries", queries)):
        (tmp_path / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq0\tfood\t2\nq1\tleave\t1\nq2\t7\t0\n")
    (tmp_path / "qrels/train.tsv").write_text("query-id\tcorpus-id\tscore\nq2\t7\t1\n")
    return tmp_path


@pytest.mark.parametrize(
    ("column", "answer"),
    [
        ("answer", "food"),
        ("doc_id", " food "),
        ("id", "food"),
        ("relevant", ["food"]),
        ("answer", PAGES["food"]),
        ("answer", "serves RICE  and soup"),
        ("answer", "It has no such start. The canteen serves rice and soup at noon!"),
        ("File", "Food.md"),
        ("source", ".\\handbook\\food.md"),
        ("answer", "handbook/food.md"),
    ],
)
def test_an_answer_is_named_by_id_text_or_file(ranks, column, answer):
    assert ranks([{"Question": "canteen soup", column: answer}]) == {"canteen soup": 1}
    assert ranks([{"Question": "laptops replaced", column: answer}])["laptops replaced"] != 1


def test_a_number_in_a_frame_is_an_id_and_stays_one_when_saved(ranks, tmp_path):
    frame = pd.DataFrame({"asked": ["laptops", "soup"], "page": [7, None]})
    frame.to_csv(tmp_path / "saved.csv", index=False)
    for queries in (frame, tmp_path / "saved.csv"):
        assert ranks(queries, pd.DataFrame(DOCUMENTS), query_column="asked", answer_column="page") == {"laptops": 1}


def test_any_passage_of_a_file_is_its_answer_once(model, tmp_path):
    (tmp_path / "docs").mkdir()
    sections = (f"# Part {n}\n\n" + f"The lagoon has fish number {n}. " * 30 for n in range(3))
    (tmp_path / "docs/lagoon.md").write_text("\n\n".join(sections))
    (tmp_path / "docs/other.md").write_text("# Other\n\nBread and cheese.")
    found = evaluate(model, [{"query": "lagoon", "file": "lagoon.md"}], documents=tmp_path / "docs", progress=False)
    assert found.documents > 3
    assert [(one.ndcg, one.recall, one.mrr) for one in found.scores if one.mode == "keyword"] == [(1, 1, 1)]


def test_an_answer_in_no_document_is_named_and_left_out(ranks, caplog):
    assert ranks([{"query": "soup", "answer": "food"}, {"query": "parking", "answer": "cars"}]) == {"soup": 1}
    assert "1 of 2 answers are in no document, and are left out: 'cars'" in caplog.text


@pytest.mark.parametrize("path", ["", "queries.jsonl", "qrels/test.tsv"])
def test_beir_s_layout_has_titles_and_no_answer_of_score_0(ranks, beir, path):
    assert ranks(beir / path, None) == {"canteen soup": 1, "titleleave": 1}


def test_beir_s_judgements_can_be_chosen(ranks, beir):
    assert ranks(beir / "qrels/train.tsv", beir / "corpus.jsonl") == {"laptops": 1}
    (beir / "qrels/test.tsv").unlink()
    with pytest.raises(InputError, match=r"There is no .*test\.tsv\. Name the file"):
        ranks(beir, None)


@pytest.mark.parametrize(
    ("queries", "documents", "message"),
    [
        ([{"a": "soup", "b": "food"}], DOCUMENTS, "`answer_column` from: 'a', 'b'"),
        ([{"query": "soup", "answer": "food"}], [], "There are no documents"),
        ([{"query": "soup", "answer": "a"}], [{"id": "a", "text": "x"}, {"id": "a", "text": "y"}], "id 'a' twice"),
    ],
)
def test_bad_input_is_named(ranks, queries, documents, message):
    with pytest.raises(InputError, match=message):
        ranks(queries, documents)
