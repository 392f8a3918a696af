"""`wordkin serve`."""

import urllib.request
from pathlib import Path
from typing import Annotated

import typer

from wordkin import WordkinError, open_store
from wordkin_app.cli.options import configured, option
from wordkin_app.cli.output import say
from wordkin_app.server.settings import ServerSettings

_HEALTH_SECONDS = 3


def serve(
    models: Annotated[
        list[Path] | None, typer.Argument(metavar="MODEL...", help=ServerSettings.model_fields["models"].description)
    ] = None,
    host: Annotated[str | None, option(ServerSettings, "host")] = None,
    port: Annotated[int | None, option(ServerSettings, "port")] = None,
    workers: Annotated[int | None, option(ServerSettings, "workers")] = None,
    store: Annotated[str | None, option(ServerSettings, "store")] = None,
    no_auth: Annotated[bool | None, option(ServerSettings, "no_auth")] = None,
    allowed_hosts: Annotated[list[str] | None, option(ServerSettings, "allowed_hosts")] = None,
) -> None:
    """Answer queries over HTTP. Set WORDKIN_API_KEY to require a key."""
    run_server(configured(ServerSettings, locals()))


def health(
    host: Annotated[str | None, option(ServerSettings, "host")] = None,
    port: Annotated[int | None, option(ServerSettings, "port")] = None,
) -> None:
    """Succeed if the server answers. For a container's health check."""
    url = configured(ServerSettings, locals()).url + "/health"
    without_proxies = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxies.open(url, timeout=_HEALTH_SECONDS) as response:
            say(response.read().decode())
    except OSError as error:
        raise WordkinError(f"No healthy server at {url}: {getattr(error, 'reason', error)}.") from error


def run_server(settings: ServerSettings, hints: str = "") -> None:
    from wordkin_app.server.catalog import load_catalog
    from wordkin_app.server.launch import check_address, launch

    check_address(settings)
    lines = [
        f"Serving {name}@{model.id}: {len(model):,} words x {model.dim}"
        for name, model in load_catalog(settings.models).items()
    ]
    with open_store(settings.store_place) as store:
        lines.append(
            f"Collections are kept in {Path(settings.store_place).absolute()}: {len(store.collections())} so far."
        )
    say("\n".join(lines))
    say(f"{hints}The API is described at {settings.url}/docs. Stop with Ctrl-C.")
    launch(settings)
