import re

import numpy as np
import pytest
import typer

from wordkin import InputError
from wordkin_app.cli.main import application
from wordkin_trainer import preview, tune
from wordkin_trainer.keywords import KEYWORDS, in_keywords


def test_the_keywords_are_the_command_lines_flags():
    flags = {option.opts[0] for option in typer.main.get_command(application("train")).commands["train"].params}
    keywords = {"--" + name.strip("_").replace("_", "-") for name in KEYWORDS}
    assert keywords == flags - {"inputs", "--out", "--dry-run"}


def test_each_option_reaches_its_part_of_the_run(tmp_path):
    (file := tmp_path / "rows.csv").write_text("first column,Zwei Worte!\n" * 5)
    options = {"dim": np.int64(8), "window": None, "tokenizer": "whitespace", "language": "de", "work_dir": tmp_path}
    seen = preview(file, text_column=2, header=False, progress=False, **options)
    assert (seen.plan.dim, seen.plan.window, seen.tokenizer.language) == (8, 5, "de")
    assert seen.sample == [["Zwei", "Worte!"]] * 5


def test_from_takes_a_folder_or_a_model(model, model_folder):
    for option in ({"from": str(model_folder)}, {"from_": model}):
        assert preview(["sushi rice"], progress=False, **option).plan.dim == model.dim


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("vector_size", "Use `dim`"),
        ("size", "use `dim`"),
        ("workers", "Use `threads`"),
        ("min_cuont", "Did you mean `min_count`"),
        ("minCount", "Did you mean `min_count`"),
        ("dry_run", "preview"),
        ("rules", "The options are algorithm, buckets,"),
    ],
)
def test_an_unknown_name_is_a_type_error_that_names_ours(name, advice):
    with pytest.raises(TypeError, match=f"`{name}`.*{advice}"):
        preview([], **{name: 100})


@pytest.mark.parametrize(
    ("name", "value", "rule"),
    [
        ("dim", 0, "must be greater than or equal to 1, not 0."),
        ("dim", "many", "must be a valid integer, not 'many'."),
        ("tokenizer", "spacy", "must be 'words' or 'whitespace', not 'spacy'."),
        ("memory", "lots", "must be a size such as '500MB', not 'lots'."),
        ("from_", 3, "must be a path, not 3."),
    ],
)
def test_a_bad_value_names_its_keyword(name, value, rule):
    with pytest.raises(InputError, match=f"^`{name}` {re.escape(rule)}$") as raised:
        preview([], **{name: value})
    assert raised.value.param == name


@pytest.mark.parametrize(
    ("message", "reworded"),
    [
        ("Lower --min-count, or try --lr 0.025.", "Lower `min_count`, or try `lr=0.025`."),
        ("Pass --quotes or --no-quotes.", "Pass `quotes=True` or `quotes=False`."),
        ("Use --tokenizer whitespace --language tr.", "Use `tokenizer='whitespace'` `language='tr'`."),
        ("It (of --from) has --subwords False, so", "It (of `from_`) has `subwords=False`, so"),
        ("Run `wordkin train TEXT --out x` on a--dim with --unknown.", None),
    ],
)
def test_flags_in_a_message_become_keywords(message, reworded):
    assert in_keywords(message, KEYWORDS) == (reworded or message)


@pytest.mark.parametrize("separator", ";,")
def test_advice_on_labels_names_keywords_too(model, tmp_path, separator):
    examples = [{"text": "sea", "label": separator.join(labels)} for labels in ("a", "b", "ab")]
    with pytest.raises(InputError, match=f"pass `label_separator='{separator}'`.* pass `multi_label=False`"):
        tune(examples, model, tmp_path, progress=False)
