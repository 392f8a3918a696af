"""Command-line options made from the fields of a settings model, where their defaults and help are written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from wordkin import InputError

_Settings = TypeVar("_Settings", bound=BaseModel)

ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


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
        name = str(fault["loc"][0])
        source = _flag(name) if name in given else f"WORDKIN_{name.upper()}"
        rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        raise InputError(f"{source} {rule}, not {fault['input']!r}.") from None


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
