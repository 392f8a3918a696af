"""The flags of `wordkin train` as Python's keywords. Both are made from the fields of the same settings."""

import dataclasses
import difflib
import os
import re
import reprlib
from collections.abc import Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from wordkin import InputError, Model
from wordkin.records.dates import NAMED_FORMATS
from wordkin.records.options import ReadingOptions
from wordkin.text.tokenizer import Case, Tokenizer, TokenizerKind
from wordkin_trainer.algorithms import ALGORITHMS, algorithm_of
from wordkin_trainer.job import Job, RunOptions
from wordkin_trainer.settings import OWN_TEACHER, Settings

_Part = TypeVar("_Part", bound=BaseModel)

_RENAMED = {"kind": "tokenizer", "base": "from_"}
KEYWORDS = {
    _RENAMED.get(name, name): field
    for part in (Settings, Tokenizer, ReadingOptions, RunOptions)
    for name, field in part.model_fields.items()
    # Training stores no metadata.
    if field.description and name != "decimal"
}

_OTHER_KEYWORDS = "out", "documents", "query_column", "answer_column", "id_column", "label_column"

# Mostly gensim's and fastText's names.
_STAND_INS = {
    **dict.fromkeys(("workers", "thread"), "`threads`"),
    **dict.fromkeys(("max_final_vocab", "max_vocab_size"), "`max_words`"),
    **dict.fromkeys(("sg", "model"), '`algorithm="skipgram"` or `algorithm="cbow"`'),
    "vector_size": "`dim`",
    "alpha": "`lr`",
    "iter": "`epochs`",
    "ws": "`window`",
    "neg": "`negative`",
    "base": "`from_`",
    "dry_run": "`wordkin_trainer.preview(texts, **options)`",
}
_RULES = {
    "path_type": "must be a path",
    **dict.fromkeys(("byte_size", "byte_size_unit"), "must be a size such as '500MB'"),
}
_CHOICES = "|".join([*ALGORITHMS, *get_args(TokenizerKind), *get_args(Case), *NAMED_FORMATS])
_FLAG = re.compile(
    rf"""
      `[^`]*+`                                                    # a command for the shell stays as it is
    | (?<!\S) --(?P<no>no-)? (?P<name>[a-z][a-z-]*+)
      (?:[ ](?: (?P<literal> \d[\d.e-]*(?<![.-]) | '[^']*+' | True | False )
              | (?P<word> (?:{_CHOICES})\b | (?<=language[ ])[a-z]{{2,3}}(?=[.,]) ) ))?
    """,
    re.VERBOSE,
)


def job_of(options: Mapping[str, Any]) -> tuple[Job, RunOptions]:
    """A job with no text yet, and how to run it. An option that is None counts as left out."""
    options = {"from_" if name == "from" else name: value for name, value in options.items()}
    for name, value in options.items():
        if name not in KEYWORDS:
            raise TypeError(f"There is no option `{name}`. {_advice(name)}")
        if name == "size" and isinstance(value, int):
            raise TypeError("`size` names an ELMo network. For the numbers in each vector, use `dim`.")
    given = {name: _as_typed(name, value) for name, value in options.items() if value is not None}
    encoder = None if isinstance(given.get("teacher", ""), str) else given["teacher"]
    if encoder is not None:
        given["teacher"] = OWN_TEACHER
    run = _part(RunOptions, given)
    job = run.job([], _part(Settings, given), _part(Tokenizer, given), _part(ReadingOptions, given))
    algorithm_of(job.settings).require_fit(job)
    if encoder is not None:
        from wordkin_trainer.teaching.torch_teacher import given_teacher

        job = dataclasses.replace(job, teacher=given_teacher(encoder, job.settings))
    return job, run


def parts_of(options: Mapping[str, Any], *parts: type[BaseModel]) -> list[Any]:
    """Share out keywords among some settings."""
    names = [name for part in parts for name in part.model_fields]
    if unknown := [name for name in options if name not in names]:
        raise TypeError(f"There is no option `{unknown[0]}`. The options are {', '.join(names)}.")
    given = {name: _as_typed(name, value) for name, value in options.items() if value is not None}
    return [_part(part, given) for part in parts]


def in_keywords(message: str) -> str:
    """Reword a message for Python: --min-count 2 becomes `min_count=2`."""
    return _FLAG.sub(_as_keyword, message)


def _as_keyword(flag: re.Match[str]) -> str:
    name = "from_" if flag["name"] == "from" else (flag["name"] or "").replace("-", "_")
    if name not in {*KEYWORDS, *_OTHER_KEYWORDS}:
        return flag[0]
    if flag["literal"] or flag["word"]:
        return f"`{name}={flag['literal'] or repr(flag['word'])}`"
    is_switch = name in KEYWORDS and KEYWORDS[name].annotation in (bool, bool | None)
    return f"`{name}={not flag['no']}`" if is_switch else f"`{name}`"


def _advice(name: str) -> str:
    if name in _STAND_INS:
        return f"Use {_STAND_INS[name]}."
    if close := difflib.get_close_matches(name.lower(), [*KEYWORDS, "progress"], n=1, cutoff=0.75):
        return f"Did you mean `{close[0]}`?"
    return f"The options are {', '.join(sorted(KEYWORDS))}."


def _as_typed(name: str, value: Any) -> Any:
    """Take what is natural in Python: a model for its folder, a path for its name, and one column for a list."""
    if isinstance(value, Model):
        value = value.stored.folder
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if name == "text_column":
        return list(map(str, value if isinstance(value, list | tuple) else [value]))
    return str(value) if name.endswith("_column") else value


def _part(part: type[_Part], given: Mapping[str, Any]) -> _Part:
    own = {name: given[keyword] for name in part.model_fields if (keyword := _RENAMED.get(name, name)) in given}
    try:
        return part(**own)
    except ValidationError as error:
        fault = error.errors()[0]
        rule = re.sub(r"^\w+ should", "must", fault["msg"].removeprefix("Value error, "))
        if not fault["loc"]:
            raise InputError(f"{rule}.") from None
        keyword = _RENAMED.get(name := str(fault["loc"][0]), name)
        # Pydantic's other messages speak of its parsers and of Python's classes.
        rule = rule.split(", unable")[0] if rule.startswith("must") else _RULES.get(fault["type"], "must be valid")
        raise InputError(f"`{keyword}` {rule}, not {reprlib.repr(fault['input'])}.", keyword) from None
