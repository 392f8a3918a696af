"""Every kind of model with every command and every route: each pair answers, or is refused with the fix.

A pair must answer if the variant has all that the command or the route needs, and must be refused otherwise.
"""

import contextlib
import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict, astuple
from pathlib import Path
from typing import NamedTuple, get_args
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fixtures import without_extras
from fixtures.serving import free_port
from fixtures.static_models import tiny_model2vec
from fixtures.teachers import tiny_teacher
from fixtures.waiting import eventually
from model2vec import StaticModel

import wordkin
from wordkin.folder.manifest import shown
from wordkin.formats.exporting import Format
from wordkin.kinds import KINDS
from wordkin.support.lazy import EXTRAS
from wordkin_app.cli.main import COMMANDS as LISTED
from wordkin_app.cli.main import main

# Each variant: what it can do, and the command that makes it, which may use the variants above it.
# `words` is having a vocabulary, `continues` is --from with no --algorithm, and `rows` is answers that fit in CSV.
# `tunes` is having a table for texts and nothing built on it. A translator takes long to train, so it is a stored one.
VARIANTS = {
    "word2vec": ("words continues predicts tunes", "train text.txt --dim 12 --epochs 3 --threads 1"),
    "glove": ("words continues tunes", "train text.txt --algorithm glove --dim 12 --threads 1"),
    "subwords": (
        "words continues predicts tunes",
        "train text.txt --subwords --buckets 500 --dim 12 --epochs 3 --threads 1",
    ),
    "imported": ("words continues", "import vectors.txt"),
    "taught": ("words continues tunes pieces", "train text.txt --teacher teacher --dim 12 --threads 1"),
    "static": ("words continues tunes pieces", "import model2vec"),
    "tuned": ("words continues tunes pieces", "tune questions.csv --documents texts.txt --model taught"),
    "aligned": ("words continues translates tunes", "align word2vec imported"),
    "elmo": ("words context", "import weights.hdf5 --vocabulary words.txt"),
    "bare-elmo": ("context", "import weights.hdf5"),
    "classifier": ("words continues classifies rows", "train-classifier labelled.csv --model word2vec"),
    "tagger": ("words continues tags rows", "train-tagger names.conll --model word2vec"),
    "elmo-classifier": ("words context classifies rows", "train-classifier labelled.csv --model elmo"),
    "elmo-tagger": ("words context tags rows", "train-tagger names.conll --model elmo"),
    "translator": ("sentences rows", None),
}

# What a refusal must name, as a pattern, for each thing that a variant may lack.
FIXES = {
    "words": "--vocabulary",
    "applies": "--vocabulary",
    "continues": "--algorithm skipgram",
    "predicts": "skipgram",
    "translates": "wordkin align",
    "context": "--algorithm elmo",
    "classifies": "wordkin train-classifier",
    "tags": "wordkin train-tagger",
    "sentences": "wordkin train-translator",
    "tunes": "--from MODEL|that it was made from",
    "pieces": "--teacher|--vocabulary",
    "rows": r"\.jsonl",
}

TEXTS = ["we saw Sushi and River Lake", "rust compiler", "rice bread soup"]
THREE = ["sea", "lake", "rust"]
NOTES = [{"id": id, "text": text, "metadata": {}} for id, text in zip("abc", [*TEXTS[1:], "rice lake"], strict=True)]


class Use(NamedTuple):
    needs: str
    is_right: Callable
    """Takes the answer and the model."""
    body: dict | Callable | None = None
    fix: str | None = None
    """In place of the one in FIXES."""


def same(found, expected):
    return np.allclose(found, expected, atol=1e-5)


def ranked(found, expected):
    return bool(found) and [one["word"] for one in found] == [one.word for one in expected]


def ids(documents):
    return [document["id"] for document in documents]


def has_vector(answer, model):
    return same(answer["vector"], model.vector("sea"))


def has_words(answer, model):
    return ranked(answer["words"], model.words("s"))


def has_neighbors(answer, model):
    return ranked(answer["neighbors"], model.neighbors("sea"))


def has_analogy(answer, model):
    return ranked(answer["neighbors"], model.analogy(*THREE))


def has_translations(answer, model):
    target = wordkin.load(model.stored.folder.with_name("imported"))
    return ranked(answer["neighbors"], wordkin.translate(model, target, "sea"))


