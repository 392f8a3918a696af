"""The choices that a user has about how files are read."""

import codecs
import io

from pydantic import BaseModel, ConfigDict, Field, field_validator

from wordkin.records.table import TEXT, plain


class ReadingOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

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
    sheet: str | None = Field(default=None, description="The sheet of a workbook.")

    @property
    def wanted_names(self) -> set[str]:
        """The names by which a header is known."""
        return {plain(name) for name in self.text_column if not name.isdecimal()} or {TEXT}

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError("must be a text encoding such as utf-8, cp1252 or utf-16") from None
        return codecs.lookup(encoding).name
