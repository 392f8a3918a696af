"""The command line's flags as Python's keywords. Both are made from the fields of the same settings.

Errors and remarks are written once, with flags, and those of the core's readers reach a trainer's caller too. So they
are reworded here on their way out.
"""

import dataclasses
import difflib
import os
import re
import reprlib
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from wordkin import InputError, Model
from wordkin.records.dates import NAMED_FORMATS
from wordkin.records.options import ReadingOptions
from wordkin.text.tokenizer import Case, Tokenizer, TokenizerKind
from wordkin_trainer.algorithms import ALGORITHMS, algorithm_of
from wordkin_trainer.job import Job, RunOptions
from wordkin_trainer.settings import OWN_TEACHER, Settings

_Part = TypeVar("_Part", bound=BaseModel)

_PARAMETERS = "out", "documents"
_RENAMED = {"kind": "tokenizer", "base": "from_"}
KEYWORDS = {
    _RENAMED.get(name, name): field
    for part in (Settings, Tokenizer, ReadingOptions, RunOptions)
    for name, field in part.model_fields.items()
    # Training stores no metadata.
    if field.description and name != "decimal"
}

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
              | (?P<word> (?:{_CHOICES})\b | (?<=language[ ])[a-z]{{2,3}}(?=[.,]) | (?<=separator[ ])[,/+] ) ))?
    """,
    re.VERBOSE,
)


def job_of(options: Mapping[str, Any]) -> tuple[Job, RunOptions]:
    """Make a job with no text yet from `train`'s keywords, and the options that say how to run it."""
    options = {"from_" if name == "from" else name: value for name, value in options.items()}
    for name, value in options.items():
        if name in _STAND_INS:
            raise TypeError(f"There is no option `{name}`. Use {_STAND_INS[name]}.")
        if name == "size" and isinstance(value, int):
            raise TypeError("`size` names an ELMo network. For the numbers in each vector, use `dim`.")
    given = _checked(options, KEYWORDS)
    encoder = None
    if not isinstance(given.get("teacher", ""), str):
        encoder = given["teacher"]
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
    given = _checked(options, [name for part in parts for name in part.model_fields])
    return [_part(part, given) for part in parts]


def in_keywords(message: str, keywords: Mapping[str, FieldInfo]) -> str:
    """Reword a message for Python: --min-count 2 becomes `min_count=2`. A flag that has no keyword stays."""

    def as_keyword(flag: re.Match[str]) -> str:
        name = "from_" if flag["name"] == "from" else (flag["name"] or "").replace("-", "_")
        if name not in {*keywords, *_PARAMETERS}:
            return flag[0]
        if flag["literal"] or flag["word"]:
            return f"`{name}={flag['literal'] or repr(flag['word'])}`"
        is_switch = name in keywords and keywords[name].annotation in (bool, bool | None)
        return f"`{name}={not flag['no']}`" if is_switch else f"`{name}`"

    return _FLAG.sub(as_keyword, message)


def _checked(options: Mapping[str, Any], keywords: Collection[str]) -> dict[str, Any]:
    """Refuse an option that is not among the `keywords`. One that is None counts as left out."""
    for name in options:
        if name not in keywords:
            close = difflib.get_close_matches(name.lower(), [*keywords, "progress"], n=1, cutoff=0.75)
            advice = f"Did you mean `{close[0]}`?" if close else f"The options are {', '.join(sorted(keywords))}."
            raise TypeError(f"There is no option `{name}`. {advice}")
    return {name: _as_typed(name, value) for name, value in options.items() if value is not None}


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
    keywords = {name: _RENAMED.get(name, name) for name in part.model_fields}
    try:
        return part(**{name: given[keyword] for name, keyword in keywords.items() if keyword in given})
    except ValidationError as error:
        fault = error.errors()[0]
        rule = re.sub(r"^\w+ should", "must", fault["msg"].removeprefix("Value error, "))
        if not fault["loc"]:
            raise InputError(f"{rule}.") from None
        keyword = keywords[str(fault["loc"][0])]
        # Pydantic's other messages speak of its parsers and of Python's classes.
        rule = rule.split(", unable")[0] if rule.startswith("must") else _RULES.get(fault["type"], "must be valid")
        raise InputError(f"`{keyword}` {rule}, not {reprlib.repr(fault['input'])}.", keyword) from None
