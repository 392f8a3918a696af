import gc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import faiss
import numpy as np
import pytest
from fixtures.oracles import unit

import wordkin
from wordkin import index
from wordkin.index import Index


@pytest.fixture(scope="module", params=[(300, 16, "exact"), (20_001, 50, "fast-scan"), (20_001, 257, "fast-scan")])
def case(request, publish, tmp_path_factory):
    """Clustered vectors, as real ones are. 257 dimensions do not divide into the index's codes."""
    rows, dim, kind = request.param
    random = np.random.default_rng(1)
    vectors = random.normal(size=(50, dim))[random.integers(50, size=rows)] + random.normal(size=(rows, dim))
    model = publish(tmp_path_factory.mktemp("index"), [f"w{row}" for row in range(rows)], vectors)
    return SimpleNamespace(model=model, units=unit(vectors.astype(np.float32)), kind=kind)


def brute_force(units, query, without, k=10):
    scores = units @ unit(query)
    return {f"w{row}": scores[row] for row in [row for row in np.argsort(-scores)[: k + 3] if row not in without][:k]}


def test_the_kind_follows_the_size_and_its_recall_is_on_record(case):
    index = case.model.manifest.index
    assert index.kind == case.kind
    assert min(index.recall.words, index.recall.analogies) >= 0.99
    assert "index.faiss" in case.model.manifest.files


def test_finds_the_true_neighbours_and_analogies_with_exact_scores(case):
    units, hits = case.units, []
    for a, b, c in np.random.default_rng(2).integers(len(units), size=(50, 3)):
        for found, true in [
            (case.model.neighbors(f"w{a}"), brute_force(units, units[a], {a})),
            (
                case.model.analogy(f"w{a}", f"w{b}", f"w{c}"),
                brute_force(units, units[b] - units[a] + units[c], {a, b, c}),
            ),
        ]:
            hits += [neighbor.score == pytest.approx(true.get(neighbor.word), abs=1e-5) for neighbor in found]
    assert len(hits) == 1_000
    assert np.mean(hits) >= 0.99


def test_exact_and_top_words_are_brute_force(case):
    units = case.units
    found = {neighbor.word: neighbor.score for neighbor in case.model.neighbors("w7", k=50, exact=True)}
    assert found == pytest.approx(brute_force(units, units[7], {7}, 50), abs=1e-6)
    assert [n.word for n in case.model.neighbors("w200", top_words=40)] == list(brute_force(units[:40], units[200], {}))


def test_threads_get_the_answers_that_one_thread_gets(case):
    def ask(row):
        return case.model.neighbors(f"w{row}", k=1 + row % 60)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(120))) == list(map(ask, range(120)))


def test_padding_is_dropped_and_a_search_takes_one_thread(model):
    threads = []

    def search(queries, k):
        threads.append(faiss.omp_get_max_threads())
        return None, np.array([[3, -1, -1]])

    units, before = model.lexicon.vectors.units, faiss.omp_get_max_threads()
    [(rows, _)] = Index(units, model.manifest.index, SimpleNamespace(d=model.dim, search=search)).search(units[:1], 3)
    assert (rows.tolist(), threads, faiss.omp_get_max_threads()) == ([3], [1], before)


def test_vectors_that_defeat_the_codes_are_searched_exactly(publish, tmp_path):
    """All but the first few lie in two clusters, each too tight for the codes to tell its words apart."""
    random = np.random.default_rng(3)
    centres = random.normal(size=(3, 8))
    vectors = centres[np.arange(20_001) % 2] + random.normal(0, 1e-3, (20_001, 8))
    vectors[:11] = centres[2] + random.normal(0, 0.1, (11, 8))
    model = publish(tmp_path, [f"w{row}" for row in range(len(vectors))], vectors)
    assert model.manifest.index.kind == "exact"
    assert [found.word for found in model.neighbors("w0")] == list(brute_force(unit(vectors), vectors[0], {0}))


def test_faiss_is_never_given_a_path(case, monkeypatch):
    sources, read_index = [], faiss.read_index
    monkeypatch.setattr(index.faiss, "read_index", lambda source, *flags: sources.append(source) or read_index(source))
    model = wordkin.load(case.model.stored.folder)
    assert [isinstance(source, faiss.IOReader) for source in sources] == [True]
    gc.collect(1)
    assert model.neighbors("w7") == case.model.neighbors("w7")


def test_an_exact_index_reads_its_file_and_not_a_copy(publish, tmp_path):
    model = publish(tmp_path / "modèle", ["a", "b"], np.eye(2))
    codes = Index.open(model.stored, "index.faiss", model.lexicon.vectors.units).codes
    with model.stored.path("index.faiss").open("r+b") as file:
        file.seek(-4, 2)
        file.write(np.float32(7).tobytes())
    assert codes.reconstruct(1).tolist() == [0, 7]
