import random
import shutil
from pathlib import Path

import platformdirs
import pytest
from fixtures.waiting import eventually

import wordkin
from wordkin.collections.analyzer import Analyzer
from wordkin.collections.index import cache, keywords, segments

WORDS = [f"w{n}" for n in range(40)]


@pytest.fixture(autouse=True)
def _in_small_files(monkeypatch):
    monkeypatch.setattr(segments, "_SHARED_FROM_DOCUMENTS", 0)
    monkeypatch.setattr(segments, "_SHARED_FROM_BYTES", 0)
    monkeypatch.setattr(segments, "_SMALLEST_SHARE", 0)
    monkeypatch.setattr(keywords, "_DOCUMENTS", 128)
    monkeypatch.setattr(keywords, "_BATCH_CHARACTERS", 2_000)


@pytest.fixture
def place(request, new_place):
    return new_place(request)


@pytest.fixture(autouse=True)
def _a_cache_for_each_test(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def index_folder(place):
    """Beside a file, or for PostgreSQL in the user's cache."""
    return Path(f"{place}-index") if isinstance(place, Path) else platformdirs.user_cache_path("wordkin") / "indexes"


def files(place):
    return sorted(index_folder(place).glob("**/keywords-*/*.segment"))


def as_written(place):
    return [(file, file.stat().st_ino, file.stat().st_mtime_ns) for file in files(place)]


def holds(place, term):
    return any(keywords.hashed(term).to_bytes(8, "little") in file.read_bytes() for file in files(place))


def delete_and_close(place, ids):
    """A store that has deleted anything rewrites the index's files as it closes."""
    with wordkin.open_store(place) as store:
        store.collection("notes").delete(ids)


def scores(collection, query):
    return {hit.id: hit.score for hit in collection.search(query, mode="keyword", k=1_000, matches=False)}


@pytest.mark.parametrize("logged", [4_096, 2], ids=["following the log", "too far behind"])
def test_two_handles_score_as_a_fresh_index_under_a_stream_of_writes(store, place, model, monkeypatch, logged):
    monkeypatch.setattr("wordkin.collections.backend._LOGGED_WRITES", logged)
    chance, ours = random.Random(0), store.create("notes", model)
    with wordkin.open_store(place) as other:
        handles = ours, other.collection("notes", model)
        for _ in range(70):
            ids = chance.sample(range(300), chance.choice([1, 1, 1, 20]))
            if chance.random() < 0.3:
                chance.choice(handles).delete(ids)
            else:
                texts = (" ".join(chance.choices([*WORDS, "of"], k=chance.randrange(40))) for _ in ids)
                chance.choice(handles).upsert({"id": id, "text": text} for id, text in zip(ids, texts, strict=True))
            if chance.random() < 0.5:
                scores(chance.choice(handles), "w1")
            if chance.random() < 0.1:
                delete_and_close(place, ids[:1])
        (fresh := store.create("fresh", model)).upsert(ours)
        for query in ("w1", "w2 w3", "w4 of w5"):
            assert scores(handles[0], query) == scores(handles[1], query) == pytest.approx(scores(fresh, query))


def test_single_writes_leave_few_segments(place, empty):
    for number in range(50):
        empty.upsert([{"id": number, "text": "sea"}])
        assert len(scores(empty, "sea")) == number + 1
    assert 0 < len(files(place)) <= 4


def test_another_process_maps_the_files_and_makes_none_anew(place, filled, monkeypatch):
    expected = scores(filled, "sea rice")
    written = as_written(place)
    monkeypatch.setattr(segments, "_MAPPED_FROM_BYTES", 0)
    with wordkin.open_store(place) as other:
        assert scores(other.collection("notes"), "sea rice") == expected
    assert as_written(place) == written
    assert {path.stat().st_mode & 0o077 for path in (*files(place), files(place)[0].parents[2])} == {0}


@pytest.mark.parametrize("harm", [lambda whole: whole[:100], lambda whole: whole[:-64] + bytes(range(64)), None])
def test_a_damaged_or_missing_file_is_made_again(store, place, filled, harm):
    expected, [_, second, *_] = scores(filled, "sea rice"), files(place)
    store.close()
    second.write_bytes(harm(second.read_bytes())) if harm else second.unlink()
    with wordkin.open_store(place) as other:
        assert scores(other.collection("notes"), "sea rice") == expected


def test_the_files_of_another_history_are_not_used(tmp_path, model):
    for name, word in (("a.db", "sea"), ("b.db", "pea")):
        with wordkin.open_store(tmp_path / name) as store:
            (notes := store.create("notes", model)).upsert([{"id": 1, "text": word}])
            assert list(scores(notes, word)) == ["1"]
    shutil.copyfile(tmp_path / "b.db", tmp_path / "a.db")
    with wordkin.open_store(tmp_path / "a.db") as store:
        assert [len(scores(store.collection("notes"), word)) for word in ("sea", "pea")] == [0, 1]


def test_with_nowhere_to_write_the_index_is_in_memory(place, filled):
    index_folder(place).parent.mkdir(parents=True, exist_ok=True)
    index_folder(place).touch()
    filled.upsert([{"id": "q", "text": "queen"}])
    assert list(scores(filled, "queen")) == ["q"]


def test_deleted_words_leave_the_files_by_themselves(place, model, documents, monkeypatch):
    monkeypatch.setattr(cache, "TIDY_SECONDS", 0.05)
    with wordkin.open_store(place) as store:
        notes = store.create("notes", model)
        notes.upsert([{"id": "a", "text": "zyzzyva"}, {"id": "b", "text": "quokka"}, *documents])
        assert (len(scores(notes, "zyzzyva quokka")), holds(place, "zyzzyva")) == (2, True)
        folder = files(place)[0].parents[1]
        notes.upsert([{"id": "a", "text": "sea"}])
        eventually(lambda: not holds(place, "zyzzyva") and holds(place, "quokka"))
        store.drop("notes")
        eventually(lambda: not folder.exists())


def test_a_process_that_only_deletes_leaves_no_word_as_it_closes(place, filled):
    filled.upsert([{"id": "a", "text": "zyzzyva"}])
    assert (list(scores(filled, "zyzzyva")), holds(place, "zyzzyva")) == (["a"], True)
    delete_and_close(place, "a")
    assert (holds(place, "zyzzyva"), holds(place, "sea")) == (False, True)


def test_a_reader_whose_transaction_began_earlier_sees_its_own_moment(store, filled):
    filled.upsert([{"id": "a", "text": "zyzzyva"}])
    with store._backend.reading("notes") as earlier:
        filled.upsert([{"id": "a", "text": "quokka"}])
        assert list(scores(filled, "quokka")) == ["a"]
        found = store._indexes.keywords(earlier, Analyzer.named("words en")).postings(["zyzzyva", "quokka"])
    assert [len(postings.places) for postings in found] == [1, 0]
    assert scores(filled, "zyzzyva") == {}


def test_preparing_in_steps_leaves_nothing_for_a_search(store, place, filled, model, monkeypatch):
    expected = scores(filled, "sea")
    store.close()
    files(place)[1].unlink()
    monkeypatch.setattr("wordkin.collections.store._PREPARED_DOCUMENTS", 0)
    monkeypatch.setattr(cache, "_STEP_DOCUMENTS", 30)
    steps = sum(1 for _ in iter(lambda: store.prepare({model.name: model}), False))
    prepared = as_written(place)
    assert (steps > 1, scores(filled, "sea"), as_written(place)) == (True, expected, prepared)


def test_a_text_of_over_a_million_words_keeps_to_its_own_slots(tmp_path, model, found):
    texts = {"long": "sea " * 1_100_000 + "zyzzyva", "none": "?!", "next": "quokka sea"}
    with wordkin.open_store(tmp_path / "store.db") as store:
        notes = store.create("notes", model)
        notes.upsert({"id": id, "text": text} for id, text in texts.items())
        assert found(notes, "zyzzyva", mode="keyword", matches=False) == ["long"]
        assert found(notes, "quokka sea", mode="keyword", matches=False) == ["next", "long"]


@pytest.mark.parametrize("together", [True, False])
def test_a_deleted_spelling_leaves_the_files_though_its_stem_stays(place, empty, together):
    word = Analyzer.named("words en").word
    stems = (f"zy{a}{b}{c}k" for a in "aeiou" for b in "bdfglmnprtvz" for c in "aeioulmnr")
    forms = ((stem + "ings", stem + ending) for stem in stems for ending in ("", "s", "ed", "ing"))
    # The index cannot tell these two apart.
    alike = next(pair for pair in forms if word(pair[0])[2:] == word(pair[1])[2:])
    gone, kept = zip(alike, ("quokkas", "quokka"), strict=True)
    for id, words in (("gone", gone), ("kept", kept)):
        empty.upsert([{"id": id, "text": " ".join(words)}])
        if not together or id == "kept":
            scores(empty, "sea")
    assert b"quokkas" in b"".join(file.read_bytes() for file in files(place))
    delete_and_close(place, "gone")
    left = b"".join(file.read_bytes() for file in files(place))
    assert [word.encode() in left for word in (*gone, "quokka")] == [False, False, True]
