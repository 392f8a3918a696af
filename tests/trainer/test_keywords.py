import re
from pathlib import Path

import numpy as np
import pytest
import typer

from wordkin import InputError
from wordkin.records.options import ReadingOptions
from wordkin.text.tokenizer import Tokenizer
from wordkin_app.cli.main import application
from wordkin_trainer.job import Job
from wordkin_trainer.keywords import KEYWORDS, in_keywords, job_of
from wordkin_trainer.settings import Settings


def test_the_keywords_are_the_command_lines_flags():
    flags = {option.opts[0] for option in typer.main.get_command(application("train")).commands["train"].params}
    keywords = {"--" + name.strip("_").replace("_", "-") for name in KEYWORDS}
    assert keywords == flags - {"inputs", "--out", "--dry-run"}


def test_each_option_reaches_its_part_of_the_job():
    options = {"dim": np.int64(8), "teacher": Path("tiny"), "window": None, "tokenizer": "whitespace", "language": "de"}
    job, run = job_of(options | {"text_column": 2, "header": False, "work_dir": "work", "resume": True})
    settings, tokenizer = Settings(dim=8, teacher="tiny"), Tokenizer(kind="whitespace", language="de")
    assert job == Job([], settings, tokenizer, ReadingOptions(text_column=["2"], header=False), work_dir=Path("work"))
    assert (run.resume, job.settings.model_fields_set) == (True, {"dim", "teacher"})


def test_from_takes_a_folder_or_a_model(model, model_folder):
    assert job_of({"from": str(model_folder)})[0].base == job_of({"from_": model})[0].base == model_folder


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
        job_of({name: 100})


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
        job_of({name: value})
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
    assert in_keywords(message) == (reworded or message)
