"""The server's options and limits. Each is a `WORDKIN_*` variable and, but for the keys, a flag of `wordkin serve`."""

import ipaddress
import json
import re
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, GetCoreSchemaHandler, GetJsonSchemaHandler, SecretStr, field_validator
from pydantic_core import CoreSchema, PydanticCustomError, core_schema
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordkin import InputError
from wordkin.client.connection import require_sendable
from wordkin.collections.location import place_beside
from wordkin.layout.word_map import DEFAULT_WORDS, MOST_WORDS

PAST_LIMIT = "past_limit"

_Positive = Annotated[int, Field(ge=1)]

_DEFAULT_PORT = 8000


class Limits(BaseModel):
    max_body_bytes: _Positive = Field(default=16 * 2**20, description="Bytes in a request's body.")
    max_batch: _Positive = Field(default=4_096, description="Words, texts or documents in a request.")
    max_text_characters: _Positive = Field(default=1_000_000, description="Characters in a text.")
    max_word_characters: _Positive = Field(default=1_000, description="Characters in a word.")
    max_k: _Positive = Field(default=1_000, description="Results in a list.")
    max_contextual_numbers: _Positive = Field(default=2**24, description="Numbers in an answer of /v1/contextual.")
    max_translated_characters: _Positive = Field(default=200_000, description="Characters in a request to translate.")
    max_answer_characters: _Positive = Field(
        default=2**25, description="Characters of stored documents in hits, groups or documents by id."
    )
    max_json_depth: int = Field(default=32, ge=4, le=200, description="Nesting of a body's lists and objects.")
    max_waiting: int = Field(default=128, ge=0, description="Requests that may wait for a thread, in each queue.")
    max_wait_seconds: float = Field(default=10, gt=0, description="How long a request may wait for a thread.")

    @property
    def json_values(self) -> int:
        """A parsed value takes some 60 bytes, however few it was written in."""
        return max(self.max_body_bytes // 16, 10_000)


in_force: ContextVar[Limits] = ContextVar("limits")
"""Routes are declared once for every app, so their types read the limits of the app that is asking."""


@dataclass(frozen=True)
class Limited:
    """Marks a type as bounded by one of the limits, both in validation and in the OpenAPI schema."""

    by: Literal["max_batch", "max_text_characters", "max_word_characters", "max_k"]

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        if self.by == "max_batch":
            return core_schema.no_info_before_validator_function(self._check, handler(source))
        # Any constraint makes pydantic refuse half a surrogate pair, which could not be written back.
        checked = handler(source) if self.by == "max_k" else core_schema.str_schema(min_length=0)
        return core_schema.no_info_after_validator_function(self._check, checked)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        keyword = {"max_batch": "maxItems", "max_k": "maximum"}.get(self.by, "maxLength")
        return handler(schema) | {keyword: getattr(in_force.get(), self.by)}

    def _check(self, value: Any) -> Any:
        limit = getattr(in_force.get(), self.by)
        if self.by == "max_k":
            if value > limit:
                raise ValueError(f"It is at most {limit:,} on this server (--max-k)")
        elif isinstance(value, list if self.by == "max_batch" else str) and len(value) > limit:
            unit, flag = "items" if self.by == "max_batch" else "characters", self.by.replace("_", "-")
            fault = f"It has {len(value):,} {unit}, and this server takes {limit:,} (--{flag})"
            raise PydanticCustomError(PAST_LIMIT, "{fault}", {"fault": fault})
        return value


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
