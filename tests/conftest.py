"""What the tests of all three packages share: a tiny model that was really trained, and ways to make others.

A fixture imports the trainer, the command line or another library itself, so that only its users need them.
"""

import gc
import os
import random
import threading
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import settings

import wordkin
from wordkin import kinds
from wordkin.folder.manifest import CorpusInfo, Description
from wordkin.folder.writing import Draft, writing
from wordkin.formats.exporting import export
from wordkin.formats.importing import import_vectors
from wordkin.support import loops
from wordkin.text.tokenizer import Tokenizer
from wordkin.words.files import add_vectors, add_vocabulary
from wordkin.words.vocabulary import Vocabulary

pytest_plugins = [
    "fixtures.elmo",
    "fixtures.examples",
    "fixtures.hub",
    "fixtures.oracles",
    "fixtures.postgres",
    "fixtures.serving",
    "fixtures.translating",
]

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None, database=None)
settings.load_profile("seeded")

TOPICS = [
    ["sushi", "rice", "bread", "cheese", "soup", "café", "salad", "pasta"],
    ["python", "c++", "c#", "rust", "compiler", "debugger", "linker", "java"],
    ["river", "lake", "ocean", "stream", "pond", "sea", "bay", "creek"],
]
PEOPLE = {
    "king": (["he", "his"], ["crown", "throne"]),
    "queen": (["she", "her"], ["crown", "throne"]),
    "man": (["he", "his"], ["village", "farm"]),
    "woman": (["she", "her"], ["village", "farm"]),
}


# These take longest, and would leave one core working alone if they came last.
SLOWEST = (
    "elmo/test_training.py",
    "translating/test_training.py",
    "test_kinds.py",
    "test_demo.py",
    "test_rounds.py",
)


def pytest_configure(config):
    # The trainer would set these, but the tests import JAX before it does.
    os.environ.setdefault("JAX_CPU_ENABLE_ASYNC_DISPATCH", "0")
    os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(config.rootpath / ".pytest_cache/jax"))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    # Each core has a worker, whose time another's idle threads would spin away.
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # There are few cycles to find among all that the tests import.
    gc.set_threshold(100_000)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.path.as_posix().endswith(SLOWEST))
    gc.freeze()


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("WORDKIN_")]:
        monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def _no_compiling_left_over():
    """Its memory would be counted against the next test."""
    loops._plain_seconds = 0
    yield
    for thread in threading.enumerate():
        if thread.name == "Compiling":
            thread.join()


@pytest.fixture
def compile_at_once(monkeypatch):
    """After a call of this, even the least work waits for the compiled loops."""
    return lambda: monkeypatch.setattr(loops, "_LOADING_SECONDS", 0)