def has_cosine(answer, model):
    return same(answer["cosine"], model.similarity("sea", "lake").cosine)


def has_odd_one(answer, model):
    return answer["word"] == model.odd_one_out(THREE).word


def has_reranking(answer, model):
    return [one["index"] for one in answer["results"]] == [one.index for one in model.document_similarity("sea", TEXTS)]


def has_ranking(answer, model):
    expected = model.document_similarity("sea", TEXTS).results
    return same([(one["index"], one["score"]) for one in answer["results"]], [(r.index, r.score) for r in expected])


def has_labels(rows, model):
    return [row["label"] for row in rows] == [one.label for one in model.classify(TEXTS)]


def has_entities(rows, model):
    expected = [list(map(asdict, entities)) for entities in model.tag(TEXTS)]
    return any(expected) and [row["entities"] for row in rows] == expected


def has_embeddings(rows, model):
    return same([row["embedding"] for row in rows], model.embed(TEXTS).vectors)


def has_sentences(rows, model):
    found = [(row.get("translation", row.get("text")), float(row["score"])) for row in rows]
    return found == list(map(astuple, model.translate(TEXTS)))


def has_rows(rows, model):
    by_kind = {"classifier": has_labels, "tagger": has_entities, "translator": has_sentences}
    return by_kind.get(model.manifest.kind, has_embeddings)(rows, model)


def wrote_json_lines(_, model):
    return has_rows(list(map(json.loads, Path("out.jsonl").read_text(encoding="utf-8").splitlines())), model)


def wrote_csv(_, model):
    rows = list(csv.DictReader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines()))
    if model.manifest.kind != "tagger":
        return has_rows(rows, model)
    return [int(row["start"]) for row in rows] == [one.start for entities in model.tag(TEXTS) for one in entities]


def exported(_, model):
    succeed("import out --out back")
    return same(wordkin.load("back").vectors(THREE), model.vectors(THREE))


def loads_in_model2vec(said, model):
    theirs = StaticModel.from_pretrained("out").encode(THREE)
    return same(theirs, model.embed(THREE).vectors) and "mean cosine of" in said


def projected(_, model):
    return same(np.loadtxt("out.tsv"), model.vectors(model.vocabulary.words()))


def plotted(*_):
    return {"sea", "sushi"} <= {text.strip() for text in ElementTree.parse("out.svg").getroot().itertext()}


def continued(_, model):
    return set(wordkin.load("out").vocabulary.words()) == {*model.vocabulary.words(), "fjord"}


def tuned(_, model):
    return wordkin.load("out").document_similarity("ocean", TEXTS).results[0].index == 1


def built(kind):
    return lambda _, model: (wordkin.load("out").manifest.kind, wordkin.load("out").space) == (kind, model.space)


def holds_notes(place):
    with wordkin.open_store(place) as store:
        return list(map(asdict, store.collection("notes"))) == NOTES


def restores(backup):
    succeed(f"restore {backup} --store restored.db")
    return holds_notes("restored.db")


