"""The server's options. Each is a flag of `wordkin serve` and a `WORDKIN_*` environment variable."""

import ipaddress
import json
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from wordkin.collections.store import place_beside

_PREFIX = "WORDKIN_"
_DEFAULT_PORT = 8000


class ServerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    models: Annotated[list[Path], NoDecode] = Field(
        default=[], description="Model folders. Each is served under its folder's name; the first is the default."
    )
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=_DEFAULT_PORT, ge=1, le=65_535, description="The port to listen on.")
    workers: int = Field(default=1, ge=1, description="Processes. They share one copy of each model.")
    store: str | None = Field(
        default=None, description="The file that keeps collections. By default MODEL.collections.db, beside the model."
    )
    api_key: SecretStr | None = Field(default=None, description="The bearer token that requests must carry.")
    no_auth: bool = Field(default=False, description="Listen beyond this machine with no WORDKIN_API_KEY.")
    allowed_hosts: Annotated[list[str], NoDecode] = Field(
        default=[], description="With no key, a Host name to answer besides localhost. * allows any."
    )

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, port: Any) -> Any:
        # Kubernetes sets WORDKIN_PORT=tcp://10.0.0.1:80 in every pod beside a Service named wordkin.
        return _DEFAULT_PORT if isinstance(port, str) and "://" in port else port

    @field_validator("models", "allowed_hosts", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return json.loads(value) if value.startswith(('["', "[]")) else [item.strip() for item in value.split(",")]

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

    def as_environment(self) -> dict[str, str]:
        """The variables from which a worker process reads these same settings."""
        values = self.model_dump(mode="json") | {"api_key": self.key or "", "store": self.store or ""}
        return {
            _PREFIX + name.upper(): value if isinstance(value, str) else json.dumps(value)
            for name, value in values.items()
        }
