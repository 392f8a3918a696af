"""The options for reading files."""

import codecs
import io
from collections.abc import Callable, Sequence
from typing import ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from wordkin.records.dates import NAMED_FORMATS
from wordkin.records.table import TEXT, folded

Decimal = Literal["point", "comma"]


class ReadingOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    are_names: ClassVar[Callable[[Sequence[str]], bool] | None] = None
    """For tables whose records are as short as a header, so that only its words can tell it."""

    encoding: str = Field(default="utf-8", description="The text encoding of the input.")
    paragraphs: bool = Field(
        default=False, description="Join hard-wrapped lines, so that only an empty line ends a passage."
    )
    text_column: list[str] = Field(
        default=[], description="A table's column of text, by name or number. Repeatable; by default the obvious one."
    )
    header: bool | None = Field(
        default=None, description="Whether a table has a row of column names. By default, judged from its look."
    )
    header_rows: int | None = Field(
        default=None, ge=1, description="How many rows a table's header takes. By default, judged from their look."
    )
    quotes: bool | None = Field(
        default=None, description="Whether quotation marks enclose cells in CSV and TSV. By default, judged row by row."
    )
    sheet: str | None = Field(default=None, description="The sheet of a workbook, or the array of a JSON object.")
    user_column: str | None = Field(default=None, description="In a table of events, the column of users.")
    item_column: str | None = Field(default=None, description="In a table of events, the column of items.")
    time_column: str | None = Field(
        default=None, description="In a table of events, the column of times. By default, row order."
    )
    time_format: str | None = Field(
        default=None,
        description=f"How times are written: {', '.join(NAMED_FORMATS)}, or a pattern such as '%d.%m. %H:%M'. "
        "With text, metadata stays as written. By default, judged from the whole column.",
    )
    decimal: Decimal | None = Field(
        default=None, description="The mark before the decimals in metadata. By default, judged from the whole file."
    )

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.header is False and self.header_rows:
            raise ValueError("Give either --no-header or --header-rows")
        if self.time_format and self.event_columns and not self.time_column:
            raise ValueError("--time-format needs a --time-column")
        if self.event_columns and not (self.user_column and self.item_column):
            raise ValueError("A table of events needs both --user-column and --item-column")
        return self

    @property
    def event_columns(self) -> list[str]:
        return list(filter(None, (self.user_column, self.item_column, self.time_column)))

    @property
    def named_columns(self) -> list[str]:
        return self.event_columns or self.text_column

    @property
    def wanted_names(self) -> set[str]:
        """The column names by which a header is recognised."""
        return {folded(name) for name in self.named_columns if not name.isdecimal()} or {TEXT}

    @field_validator("time_format")
    @classmethod
    def _named_or_a_pattern(cls, form: str | None) -> str | None:
        if form and form not in (*NAMED_FORMATS, TEXT) and "%" not in form:
            raise ValueError(f"must be {', '.join(NAMED_FORMATS)}, text, or a pattern such as '%d/%m/%Y %H:%M'")
        return form

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("must be a text encoding such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(encoding).name