# These run in a folder that holds the inputs, and the variant as `model`.
COMMANDS = {
    "info model --verify": Use("", lambda out, model: model.id in out),
    "index model": Use("words", lambda out, model: "exact" in out and wordkin.load("model").id == model.id),
    "vector model sea --json": Use("words", has_vector),
    "vocabulary model s --json": Use("words", has_words),
    "neighbors model sea --json": Use("words", has_neighbors),
    "analogy model sea lake rust --json": Use("words", has_analogy),
    "similarity model sea lake --json": Use("words", has_cosine),
    "odd-one-out model sea lake rust --json": Use("words", has_odd_one),
    f"documents model sea {shlex.join(TEXTS)} --json": Use("words", has_ranking),
    f"translate model {shlex.join(TEXTS)} --json": Use(
        "sentences", lambda answer, model: has_sentences(answer["results"], model)
    ),
    "evaluate model --analogies analogies.txt": Use("words", lambda out, _: "100%" in out),
    "evaluate model --similarity ratings.txt": Use("words", lambda out, _: "100%" in out),
    "evaluate model --queries questions.csv --documents texts.txt --json": Use(
        "words", lambda answer, _: (answer["documents"], answer["scores"][0]["mrr"]) == (3, 0.5)
    ),
    "tune questions.csv --documents texts.txt --model model --out out": Use("words tunes", tuned),
    "plot model sea sushi rust --method pca --out out.svg": Use("words", plotted),
    "apply model texts.txt --out out.jsonl": Use("applies", wrote_json_lines),
    "apply model texts.txt --out out.parquet": Use(
        "applies", lambda _, model: has_rows(pq.read_table("out.parquet").to_pylist(), model)
    ),
    "apply model texts.txt --out out.csv": Use("applies rows", wrote_csv),
    "export model --format word2vec --out out": Use("words", exported),
    "export model --format word2vec-text --out out": Use("words", exported),
    "export model --format glove --out out": Use("words", exported),
    "export model --format fasttext --out out": Use("words", exported),
    "export model --format model2vec --out out": Use("pieces", loads_in_model2vec),
    "export model --format projector --out out.tsv": Use("words", projected),
    "train more.txt --from model --epochs 2 --threads 1 --out out": Use("words continues", continued),
    "train more.txt --from model --algorithm skipgram --epochs 2 --threads 1 --out out": Use("words", continued),
    "train-classifier labelled.csv --model model --out out": Use("words", built("classifier")),
    "train-tagger names.conll --model model --out out": Use("words", built("tagger")),
    "align model other --out out": Use("words", lambda *_: wordkin.load("out").space == wordkin.load("other").space),
    "align other model --out out": Use("words", built("words")),
}
# These find the store beside the model, where `notes` was made with an earlier model of that name.
STORE_COMMANDS = {
    "backup model --out out.db": lambda: restores("out.db"),
    "copy model out.db": lambda: holds_notes("out.db"),
    "restore backup.db --store model --replace": lambda: holds_notes("model.collections.db"),
}
COMMANDS_WITH_A_TEST_OF_THEIR_OWN = {"add", "health", "import", "rollback", "search", "serve", "train-translator"}
COMMANDS_THAT_TAKE_NO_MODEL = {"demo", "download"}

