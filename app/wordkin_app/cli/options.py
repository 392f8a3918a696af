"""Command-line options made from the fields of a settings model, where their defaults and help are written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from wordkin import InputError
from wordkin.documents import Weighting
from wordkin.records.options import ReadingOptions
from wordkin.tokenizer import Case, Tokenizer, TokenizerKind

_Settings = TypeVar("_Settings", bound=BaseModel)

TEXT = "Text"
OUT_HELP = "The model folder: new, empty, or a model to replace."


def option(settings: type[BaseModel], name: str, panel: str | None = None, flag: str | None = None) -> Any:
    """Give the parameter the field's name and a default of None, so that `configured` sees what was typed."""
    field = settings.model_fields[name]
    shown = str(field.default) if field.default and not field.default_factory else False
    return typer.Option(flag or _flag(name), help=field.description, show_default=shown, rich_help_panel=panel)


def configured(settings: type[_Settings], parameters: Mapping[str, Any]) -> _Settings:
    given = {name: parameters[name] for name in settings.model_fields if parameters.get(name) not in (None, (), [])}
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if not fault["loc"]:
            raise InputError(f"{rule}.") from None
        name = str(fault["loc"][0])
        source = _flag(name) if name in given else f"WORDKIN_{name.upper()}"
        raise InputError(
            f"{source} {rule}." if "key" in name else f"{source} {rule}, not {fault['input']!r}."
        ) from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
WordWeights = Annotated[Weighting, typer.Option(help="How much each word counts in a text's centroid.")]

Kind = Annotated[TokenizerKind | None, option(Tokenizer, "kind", TEXT, "--tokenizer")]
LetterCase = Annotated[Case | None, option(Tokenizer, "case", TEXT)]
Language = Annotated[str | None, option(Tokenizer, "language", TEXT)]

TextColumn = Annotated[list[str] | None, option(ReadingOptions, "text_column", TEXT)]
Header = Annotated[bool | None, option(ReadingOptions, "header", TEXT, "--header/--no-header")]
Sheet = Annotated[str | None, option(ReadingOptions, "sheet", TEXT)]
Encoding = Annotated[str | None, option(ReadingOptions, "encoding", TEXT)]
Paragraphs = Annotated[bool | None, option(ReadingOptions, "paragraphs", TEXT)]
