"""`wordkin serve`."""

import urllib.request
from pathlib import Path
from typing import Annotated

import typer

from wordkin import WordkinError, open_store
from wordkin.errors import StoreFullError, StoreUnreachableError
from wordkin_app.cli.options import configured, option
from wordkin_app.cli.output import contents, remark, say
from wordkin_app.server.settings import ServerSettings

_HEALTH_SECONDS = 3
_LIMITS = "Limits"


def serve(
    models: Annotated[
        list[Path] | None, typer.Argument(metavar="MODEL...", help=ServerSettings.model_fields["models"].description)
    ] = None,
    host: Annotated[str | None, option(ServerSettings, "host")] = None,
    port: Annotated[int | None, option(ServerSettings, "port")] = None,
    workers: Annotated[int | None, option(ServerSettings, "workers")] = None,
    keep_alive_seconds: Annotated[int | None, option(ServerSettings, "keep_alive_seconds")] = None,
    store: Annotated[str | None, option(ServerSettings, "store")] = None,
    no_auth: Annotated[bool | None, option(ServerSettings, "no_auth")] = None,
    allowed_hosts: Annotated[list[str] | None, option(ServerSettings, "allowed_hosts")] = None,
    cors_origins: Annotated[list[str] | None, option(ServerSettings, "cors_origins")] = None,
    map_words: Annotated[int | None, option(ServerSettings, "map_words")] = None,
    reload: Annotated[bool | None, option(ServerSettings, "reload", flag="--reload/--no-reload")] = None,
    access_log: Annotated[
        bool | None, option(ServerSettings, "access_log", flag="--access-log/--no-access-log")
    ] = None,
    max_body_bytes: Annotated[int | None, option(ServerSettings, "max_body_bytes", _LIMITS)] = None,
    max_batch: Annotated[int | None, option(ServerSettings, "max_batch", _LIMITS)] = None,
    max_text_characters: Annotated[int | None, option(ServerSettings, "max_text_characters", _LIMITS)] = None,
    max_word_characters: Annotated[int | None, option(ServerSettings, "max_word_characters", _LIMITS)] = None,
    max_k: Annotated[int | None, option(ServerSettings, "max_k", _LIMITS)] = None,
    max_contextual_numbers: Annotated[int | None, option(ServerSettings, "max_contextual_numbers", _LIMITS)] = None,
    max_answer_characters: Annotated[int | None, option(ServerSettings, "max_answer_characters", _LIMITS)] = None,
    max_json_depth: Annotated[int | None, option(ServerSettings, "max_json_depth", _LIMITS)] = None,
    max_waiting: Annotated[int | None, option(ServerSettings, "max_waiting", _LIMITS)] = None,
    max_wait_seconds: Annotated[float | None, option(ServerSettings, "max_wait_seconds", _LIMITS)] = None,
) -> None:
    """Answer queries over HTTP. Set WORDKIN_API_KEY, or WORDKIN_READ_ONLY_KEYS, to require a key.

    Every option is also a variable: --max-k is WORDKIN_MAX_K.
    """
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
    from wordkin_app.server.launch import check_address, launch
    from wordkin_app.server.reloading import load_catalog

    check_address(settings)
    lines = [
        f"Serving {name}@{model.id}: {contents(model.manifest)}"
        for name, model in load_catalog(settings.models).items()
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