ROUTES = {
    "GET /health": Use("", lambda answer, _: answer == {"status": "ok"}),
    "GET /ready": Use("", lambda answer, _: answer == {"status": "ok"}),
    "GET /metrics": Use("", lambda text, model: f'model_id="{model.id}"' in text),
    "GET /v1/models": Use("", lambda answer, model: answer["data"][0]["model_id"] == model.id),
    "GET /v1/models/model": Use("", lambda answer, model: answer["kind"] == model.manifest.kind),
    "GET /v1/manifest": Use("", lambda answer, model: answer == shown(model.manifest).model_dump(mode="json")),
    "GET /v1/vector?word=sea": Use("words", has_vector),
    "POST /v1/vectors": Use("words", lambda answer, model: has_vector(*answer["vectors"], model), {"words": ["sea"]}),
    "POST /v1/unknown": Use("words", lambda answer, _: answer == {"unknown": ["zz"]}, {"words": ["sea", "zz"]}),
    "POST /v1/tokenize": Use("words", lambda answer, _: answer == {"tokens": THREE}, {"text": "sea lake rust"}),
    "GET /v1/vocabulary?prefix=s": Use("words", has_words),
    "GET /v1/neighbors?word=sea": Use("words", has_neighbors),
    "POST /v1/neighbors": Use("words", has_neighbors, {"positive": ["sea"]}),
    "GET /v1/analogy?a=sea&b=lake&c=rust": Use("words", has_analogy),
    "GET /v1/similarity?a=sea&b=lake": Use("words", has_cosine),
    "POST /v1/odd-one-out": Use("words", has_odd_one, {"words": THREE}),
    "POST /v1/documents/similarity": Use("words", has_ranking, {"query": "sea", "documents": TEXTS}),
    "POST /v1/rerank": Use("words", has_reranking, {"query": "sea", "documents": TEXTS}),
    "POST /v2/rerank": Use("words", has_reranking, {"query": "sea", "documents": TEXTS}),
    "POST /v1/embeddings": Use("words", lambda answer, model: has_embeddings(answer["data"], model), {"input": TEXTS}),
    "POST /v1/projection": Use(
        "words", lambda answer, _: [point["word"] for point in answer["points"]] == THREE, {"words": THREE}
    ),
    "GET /v1/map": Use("words", lambda answer, model: ranked(answer["points"], model.words(k=4))),
    "POST /v1/classify": Use(
        "classifies", lambda answer, model: has_labels(answer["results"], model), {"texts": TEXTS}
    ),
    "POST /v1/tag": Use("tags", lambda answer, model: has_entities(answer["results"], model), {"texts": TEXTS}),
    "POST /v1/recommend": Use(
        "predicts",
        lambda answer, model: ranked(answer["neighbors"], model.recommend(THREE).neighbors),
        {"items": THREE},
    ),
    "POST /v1/fill": Use(
        "predicts",
        lambda answer, model: ranked(answer["neighbors"], model.fill("sea ___").neighbors),
        {"text": "sea ___"},
    ),
    "GET /v1/translate?word=sea": Use("words translates", has_translations),
    "POST /v1/translate": Use(
        "sentences", lambda answer, model: has_sentences(answer["results"], model), {"texts": TEXTS}
    ),
    "POST /v1/contextual": Use(
        "context",
        lambda answer, model: same(answer["results"][0]["vectors"], model.contextual([THREE])[0].vectors),
        {"sentences": [THREE]},
    ),
    "POST /v1/contextual/similarity": Use(
        "context",
        lambda answer, model: same(answer["cosine"], model.contextual_similarity(THREE, TEXTS[1], "rust").cosine),
        {"a": THREE, "b": TEXTS[1], "word": "rust"},
    ),
    # `notes` was made with an earlier model of the same name.
    "GET /v1/collections": Use("", lambda answer, _: [one["name"] for one in answer["collections"]] == ["notes"]),
    "PUT /v1/collections/new": Use("words", lambda answer, _: (answer["name"], answer["status"]) == ("new", "ready")),
    "PUT /v1/collections/notes": Use("", lambda answer, _: answer["documents"] == 3),
    "GET /v1/collections/notes": Use("", lambda answer, _: answer["documents"] == 3),
    "DELETE /v1/collections/notes": Use("", lambda answer, _: answer == {"deleted": 3}),
    "POST /v1/collections/notes/documents": Use(
        "", lambda answer, _: answer == {"ids": ["d"]}, {"documents": [{"id": "d", "text": "sea"}]}
    ),
    "POST /v1/csv/preview": Use("", lambda answer, _: answer["rows"] == [["sea"]], {"csv": "text\nsea"}),
    "POST /v1/collections/notes/csv": Use("", lambda answer, _: answer["documents"] == 1, {"csv": "text\nsea"}),
    "GET /v1/collections/notes/files": Use("", lambda answer, _: answer == {"files": []}),
    "GET /v1/collections/notes/fields": Use("", lambda answer, _: answer == {"fields": []}),
    "GET /v1/collections/notes/documents": Use("", lambda answer, _: answer["documents"] == NOTES),
    "GET /v1/collections/notes/documents/a": Use("", lambda answer, _: answer == NOTES[0]),
    "DELETE /v1/collections/notes/documents/a": Use("", lambda answer, _: answer == {"deleted": 1}),
    "POST /v1/collections/notes/delete": Use("", lambda answer, _: answer == {"deleted": 2}, {"ids": ["a", "b"]}),
    "POST /v1/collections/notes/search": Use(
        "",
        lambda answer, model: ids(answer["results"])[0] == "a" and (answer["mode"] == "hybrid") == (len(model) > 0),
        {"query": TEXTS[1]},
    ),
    "POST /v1/collections/notes/similar": Use(
        "", lambda answer, _: ids(answer["results"]) == ["c"], {"id": "b", "mode": "keyword"}
    ),
    "POST /v1/collections/notes/themes": Use(
        "words",
        lambda answer, _: sum(theme["size"] for theme in answer["themes"]) == 3,
        {"k": 2},
        fix="--vocabulary|another",
    ),
    "POST /v1/collections/notes/themes/documents": Use(
        "words",
        lambda answer, _: sorted(ids(answer["documents"])) == ["a", "b", "c"],
        lambda client: {
            "token": client.post("/v1/collections/notes/themes", json={"k": 1}).json().get("token", ""),
            "theme": 0,
        },
        fix="Ask for the themes",
    ),
    "POST /v1/collections/notes/duplicates": Use(
        "", lambda answer, _: (answer["groups"], answer["documents"]) == ([], 3)
    ),
}

