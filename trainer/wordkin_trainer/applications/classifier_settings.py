"""The options for training a classifier."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator


class ClassifierSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    label_column: str | None = Field(
        default=None, description="The column of labels. By default `label`, `labels`, or the only other."
    )
    label_separator: str | None = Field(default=None, description="What stands between the labels in a cell, such as ;")
    multi_label: bool | None = Field(
        default=None, description="Whether a text may have several labels, or none. By default, judged from the file."
    )
    optimize: Literal["f1", "accuracy"] = Field(
        default="f1", description="Choose labels for macro F1, which finds more of a rare one, or for accuracy."
    )

    @property
    def is_multi_label(self) -> bool | None:
        return True if self.label_separator else self.multi_label

    @field_validator("label_separator")
    @classmethod
    def _unescaped(cls, separator: str | None) -> str | None:
        return separator and separator.replace(r"\n", "\n").replace(r"\t", "\t")

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.label_separator and self.multi_label is False:
            raise ValueError("--label-separator gives a text several labels, so leave out --no-multi-label")
        return self
