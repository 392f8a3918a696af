"""`wordkin serve`."""

from pathlib import Path
from typing import Annotated

import typer

from wordkin import WordkinError, open_store
from wordkin.errors import StoreFullError, StoreUnreachableError
from wordkin.kinds import summary
from wordkin_app.cli.options import Flags
from wordkin_app.cli.output import remark, say
from wordkin_app.server.limits import Limits
from wordkin_app.server.settings import ServerSettings

_HEALTH_SECONDS = 3
# Keys have no flags, which other users of the machine could read.
_OPTIONS = [
    name for name in ServerSettings.model_fields if name not in {"models", *Limits.model_fields} and "key" not in name
]


def serve(
    models: Annotated[
        list[Path] | None, typer.Argument(metavar="MODEL...", help=ServerSettings.model_fields["models"].description)
    ] = None,
    *,
    settings: Annotated[ServerSettings, Flags(*_OPTIONS), Flags(*Limits.model_fields, panel="Limits")],
) -> None:
    """Set WORDKIN_API_KEY, or WORDKIN_READ_ONLY_KEYS, to require a key.

    Every option is also a variable: --max-k is WORDKIN_MAX_K.
    """
    run_server(settings.model_copy(update={"models": models or settings.models}))


def health(settings: Annotated[ServerSettings, Flags("host", "port")]) -> None:
    import httpx2

    url = f"{settings.url}/health"
    try:
        say(httpx2.get(url, timeout=_HEALTH_SECONDS, trust_env=False).raise_for_status().text)
    except httpx2.HTTPError as error:
        raise WordkinError(f"No healthy server at {url}: {str(error).splitlines()[0]}.") from error


def run_server(settings: ServerSettings, hints: str = "") -> None:
    from wordkin_app.server.catalog import load_catalog
    from wordkin_app.server.launch import check_address, launch

    check_address(settings)
    lines = [
        f"Serving {name}@{model.id}: {summary(model.manifest)}" for name, model in load_catalog(settings.models).items()
    ]
    try:
        with open_store(settings.store_place) as store:
            lines.append(f"Collections are kept in {store.place}: {len(store.collections())} so far.")
    except (StoreUnreachableError, StoreFullError) as error:
        remark(f"{error} Until then, only collections are unavailable.", "yellow")
    say("\n".join(lines))
    say(f"\nExplore it in a browser at {settings.url}/")
    say(f"{hints}The API is described at {settings.url}/docs. Stop with Ctrl-C.")
    launch(settings)