# Each feature that the base install lacks: what `pip install` must be given, and a command that uses the feature.
OPTIONAL = {
    "cluster": ('".[cluster]"', "train text.txt --cluster 127.0.0.1:{port} --out out"),
    "demo": ('".[demo]"', "demo --port {port}"),
    "reading PDF": ('".[documents]"', "train paper.pdf --out out"),
    "importing ELMo": ('".[elmo]"', "import weights.hdf5 --out out"),
    "training ELMo": ('".[elmo]"', "train text.txt --algorithm elmo --out out"),
    "reading Parquet": ('".[parquet]"', "train texts.parquet --out out"),
    "writing Parquet": ('".[parquet]"', "apply word2vec texts.txt --out out.parquet"),
    "plot": ('".[plot]"', "plot word2vec --out out.svg"),
    "serving PostgreSQL": ('".[postgres]"', "serve word2vec --port {port} --store postgresql:///db?host={folder}"),
    "copying PostgreSQL": ('".[postgres]"', "copy postgresql:///db?host={folder} out.db"),
    "backing up PostgreSQL": ('".[postgres]"', "backup postgresql:///db?host={folder} --out out.db"),
    "restoring PostgreSQL": ('".[postgres]"', "restore backup.db --store postgresql:///db?host={folder}"),
    "teaching": ('".[teacher]"', "train text.txt --teacher teacher --out out"),
    "training a translator": ('".[translator]"', "train-translator pairs.tsv --out out"),
    "Wikipedia": ('".[wikipedia]"', "train wikipedia.xml --out out"),
    "training a tagger": ("python-crfsuite", "train-tagger names.conll --model word2vec --out out"),
}


def succeed(command):
    with pytest.raises(SystemExit) as stop:
        main(shlex.split(command))
    assert stop.value.code == 0, command


def fix_for(variant, use):
    """That of the first need which the variant lacks, or None if the pair must answer."""
    has = set(VARIANTS[variant][0].split())
    has |= {"applies"} if has & {"words", "rows"} else set()
    lacking = [need for need in use.needs.split() if need not in has]
    if lacking and variant == "translator":
        return use.fix or "wordkin translate|no vocabulary to index"
    return (use.fix or FIXES[lacking[0]]) if lacking else None


def words_of(message):
    """Without line breaks, and without paths, which hold the test's name."""
    return " ".join(word for word in str(message).split() if not Path(word.strip("'\"")).is_absolute())


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, text, labelled, conll, published, model):
    folder, words = tmp_path_factory.mktemp("inputs"), model.vocabulary.words()
    files = {
        "text.txt": text,
        "more.txt": "sea lake fjord river\n" * 20,
        "texts.txt": "\n".join(TEXTS),
        "words.txt": "\n".join(words),
        "vectors.txt": "".join(f"{word} {' '.join(map(str, model.vector(word)))}\n" for word in words),
        "labelled.csv": "text,label\n" + "".join(f"{text},{label}\n" for text, label in labelled[:18]),
        "questions.csv": "query,answer\nocean,rust compiler\nsoup,rice bread soup\n",
        "pairs.tsv": "".join(f"{line}\t{line[::-1]}\n" for line in text.splitlines()[:200]),
        "names.conll": "\n\n".join(conll.split("\n\n")[:15]) + "\n",
        "analogies.txt": ": people\nman king woman queen\n",
        "ratings.txt": "sea lake 9\nsea rust 1\nrice soup 7\n",
        "paper.pdf": "%PDF-1.4\n",
        "wikipedia.xml": '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">\n</mediawiki>\n',
    }
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")
    pq.write_table(pa.table({"text": TEXTS}), folder / "texts.parquet")
    published(folder)
    tiny_teacher(folder / "teacher", words)
    tiny_model2vec(folder / "model2vec", words)
    with contextlib.chdir(folder):
        succeed("import vectors.txt --out other")
    return folder


@pytest.fixture(scope="module")
def workshop(tmp_path_factory, inputs, translator):
    """The inputs, every variant under its own name, and a backup of `notes`."""
    with contextlib.chdir(folder := shutil.copytree(inputs, tmp_path_factory.mktemp("variants") / "all")):
        for name, (_, command) in VARIANTS.items():
            if command:
                succeed(f"{command} --out {name}")
        shutil.copytree(translator.stored.folder, "translator")
        with wordkin.open_store("notes.db") as store:
            store.create("notes", wordkin.load(shutil.copytree("word2vec", "model"))).upsert(NOTES)
        succeed("backup notes.db --out backup.db")
    return folder


