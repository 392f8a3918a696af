"""The server's options. Each is a `WORDKIN_*` environment variable and, but for the keys, a flag of `wordkin serve`."""

import ipaddress
import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordkin import InputError
from wordkin.client.connection import require_sendable
from wordkin.collections.location import place_beside
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS
from wordkin_app.server.limits import Limits

_DEFAULT_PORT = 8000


class ServerSettings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="WORDKIN_", env_ignore_empty=True, frozen=True)

    models: Annotated[list[Path], NoDecode] = Field(
        default=[],
        description="Model folders, each served under its name. A route's default is the first that fits it.",
    )
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=_DEFAULT_PORT, ge=1, le=65_535, description="The port to listen on.")
    workers: int = Field(default=1, ge=1, description="Worker processes. They share each model's vectors.")
    keep_alive_seconds: int = Field(
        default=75, ge=1, description="How long an idle connection stays open. Keep it above a load balancer's own."
    )
    store: str | None = Field(
        default=None,
        repr=False,
        description="Where collections are kept: a file, or a PostgreSQL address. By default MODEL.collections.db.",
    )
    api_key: SecretStr | None = Field(default=None, description="A read-write key.")
    read_write_keys: Annotated[list[SecretStr], NoDecode] = Field(default=[], description="More read-write keys.")
    read_only_keys: Annotated[list[SecretStr], NoDecode] = Field(default=[], description="Keys that change nothing.")
    no_auth: bool = Field(default=False, description="Listen beyond this machine with no WORDKIN_API_KEY.")
    allowed_hosts: Annotated[list[str], NoDecode] = Field(
        default=[], description="With no key, a Host name to answer besides localhost. * allows any."
    )
    cors_origins: Annotated[list[str], NoDecode] = Field(
        default=[], description="A site whose pages may call the server, such as https://app.example. * allows any."
    )
    map_words: int = Field(default=DEFAULT_WORDS, ge=1, le=MOST_WORDS, description="Words on the explorer's map.")
    reload: bool = Field(default=True, description="Swap in a model when its folder is retrained.")
    access_log: bool = Field(default=True, description="Log a line for each request.")

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: Any) -> Any:
        # Kubernetes sets WORDKIN_PORT=tcp://10.0.0.1:80 in every pod beside a Service named wordkin.
        return _DEFAULT_PORT if isinstance(port, str) and "://" in port else port

    @field_validator("models", "allowed_hosts", "cors_origins", "read_write_keys", "read_only_keys", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return json.loads(value) if value.startswith(('["', "[]")) else [item.strip() for item in value.split(",")]

    @field_validator("cors_origins")
    @classmethod
    def _origins(cls, given: list[str]) -> list[str]:
        origins = [origin.lower().rstrip("/") for origin in given]
        if not all(re.fullmatch(r"\*|[a-z][\w+.-]*://[^/\s*]+", origin) for origin in origins):
            raise ValueError("must be a scheme and a host, such as https://app.example")
        return origins

    @property
    def may_write(self) -> dict[str, bool]:
        """Whether each key may write. One that is listed as both kinds is read-only."""
        keys = dict.fromkeys([self.key or "", *_revealed(self.read_write_keys)], True)
        keys |= dict.fromkeys(_revealed(self.read_only_keys), False)
        return {key: may_write for key, may_write in keys.items() if key}

    @property
    def key(self) -> str | None:
        return (self.api_key and self.api_key.get_secret_value().strip()) or None

    @property
    def store_place(self) -> str:
        return self.store or str(place_beside(self.models))

    @property
    def loopback_only(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def url(self) -> str:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def require_protection(settings: ServerSettings) -> None:
    """Refuse an unusable key, or an open address without one. A validator's error would quote the key."""
    require_sendable(settings.key or "", "WORDKIN_API_KEY")
    for name in ("read_write_keys", "read_only_keys"):
        for number, key in enumerate(_revealed(getattr(settings, name)), start=1):
            require_sendable(key, f"Key {number} of WORDKIN_{name.upper()}")
    if not (settings.loopback_only or settings.may_write or settings.no_auth):
        raise InputError(
            f"Listening on {settings.host!r} lets other machines read your vectors and documents. "
            "Set WORDKIN_API_KEY to a secret, or pass --no-auth if the network is trusted."
        )


def _revealed(keys: list[SecretStr]) -> list[str]:
    return [key.get_secret_value().strip() for key in keys]
