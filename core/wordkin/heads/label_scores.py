"""How a classifier did on held-out examples, label by label. Its manifest keeps this, and no answer depends on it."""

from typing import Self

from pydantic import BaseModel, Field

from wordkin.folder.draft import Draft
from wordkin.folder.manifest import Description

_SECTION = "label_scores"


class LabelScore(BaseModel):
    precision: float
    recall: float
    f1: float
    support: int = Field(description="How many of the held-out texts have the label.")


class Confusion(BaseModel):
    """So many texts did not get their `label`, and wrongly got the one that it was `taken_for`."""

    label: str
    taken_for: str
    texts: int


class LabelScores(BaseModel):
    labels: dict[str, LabelScore]
    confusions: list[Confusion] = Field(description="The commonest, in order.")

    @classmethod
    def of(cls, model: Description) -> Self | None:
        return model.section(_SECTION, cls)

    def add_to(self, draft: Draft) -> None:
        draft.sections[_SECTION] = self.model_dump()