@pytest.fixture(scope="module", params=VARIANTS)
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def loaded(variant, workshop):
    return wordkin.load(workshop / variant)


@pytest.fixture
def here(variant, loaded, inputs, workshop, tmp_path, monkeypatch):
    """Work in a folder with the inputs and a copy of the variant, and give that model."""
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "here", copy_function=os.link))
    shutil.copytree(workshop / variant, "model")
    return loaded


@pytest.fixture(scope="module")
def server(variant, workshop, connect, tmp_path_factory):
    """Serves the variant as `model`, and beside an aligned one its target."""
    folder = shutil.copytree(workshop / variant, tmp_path_factory.mktemp("served") / "model")
    targets = [workshop / "imported"] if "translates" in VARIANTS[variant][0] else []
    place = str(folder.with_name("store.db"))
    # A map of four words starts no t-SNE.
    with connect([folder, *targets], store=place, map_words=4) as client, wordkin.open_store(place) as store:
        yield client, store


@pytest.fixture(scope="module")
def process(workshop, running):
    with running("serve", *(workshop / name for name in VARIANTS), "--no-access-log") as client:
        yield client


def test_every_kind_has_a_variant(workshop):
    assert {wordkin.load(workshop / name).manifest.kind for name in VARIANTS} == set(KINDS)


def test_every_command_and_every_export_format_is_crossed():
    crossed = {command.split()[0] for command in [*COMMANDS, *STORE_COMMANDS]}
    assert crossed | COMMANDS_WITH_A_TEST_OF_THEIR_OWN | COMMANDS_THAT_TAKE_NO_MODEL == set(LISTED)
    assert set(re.findall(r"export model --format (\S+)", " ".join(COMMANDS))) == set(get_args(Format))


def test_every_route_is_crossed(client):
    paths = client.get("/openapi.json").json()["paths"]
    listed = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    crossed = [route.partition("?")[0] for route in ROUTES]
    patterns = {route: re.compile(re.sub(r"{\w+}", "[^/]+", route)) for route in listed}
    assert len(listed) > 1
    assert [route for route, pattern in patterns.items() if not any(map(pattern.fullmatch, crossed))] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_answers_or_names_the_fix(variant, here, cli, command):
    run, use = cli(*shlex.split(command)), COMMANDS[command]
    if fix := fix_for(variant, use):
        assert (run.status, run.out) == (1, "")
        assert re.search(fix, words_of(run.err)), run.err
        assert list(Path().glob("out*")) == []
    else:
        assert run.status == 0, run.err
        assert use.is_right(json.loads(run.out) if "--json" in command else run.out, here), run.out


@pytest.mark.parametrize("command", STORE_COMMANDS)
def test_the_store_beside_any_model_is_looked_after(here, workshop, cli, command):
    shutil.copy(workshop / "backup.db", "backup.db")
    succeed("restore backup.db --store model.collections.db")
    if command.startswith("restore"):
        with wordkin.open_store("model.collections.db") as store:
            store.drop("notes")
    run = cli(*command.split())
    assert run.status == 0, run.err
    assert STORE_COMMANDS[command]()


def test_an_import_replaces_any_model_and_a_rollback_brings_it_back(here, cli):
    assert cli("import", "vectors.txt", "--limit", 5, "--out", "model").status == 0
    assert (wordkin.load("model").manifest.kind, len(wordkin.load("model"))) == ("words", 5)
    assert cli("rollback", "model").status == 0
    assert wordkin.load("model", verify=True).id == here.id


def test_serve_and_health_take_any_model(variant, loaded, process, cli):
    assert process.get(f"/v1/models/{variant}").json()["model_id"] == loaded.id
    run = cli("health", "--port", process.base_url.port)
    assert (run.status, json.loads(run.out)) == (0, {"status": "ok"})


