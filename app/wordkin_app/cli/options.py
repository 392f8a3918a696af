"""The options that several commands take, and options made from a settings model's fields, with their help."""

import contextlib
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import typer
from pydantic import BaseModel, ByteSize, ValidationError

import wordkin
from wordkin import InputError, Model
from wordkin.encoders.interface import Weighting
from wordkin.records.options import ReadingOptions
from wordkin.support.arguments import is_url
from wordkin.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from wordkin.client.model import RemoteModel

_Settings = TypeVar("_Settings", bound=BaseModel)

TEXT = "Text"
EVENTS = "Events"
OUT_HELP = "The model folder: new, empty, or a model to replace."


class Flags:
    """Marks a command's parameter whose type is a settings model. Each of these fields becomes an option."""

    def __init__(
        self, *names: str, panel: str | None = None, notes: Mapping[str, str] | None = None, last: bool = False
    ) -> None:
        """`notes` are added to the help texts of the fields that they name. What few people need is shown `last`."""
        self.names = names
        self.panel = panel
        self.notes = notes or {}
        self.last = last


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command for Typer, with an option for each flag in place of the settings that the flags make."""
    parameters: list[inspect.Parameter] = []
    last: list[inspect.Parameter] = []
    gathered: dict[str, tuple[Any, list[str]]] = {}
    for parameter in inspect.signature(command).parameters.values():
        settings, *marks = get_args(parameter.annotation) or [None]
        groups = [mark for mark in marks if isinstance(mark, Flags)]
        if groups:
            gathered[parameter.name] = settings, [name for group in groups for name in group.names]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
        for group in groups:
            (last if group.last else parameters).extend(_options(settings, group))
    parameters += last

    @functools.wraps(command)
    def run(**typed: Any) -> None:
        made = {}
        for name, (settings, fields) in gathered.items():
            made[name] = configured(settings, **{field: typed.pop(field) for field in fields})
        command(**typed, **made)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _options(settings: Any, flags: Flags) -> Iterator[inspect.Parameter]:
    """Make the options. Each defaults to None, so that the settings can tell what was typed."""
    for name in flags.names:
        field = settings.model_fields[name]
        flag = _flag(name)
        kind = str if field.annotation is ByteSize else field.annotation
        if kind in (bool, bool | None) and field.default is not False:
            flag += f"/--no-{flag[2:]}"
        shown = str(field.default) if field.default and not field.default_factory else False
        help = f"{field.description} {flags.notes.get(name, '')}".strip()
        option = typer.Option(flag, help=help, show_default=shown, rich_help_panel=flags.panel)
        yield inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
        )


def configured(settings: type[_Settings], **typed: Any) -> _Settings:
    """Build the settings, or raise an error that names the option or variable at fault."""
    given = {name: value for name, value in typed.items() if value not in (None, (), [])}
    try:
        return settings(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        rule = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if not fault["loc"]:
            raise InputError(f"{rule}.") from None
        name = str(fault["loc"][0])
        source = _flag(name) if name in given else f"WORDKIN_{name.upper()}"
        given_value = "" if "key" in name else f", not {fault['input']!r}"
        raise InputError(f"{source} {rule}{given_value}.") from None


@contextlib.contextmanager
def opened(place: str, name: str | None) -> Iterator["Model | RemoteModel"]:
    """Open the model that a `ModelPlace` and a `ServedName` mean."""
    if is_url(place):
        with wordkin.connect(place) as server:
            yield server.model(name)
    elif name is None:
        yield wordkin.load(place)
    else:
        raise InputError(f"--model chooses among a server's models, and {place} is no URL. Leave it out.")


def connected(url: str | None) -> "wordkin.Server":
    """Connect to the server that a `ServerUrl` means."""
    from wordkin_app.server.settings import ServerSettings  # Slow to import.

    settings = configured(ServerSettings)
    return wordkin.connect(url or settings.url, settings.key)


def _flag(name: str) -> str:
    return "--tokenizer" if name == "kind" else "--" + name.replace("_", "-")


InputPlace = Annotated[str, typer.Argument(help="A table, a document, a text file or a folder; - for standard input.")]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.", show_default=False)]
ModelPlace = Annotated[
    str,
    typer.Argument(
        metavar="MODEL", help="A model folder, or a server's URL with any key in WORDKIN_API_KEY.", show_default=False
    ),
]
ServedName = Annotated[
    str | None,
    typer.Option("--model", metavar="NAME", help="With a URL, a served model. By default the first that can answer."),
]
ServerUrl = Annotated[
    str | None, typer.Option(envvar="WORDKIN_URL", help="The server. By default, where `wordkin serve` listens.")
]
OutFolder = Annotated[Path, typer.Option(help=OUT_HELP)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
WordWeights = Annotated[
    Weighting | None,
    typer.Option(help="How much each word counts in a text's embedding. By default learned, or else sif."),
]
TokenizerFlags = Annotated[Tokenizer, Flags("kind", "case", "language", panel=TEXT)]
TableFlags = Annotated[
    ReadingOptions, Flags("text_column", "header", "header_rows", "quotes", "sheet", "encoding", panel=TEXT)
]
ReadingFlags = Annotated[TableFlags, Flags("paragraphs", panel=TEXT)]
EventFlags = Annotated[
    ReadingFlags, Flags("user_column", "item_column", "time_column", "time_format", panel=EVENTS, last=True)
]
MetadataFlags = Annotated[ReadingFlags, Flags("decimal", "time_format", panel="Metadata")]
