"""What is being served."""

from typing import Annotated, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, JsonValue

from wordkin import Model
from wordkin.elmo.files import ElmoInfo
from wordkin.folder.manifest import CorpusInfo, IndexInfo, SubwordInfo
from wordkin.heads.linear import Labelling
from wordkin.text.tokenizer import Tokenizer
from wordkin_app.server.responses import answer
from wordkin_app.server.routes.model_choice import ModelName, choose, served
from wordkin_app.server.routes.parameters import in_path

router = APIRouter(prefix="/v1", tags=["Service"])


class ModelCard(BaseModel):
    id: str = Field(description="The name to pass as `model`.")
    object: Literal["model"]
    created: int = Field(description="Seconds since 1970.")
    owned_by: str
    model_id: str = Field(description="Changes whenever the vectors do.")
    kind: str
    words: int
    dim: int
    tokenizer: Tokenizer
    corpus: CorpusInfo
    subwords: SubwordInfo | None
    elmo: ElmoInfo | None
    training: dict[str, JsonValue]
    losses: list[float]
    index: IndexInfo
    labelling: Labelling | None
    space: str | None = Field(description="The `model_id` of the model that this one was aligned with or built on.")
    held_out: dict[str, float]


class ModelList(BaseModel):
    object: Literal["list"]
    data: list[ModelCard]


@router.get("/models", summary="The models being served", response_model=ModelList)
async def models(request: Request, model: ModelName = "") -> Response:
    """In the shape of OpenAI's list, with more about each. The first is the default."""
    name, chosen = choose(request, model)
    listed = {name: chosen} if model else served(request)
    return answer(request, {"object": "list", "data": [_card(*pair) for pair in listed.items()]})


@router.get("/models/{name}", summary="One model", response_model=ModelCard)
async def model_card(request: Request, name: Annotated[str, in_path("demo", "The model's name.")]) -> Response:
    """Its size, its tokenizer, and how it was made."""
    return answer(request, _card(*choose(request, name)))


def _card(name: str, model: Model) -> dict[str, JsonValue]:
    fields = dict.fromkeys(ModelCard.model_fields)
    facts = fields | model.manifest.model_dump(mode="json", include=set(fields))
    created = int(model.manifest.created.timestamp())
    return facts | {"id": name, "object": "model", "owned_by": "wordkin", "created": created}