@pytest.fixture(scope="session", autouse=True)
def _a_cache_of_its_own(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def topics():
    return TOPICS


@pytest.fixture(scope="session")
def text():
    """Lines that each keep to one topic, and lines that give four people a gender and a rank."""
    chance, lines = random.Random(0), []
    for _ in range(1_500):
        lines.append(["the", *chance.choices(chance.choice(TOPICS), k=7), "and"])
        person, (gender, rank) = chance.choice(list(PEOPLE.items()))
        lines.append(["the", chance.choice(gender), person, chance.choice(rank)])
    return "".join(" ".join(line) + "\n" for line in lines)


@pytest.fixture(scope="session")
def text_file(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("corpus") / "text.txt"
    path.write_text(text, encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def train_on_text(text_file):
    def train_on_text(folder, **options):
        from wordkin_trainer import train

        train(text_file, folder, progress=False, threads=1, **options)
        return folder

    return train_on_text


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory, train_on_text):
    return train_on_text(tmp_path_factory.mktemp("models") / "tiny", dim=24)


@pytest.fixture(scope="session")
def model(model_folder):
    return wordkin.load(model_folder)


@pytest.fixture(scope="session")
def plain_model(tmp_path_factory, train_on_text):
    """It has no table for texts, so words outside its vocabulary do not count."""
    return wordkin.load(train_on_text(tmp_path_factory.mktemp("models") / "plain", dim=24, served="input"))


@pytest.fixture(scope="session")
def varied_text():
    """The three topics among a hundred. With few topics, a table for texts learns to tell their words apart."""
    chance, topics = random.Random(4), [*TOPICS, *([f"t{topic}w{n}" for n in range(8)] for topic in range(97))]
    lines = [["the", *chance.choices(topics[n % 100], k=12)] for n in range(1_500)]
    for n in range(4):
        lines[100 * n + 2].insert(5, "maelstrom")
    return "".join(" ".join(line) + "\n" for line in lines)


@pytest.fixture(scope="session")
def varied_model(tmp_path_factory, varied_text):
    """Its table for texts knows the topics, and "maelstrom", which is too rare for its vocabulary."""
    from wordkin_trainer import train

    (file := tmp_path_factory.mktemp("models") / "text.txt").write_text(varied_text, encoding="utf-8")
    train(file, file.with_name("varied"), progress=False, dim=32, epochs=8, threads=1)
    return wordkin.load(file.with_name("varied"))


@pytest.fixture(scope="session")
def taught(tmp_path_factory, train_on_text, model):
    from fixtures.teachers import tiny_teacher

    teacher = tiny_teacher(tmp_path_factory.mktemp("teacher"), model.vocabulary.words())
    return wordkin.load(train_on_text(tmp_path_factory.mktemp("models") / "taught", dim=24, teacher=str(teacher)))


@pytest.fixture(scope="session")
def subword_folder(tmp_path_factory, train_on_text):
    """Trained here and taken through fastText's format, so that it is stored as an import of fastText's own is."""
    folder = tmp_path_factory.mktemp("subwords")
    trained = train_on_text(folder / "trained", algorithm="fasttext", dim=12, buckets=2_000, min_n=2, max_n=5)
    import_vectors(*export(wordkin.load(trained), "fasttext", folder / "model.bin"), folder / "subwords")
    return folder / "subwords"


@pytest.fixture(scope="session")
def documents():
    """300 documents, each on one of the topics."""
    chance = random.Random(1)
    return [
        {"id": f"d{n}", "text": " ".join(chance.choices(TOPICS[n % 3], k=4)), "metadata": {"topic": n % 3, "n": n}}
        for n in range(300)
    ]


@pytest.fixture(scope="session")
def publish():
    """Publish given vectors as a model, the most frequent word first."""

    def publish(folder, words, vectors, **tokenizer):
        counts = np.arange(len(words), 0, -1)
        corpus = CorpusInfo(tokens=counts.sum(), documents=len(words), distinct_words=len(words))
        with writing(folder) as writer:
            draft = Draft(writer)
            add_vectors(draft, [np.asarray(vectors, np.float32)])
            description = Description(tokenizer=Tokenizer(**tokenizer), corpus=corpus, training={})
            add_vocabulary(draft, Vocabulary.of(words, counts, counts), cores=2)
            kinds.publish(draft, description)
        return wordkin.load(folder)

    return publish


@pytest.fixture(scope="session")
def labelled():
    """Texts and labels. They hold only the first five words of each topic, so the rest can be known by vector alone."""
    chance, names = random.Random(2), ["food", "code", "water"]
    return [(" ".join(chance.choices(TOPICS[n % 3][:5], k=3)), names[n % 3]) for n in range(60)]


@pytest.fixture(scope="session")
def classifier(tmp_path_factory, model, labelled):
    from wordkin_trainer.applications.classifier import train_classifier

    file = tmp_path_factory.mktemp("classifier") / "examples.csv"
    file.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in labelled))
    train_classifier(file, model, file.with_name("topics"))
    return wordkin.load(file.with_name("topics"))


@pytest.fixture(scope="session")
def conll():
    """Names of one and two words, in BIO. As above, the last three words of each topic never occur."""
    chance, sentences = random.Random(3), []
    for _ in range(80):
        lines = []
        for joiner in ("saw", "and"):
            label, topic = chance.choice([("DISH", TOPICS[0]), ("PLACE", TOPICS[2])])
            words = chance.sample(topic[:5], chance.choice([1, 2]))
            lines += [f"{joiner} O", *(f"{word.title()} {'BI'[at]}-{label}" for at, word in enumerate(words))]
        sentences.append("\n".join(["we O", *lines, ". O"]))
    return "\n\n".join(sentences) + "\n"


@pytest.fixture(scope="session")
def tagger(tmp_path_factory, model, conll):
    from wordkin_trainer.applications.tagger import train_tagger

    (file := tmp_path_factory.mktemp("tagger") / "names.conll").write_text(conll)
    train_tagger(file, model, file.with_name("names"))
    return wordkin.load(file.with_name("names"))


@pytest.fixture(scope="session")
def languages(tmp_path_factory, publish):
    """A source, its target and the source aligned. Word eN means dN, and the target is wider, turned and noisy."""
    from wordkin_trainer.applications.alignment import align

    folder, chance = tmp_path_factory.mktemp("languages"), np.random.default_rng(0)
    vectors, turn = chance.normal(size=(400, 12)), np.linalg.qr(chance.normal(size=(20, 12)))[0].T
    shared = [f"name{n}" for n in range(300, 400)]
    source = publish(folder / "english", [f"e{n}" for n in range(300)] + shared, vectors)
    noisy = vectors @ turn + chance.normal(0.1, 0.1, (400, 20))
    target = publish(folder / "german", [f"d{n}" for n in range(300)] + shared, noisy)
    (folder / "pairs.tsv").write_text("".join(f"e{n}\td{n}\n" for n in range(100)))
    align(source, target, folder / "aligned", dictionary=folder / "pairs.tsv")
    return source, target, wordkin.load(folder / "aligned")


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    from wordkin_app.cli.main import main

    def cli(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return cli