def test_add_stores_documents_or_names_the_fix(variant, workshop, process, cli):
    run = cli("add", variant, workshop / "texts.txt", "--model", variant, "--url", process.base_url)
    stored = process.get(f"/v1/collections/{variant}")
    if "words" in VARIANTS[variant][0]:
        assert (run.status, stored.json()["model"], stored.json()["embedded"]) == (0, variant, len(TEXTS))
        assert "rust compiler" in cli("search", variant, "compiler", "-k", 1, "--url", process.base_url).out
    else:
        assert (run.status, stored.status_code) == (1, 404)
        assert re.search(fix_for(variant, Use("words", None)), run.err)


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_answers_or_names_the_fix(variant, loaded, workshop, server, route):
    (client, store), use = server, ROUTES[route]
    if "/collections" in route:
        for collection in store.collections():
            store.drop(collection.name)
        store.create("notes", wordkin.load(workshop / "model")).upsert(NOTES)
    response = client.request(*route.split(), json=use.body(client) if callable(use.body) else use.body)
    if fix := fix_for(variant, use):
        assert response.status_code == 400, response.text
        assert re.search(fix, response.json()["error"]["message"]), response.text
    else:
        assert response.status_code == 200, response.text
        answer = response.json() if "json" in response.headers["content-type"] else response.text
        assert use.is_right(answer, loaded), answer


def test_the_api_page_marks_just_the_routes_that_are_refused(variant, server):
    def operation(route):
        method, path = route.partition("?")[0].split()
        path = re.sub(r"/(notes|new|model)\b", "/{name}", path).replace("documents/a", "documents/{id}")
        return paths[path][method.lower()]

    paths = server[0].get("/openapi.json").json()["paths"]
    # PUT is refused only for a collection that is new.
    refused = {route for route, use in ROUTES.items() if fix_for(variant, use)} - {"PUT /v1/collections/new"}
    assert {route for route in ROUTES if "No served model" in operation(route)["summary"]} == refused


def test_keywords_outlive_a_collections_model_in_python(variant, here, workshop):
    with wordkin.open_store("store.db") as store:
        store.create("notes", wordkin.load(workshop / "model")).upsert(NOTES)
        notes = store.collection("notes", {"model": wordkin.load("model")})
        notes.upsert([{"id": "d", "text": "rice fjords"}])
        assert notes.delete(["b"]) == 1
        notes.catch_up()
        assert [document.id for document in notes] == ["a", "c", "d"]
        assert {hit.id for hit in notes.search("rice", mode="keyword").results} == {"c", "d"}
        for mode in ("hybrid", "centroid"):
            found = notes.search(TEXTS[1], mode=mode)
            assert (found.results[0].id, found.mode) == ("a", mode if "words" in VARIANTS[variant][0] else "keyword")


@pytest.mark.usefixtures("no_rests")
def test_keywords_outlive_a_model_that_is_replaced_by_one_that_cannot_embed(workshop, connect, tmp_path, caplog):
    folders = [shutil.copytree(workshop / "word2vec", tmp_path / name) for name in ("model", "other")]

    def replace(folder, source):
        succeed(f"import {shlex.quote(str(workshop / source))} --out {shlex.quote(str(folder))}")
        served = wordkin.load(folder).id
        eventually(lambda: client.get(f"/v1/models/{folder.name}").json()["model_id"] == served)

    def status(name):
        return client.get(f"/v1/collections/{name}").raise_for_status().json()["status"]

    def search():
        found = client.post("/v1/collections/notes/search", json={"query": "rice"}).raise_for_status().json()
        return found["mode"], set(ids(found["results"]))

    with connect(folders) as client:
        for name, model in (("notes", "model"), ("others", "other")):
            client.put(f"/v1/collections/{name}", json={"model": model}).raise_for_status()
            client.post(f"/v1/collections/{name}/documents", json={"documents": NOTES}).raise_for_status()
        replace(folders[0], "weights.hdf5")
        # Only the background work makes `others` ready, so by then it has been past `notes`.
        replace(folders[1], "vectors.txt")
        eventually(lambda: status("others") == "ready")
        assert (status("notes"), search()) == ("no_model", ("keyword", {"b", "c"}))
        added = {"documents": [{"id": "d", "text": "rice fjords"}]}
        client.post("/v1/collections/notes/documents", json=added).raise_for_status()
        client.delete("/v1/collections/notes/documents/b").raise_for_status()
        assert ids(client.get("/v1/collections/notes/documents").json()["documents"]) == ["a", "c", "d"]
        assert search() == ("keyword", {"c", "d"})
        succeed(f"rollback {shlex.quote(str(folders[0]))}")
        eventually(lambda: status("notes") == "ready")
        assert search() == ("hybrid", {"a", "c", "d"})
    assert [record.getMessage() for record in caplog.records if record.levelname == "ERROR"] == []


