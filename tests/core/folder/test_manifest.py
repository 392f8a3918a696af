import json

import httpx2
import pytest
from fixtures.static_models import tiny_model2vec

import wordkin
from wordkin.formats.importing_static import import_static_model

FIGURES = ("tokens", "documents", "distinct_words")


@pytest.fixture
def figures(cli, served_here):
    """A model's tokens, lines and distinct words, on which `info` and the API must agree."""

    def figures(folder):
        name = served_here.serve(wordkin.load(folder)).name
        with httpx2.Client(base_url=served_here.url, trust_env=False, verify=False) as client:
            answers = [client.get(path).json() for path in (f"/v1/models/{name}", f"/v1/manifest?model={name}")]
        for place in ([folder], [served_here.url, "--model", name]):
            answers.append(json.loads(cli("info", *place, "--json").out))
        [found] = {tuple(answer["corpus"][figure] for figure in FIGURES) for answer in answers}
        assert ("unknown" if found[0] is None else f"{found[0]:,} tokens") in cli("info", folder).out
        return found

    return figures


def test_counted_figures_are_shown_also_for_a_classifier(figures, model_folder, classifier, text):
    counted = len(text.split()), len(text.splitlines()), len(set(text.split()))
    assert figures(model_folder) == figures(classifier.stored.folder) == counted


def test_fasttext_holds_only_its_tokens_and_so_does_what_is_made_of_it(
    figures, subword_folder, labelled, text, text_file, cli, tmp_path
):
    (tmp_path / "examples.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in labelled))
    cli("train-classifier", tmp_path / "examples.csv", "--model", subword_folder, "--out", tmp_path / "built")
    cli("train", text_file, "--from", subword_folder, "--epochs", 1, "--threads", 1, "--out", tmp_path / "further")
    tokens = len(text.split())
    assert figures(subword_folder) == figures(tmp_path / "built") == (tokens, None, None)
    assert figures(tmp_path / "further") == (2 * tokens, None, None)


def test_other_formats_hold_no_figure(figures, model_folder, elmo, cli, tmp_path):
    for format in ("word2vec", "word2vec-text", "glove"):
        cli("export", model_folder, "--format", format, "--out", tmp_path / "vectors")
        cli("import", tmp_path / "vectors", "--out", tmp_path / format)
        assert figures(tmp_path / format) == (None, None, None)
    import_static_model(tiny_model2vec(tmp_path / "theirs", ["the", "sea"]), tmp_path / "static")
    assert figures(tmp_path / "static") == figures(elmo.stored.folder) == (None, None, None)
