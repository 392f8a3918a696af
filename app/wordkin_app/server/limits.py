"""Limits on how much one request may ask for."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

THEMES = 100
OFFSET = 100_000
PAST_LIMIT = "past_limit"

_Positive = Annotated[int, Field(ge=1)]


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
