"""Ranking Cranfield's documents: baselines, and Wikipedia vectors before and after continued training. Phrases too."""

from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

import wordkin
from measuring import WORDKIN, Row, arguments, report, run, wikipedia
from scoring import Ranker, centroids, ndcg_at_10, word_scores
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin.formats.word2vec import Rows, write_text
from wordkin.support.progress import silent
from wordkin.text.tokenizer import Tokenizer
from wordkin_trainer.corpus.cooccurrence import count_pairs
from wordkin_trainer.corpus.word_ids import Scratch
from wordkin_trainer.evaluation.words import evaluate_analogies
from wordkin_trainer.job import Job
from wordkin_trainer.settings import Settings
from wordkin_trainer.training import prepare


def bag_of_words(idf: bool) -> Ranker:
    """The cosine of summed one-hot vectors, with or without TF-IDF weights."""

    def rank(queries: list[str], documents: list[str]) -> np.ndarray:
        vectorizer = TfidfVectorizer(analyzer=Tokenizer().tokenize, use_idf=idf)
        matrix = vectorizer.fit_transform(documents)
        return (vectorizer.transform(queries) @ matrix.T).toarray()

    return rank


def ppmi_svd(text: Path, folder: Path) -> None:
    """Window 5, contexts smoothed by 3/4, singular values to the power 1/2 (Levy, Goldberg and Dagan 2015)."""
    with Scratch(None) as scratch:
        corpus = prepare(Job([text]), scratch, silent)[1]
        words = corpus.vocabulary.words()
        pairs = count_pairs(corpus.file, len(words), 5, True, Settings(), scratch)
        cells = pairs.cells()
        lower = sparse.csr_array((cells["count"].copy(), cells["word"].copy(), pairs.starts), (len(words),) * 2)
    counts = (lower + sparse.tril(lower, -1).T).tocoo()
    totals = counts.sum(axis=1)
    smoothed = totals**0.75 / (totals**0.75).sum()
    counts.data = np.log(counts.data / totals[counts.row] / smoothed[counts.col]).clip(0)
    left, values, _ = randomized_svd(counts.tocsr(), 100, random_state=0)
    with (file := folder.with_suffix(".txt")).open("wb") as out:
        write_text(out, [Rows([word.encode() for word in words], np.ascontiguousarray(left * values**0.5, np.float32))])
    import_vectors(file, folder)


if __name__ == "__main__":
    given = arguments(f"{__doc__} Run training.py first.").parse_args()
    work, text, cranfield = given.work, wikipedia(given.data, given.work), given.data / "search" / "cranfield"

    def scored(name: str, folder: Path) -> Row:
        scores = word_scores(folder, given.data)
        row: Row = {"vectors": name, "Cranfield nDCG@10": ndcg_at_10(centroids(folder), cranfield)}
        return row | {column: scores[column] for column in ("analogies", "WS-353")}

    def on_cranfield(name: str, *options: object) -> Row:
        run(*WORDKIN, "train", cranfield / "documents.jsonl", "--out", work / "cranfield", *options)
        return scored(name, work / "cranfield")

    trained = work / "defaults-wiki17m-100"
    import_vectors(*export(wordkin.load(trained), "word2vec", work / "exported.bin"), work / "reimported")
    ppmi_svd(text, work / "ppmi")
    rows: list[Row] = [
        {"vectors": "one-hot", "Cranfield nDCG@10": ndcg_at_10(bag_of_words(idf=False), cranfield)},
        {"vectors": "TF-IDF", "Cranfield nDCG@10": ndcg_at_10(bag_of_words(idf=True), cranfield)},
        scored("Wikipedia, PPMI with SVD", work / "ppmi"),
        scored("Wikipedia, skip-gram", trained),
        on_cranfield("the same, continued on Cranfield", "--from", trained),
        scored("the same, exported and imported", work / "reimported"),
        on_cranfield("that import, continued on Cranfield", "--from", work / "reimported"),
        on_cranfield("Cranfield alone"),
    ]
    report("transfer", rows)

    cost = run(*WORDKIN, "train", text, "--out", work / "phrases", "--phrases")
    model, questions = wordkin.load(work / "phrases"), given.data / "words" / "questions-phrases.txt"
    total = evaluate_analogies(model, questions, top_words=len(model)).total
    row: Row = {"seconds": cost.seconds, "peak MB": cost.peak_mb}
    row["phrases"] = sum("_" in word for word in model.vocabulary.words())
    row |= {"questions answered": total.answered, "of": total.questions, "accuracy": round(total.accuracy or 0, 3)}
    report("phrases", [row | word_scores(work / "phrases", given.data)])