def give_an_unknown_kind(folder):
    fields = json.loads((folder / "manifest.json").read_bytes()) | {"kind": "hologram", "hologram": {"depth": 3}}
    (folder / "next.json").write_text(json.dumps(fields))
    (folder / "next.json").replace(folder / "manifest.json")


def cut_the_output_weights(folder):
    [path] = folder.glob("*/output-weights.npy")
    path.write_bytes(path.read_bytes()[:-4])


def refusal_by_load(folder, **_):
    with pytest.raises(wordkin.ModelFolderError) as refusal:
        wordkin.load(folder)
    return str(refusal.value)


def refusal_by_info(folder, cli, **_):
    run = cli("info", folder)
    assert run.status == 1
    return run.err


def refusal_by_serve(folder, cli, **_):
    # Were the model accepted, this would stop the server from starting.
    (store := folder.with_name("store")).write_text("not a store")
    run = cli("serve", folder, "--port", free_port(), "--store", store)
    assert run.status == 1
    return run.err


def refusal_by_reload(folder, connect, caplog, model, **_):
    (link := folder.with_name("current")).symlink_to(model.stored.folder)
    with connect([link]) as client:
        link.with_name("next").symlink_to(folder)
        link.with_name("next").replace(link)
        eventually(lambda: 'outcome="refused"' in client.get("/metrics").text)
        assert client.get("/v1/vector?word=sea").raise_for_status().headers["x-model-id"] == model.id
    return " ".join(record.getMessage() for record in caplog.records if record.levelname == "ERROR")


@pytest.fixture(params=[refusal_by_load, refusal_by_info, refusal_by_serve, refusal_by_reload])
def refusal_after(request, workshop, tmp_path, cli, connect, caplog, model, no_rests):
    def refusal_after(change):
        change(folder := shutil.copytree(workshop / "word2vec", tmp_path / "model"))
        return words_of(request.param(folder, cli=cli, connect=connect, caplog=caplog, model=model))

    return refusal_after


def test_an_unknown_kind_asks_for_a_newer_wordkin(refusal_after):
    message = refusal_after(give_an_unknown_kind)
    assert "hologram" in message
    assert re.search(r"(?i)(upgrade|newer) wordkin", message)
    assert "damaged" not in message


def test_cut_output_weights_are_damage_and_not_a_lack(refusal_after):
    message = refusal_after(cut_the_output_weights)
    assert re.search(r"damaged.*output-weights\.npy", message)
    assert "no output weights" not in message


@pytest.fixture(scope="module")
def base_install(workshop, tmp_path_factory):
    """The status and the error output of each optional feature, and of each variant's plain use, with no extras."""
    folder, port = shutil.copytree(workshop, tmp_path_factory.mktemp("base") / "all"), free_port()
    lines = {name: f"apply {name} texts.txt --out {name}.jsonl" for name in VARIANTS}
    lines |= {feature: line for feature, (_, line) in OPTIONAL.items()}
    commands = {key: [word.format(port=port, folder=folder) for word in line.split()] for key, line in lines.items()}
    packages = ["pycrfsuite", *(package for packages in EXTRAS.values() for package in packages)]
    script = [sys.executable, "-P", without_extras.__file__, *packages]
    done = subprocess.run(script, input=json.dumps(commands).encode(), stdout=subprocess.PIPE, cwd=folder, check=True)
    return json.loads(done.stdout)


def test_every_extra_has_a_feature():
    """Only Python uses the langchain extra, so it is tested beside that code."""
    assert {f'".[{extra}]"' for extra in EXTRAS if extra != "langchain"} <= {wanted for wanted, _ in OPTIONAL.values()}


@pytest.mark.parametrize("feature", OPTIONAL)
def test_a_feature_whose_extra_is_missing_names_its_install_command(base_install, feature):
    status, errors = base_install[feature]
    assert status == 1, errors
    assert f"pip install {OPTIONAL[feature][0]}" in words_of(errors)


@pytest.mark.parametrize("name", [name for name, (has, _) in VARIANTS.items() if "words" in has or "rows" in has])
def test_a_model_once_made_needs_no_extra(base_install, name):
    status, errors = base_install[name]
    assert status == 0, errors
