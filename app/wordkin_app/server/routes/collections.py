"""Routes that manage collections and their documents, which may also come as a CSV file."""

import contextlib
from typing import Annotated, Any, Literal

import orjson
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field, StrictInt, StrictStr, TypeAdapter, ValidationError, WithJsonSchema

from wordkin import Document, InputError, UnknownCollectionError, UnknownDocumentError
from wordkin.collections.collection import DEFAULT_PAGE
from wordkin.collections.document import ID_CHARACTERS, METADATA_BYTES
from wordkin.collections.fields import LISTED_VALUES, MOST_KEYS, SAMPLE
from wordkin.collections.ingest.sync import AddOptions, Preview, preview, read_csv
from wordkin.collections.results import AddedFile, CollectionInfo, MetadataField, Page
from wordkin.encoders.files import ENCODER
from wordkin.errors import TooLargeError
from wordkin.records.documents.strings import TextFormat
from wordkin.records.options import Decimal, ReadingOptions
from wordkin_app.server.queues import MANY_RESULTS, queued
from wordkin_app.server.responses import STORE_FULL, refusing_large_answers
from wordkin_app.server.routes.parameters import (
    Batch,
    Body,
    CollectionName,
    Filter,
    K,
    ModelName,
    Text,
    Word,
    collection_for,
    example,
    in_path,
    model_for,
    served,
    store_of,
)

router = APIRouter(prefix="/v1", tags=["Collections"], responses=STORE_FULL)

_ID_IN_PATH = "The document's id, percent-encoded."
# One enum gives one clear error, but generators of clients take none that mixes booleans and strings.
_Split = Annotated[Literal[False, True, TextFormat], WithJsonSchema(TypeAdapter(bool | TextFormat).json_schema())]

# The examples that write go to a collection of their own, so that trying them harms nobody's documents.
_ScratchName = Annotated[str, in_path("try-it-out", "The collection's name: up to 100 letters, digits, `_`, `.`, `-`.")]

_EXAMPLE = "review,stars\nThe jug came in pieces.,1\nIt pours well and looks fine.,5\n"


class CollectionList(BaseModel):
    collections: list[CollectionInfo]


class Fields(BaseModel):
    fields: list[MetadataField] = Field(
        description=f"Up to {MOST_KEYS} keys with up to {LISTED_VALUES} values each, from up to {SAMPLE:,} documents."
    )


class Files(BaseModel):
    files: list[AddedFile]


class CollectionRequest(Body):
    model_config = example()


class NewDocument(BaseModel):
    model_config = ConfigDict(extra="forbid")

    id: StrictStr | StrictInt | None = Field(
        default=None, description=f"Up to {ID_CHARACTERS:,} characters. By default, a hash of the text and metadata."
    )
    text: Text
    metadata: dict[str, Any] | None = Field(default=None, description=f"Any JSON object, to {METADATA_BYTES:,} bytes.")


class UpsertRequest(Body):
    model_config = example(
        documents=[{"id": "draft", "text": "We shall make medicine affordable.", "metadata": {"year": 2100}}]
    )

    documents: Batch[NewDocument]
    split: _Split = Field(
        default=False,
        description="Cut each text into passages, which take the place of that id's earlier ones. Their metadata gains "
        "`source`, `passage_of`, `passage` and any `heading`. `true` judges each text's format from its look.",
    )
    replace: Filter = Field(default=None, description="In the same step, remove all others that pass this filter.")


class Upserted(BaseModel):
    ids: list[str] = Field(description="The ids, in the order sent; with `split`, those of the passages.")


class DeleteRequest(Body):
    model_config = example(filter={"year": {"$gte": 2100}})

    ids: Batch[StrictStr | StrictInt] | None = None
    filter: Filter = None


class Deleted(BaseModel):
    deleted: int = Field(description="How many documents were removed.")


@router.get("/collections", summary="The collections")
@queued("store")
def collections(request: Request) -> CollectionList:
    """Collections come in order of name."""
    return CollectionList(collections=store_of(request).collections(served(request)))


@router.put("/collections/{name}", summary="Create a collection, or change its model")
@queued("write")
def create_collection(
    request: Request, name: _ScratchName, body: CollectionRequest | None = None, model: ModelName = ""
) -> CollectionInfo:
    """Safe to repeat: an existing collection keeps its documents, and its model too unless another is named. With
    another model it is re-embedded."""
    if not (wanted := (body and body.model) or model):
        with contextlib.suppress(UnknownCollectionError):
            return collection_for(request, name).info()
    return store_of(request).create(name, model_for(request, wanted, ENCODER), wait=False).info()


@router.get("/collections/{name}", summary="One collection")
@queued("store")
def collection(request: Request, name: CollectionName, model: ModelName = "") -> CollectionInfo:
    """`status` is `embedding` while a new model version re-embeds it, with `embedded` as the progress, and
    `no_model` if its model is not served. In either case searches answer by keyword."""
    return collection_for(request, name, model).info()


@router.delete("/collections/{name}", summary="Delete a collection and all its documents")
@queued("write")
def delete_collection(request: Request, name: Annotated[str, Path(description="The collection's name.")]) -> Deleted:
    """This cannot be undone, so no name is filled in for you."""
    return Deleted(deleted=store_of(request).drop(name))


@router.get("/collections/{name}/fields", summary="The metadata that a filter can test")
@queued("slow")
def fields(
    request: Request,
    name: CollectionName,
    contains: Annotated[Word, Query(description="Only the values that contain this, in any letter case.")] = "",
) -> Fields:
    """Each key comes with its commonest values, and for numbers and dates their range. A large collection is sampled,
    so a rare key or value may be missing."""
    return Fields(fields=collection_for(request, name).fields(contains=contains))


@router.get("/collections/{name}/files", summary="The files that documents were added from")
@queued("slow")
def files(request: Request, name: CollectionName) -> Files:
    """Files come in order of name, each with how many documents it gave."""
    return Files(files=collection_for(request, name).files())


@router.post("/collections/{name}/documents", summary="Add or replace documents")
@queued("write")
def upsert_documents(request: Request, name: _ScratchName, body: UpsertRequest) -> Upserted:
    """All of the batch is stored, or none. Once this has answered, it is on disk and the next search sees it."""
    chosen = collection_for(request, name, body.model)
    return Upserted(ids=chosen.upsert(map(vars, body.documents), replace=body.replace, split=body.split))


@router.get("/collections/{name}/documents", summary="Page through documents, or fetch some by id")
@queued("store", slow_if=lambda limit, **_: limit > MANY_RESULTS)
def documents(
    request: Request,
    name: CollectionName,
    after: Annotated[str, Query(description="The `next` of the page before.")] = "",
    limit: K = DEFAULT_PAGE,
    id: Annotated[Batch[str], Query(description="Only these, in this order. Unknown ids are left out.")] = [],  # noqa: B006
    filter: Annotated[str | None, Query(description='Page only through these, in JSON: `{"source": "a.md"}`.')] = None,
) -> Page:
    """Documents come in order of id, so none appears twice despite writes. A page of long documents ends
    before `limit`, so go on until `next` is null."""
    chosen = collection_for(request, name)
    if not id:
        return chosen.page(after, limit, filter=None if filter is None else _parsed(filter))
    if filter is not None:
        raise InputError("Give either ids or a filter.", "filter")
    with refusing_large_answers(request):
        return Page(chosen.get_many(id), None)


@router.get("/collections/{name}/documents/{id:path}", summary="One document")
@queued("store")
def document(
    request: Request, name: CollectionName, id: Annotated[str, in_path("1961-Kennedy-1-3", _ID_IN_PATH)]
) -> Document:
    """Clients rewrite an id such as `..` in a path; fetch it with `?id=` on the route above."""
    return collection_for(request, name).get(id)


@router.delete("/collections/{name}/documents/{id:path}", summary="Delete one document")
@queued("write")
def delete_document(request: Request, name: _ScratchName, id: Annotated[str, in_path("draft", _ID_IN_PATH)]) -> Deleted:
    """An unknown id is a 404."""
    if not collection_for(request, name).delete([id]):
        raise UnknownDocumentError(id)
    return Deleted(deleted=1)


@router.post("/collections/{name}/delete", summary="Delete documents by id or by filter")
@queued("write")
def delete_documents(request: Request, name: _ScratchName, body: DeleteRequest) -> Deleted:
    """Give either `ids` or `filter`. Unknown ids are ignored."""
    return Deleted(deleted=collection_for(request, name, body.model).delete(body.ids, filter=body.filter))


def _parsed(filter: str) -> Any:
    try:
        return orjson.loads(filter)
    except orjson.JSONDecodeError as error:
        raise InputError(f'The filter is not JSON ({error.msg}). Write it as {{"year": 1961}}.', "filter") from None


class CsvFile(BaseModel):
    model_config = example(csv=_EXAMPLE) | ConfigDict(extra="forbid")

    csv: str = Field(description="The file's text. Its separator, and any title above its header, are recognised.")
    header: bool | None = Field(default=None, description="Whether a row names the columns. By default, by its look.")


class CsvRequest(Body, CsvFile):
    model_config = example(csv=_EXAMPLE, text_column=["review"], metadata=["stars"])

    text_column: Batch[Word] = Field(default=[], description="By name or number. By default, the obvious one.")
    metadata: Batch[Word] = Field(default=[], description="The columns to store with the text.")
    id_column: Word | None = Field(
        default=None, description="The column of ids. By default, they are made from each row."
    )
    source: Word = Field(default="", description="The file's name. Without one, it is known again by its rows.")
    prune: bool = Field(default=False, description="Remove the rows that the file gave before and no longer holds.")
    keep: bool = Field(default=False, description="Keep those rows. If there are any, one of the two is needed.")
    decimal: Decimal | None = Field(default=None, description=ReadingOptions.model_fields["decimal"].description)
    time_format: Word | None = Field(default=None, description=ReadingOptions.model_fields["time_format"].description)


class CsvAdded(BaseModel):
    documents: int = Field(description="How many of the file's rows the collection now holds.")
    new: int
    changed: int
    unchanged: int
    removed: int
    remarks: list[str] = Field(description="Whatever was left out, or not stored as it stands.")


@router.post("/csv/preview", summary="How a CSV file would be read")
@queued("write")
def preview_csv(request: Request, body: CsvFile) -> Preview:
    """Gives its columns and first rows, and stores nothing. It needs a key that may write."""
    return preview(body.csv, body.header)


@router.post("/collections/{name}/csv", summary="Add the rows of a CSV file")
@queued("write")
def add_csv(request: Request, name: _ScratchName, body: CsvRequest) -> CsvAdded:
    """All rows are stored, or none, and the collection is created if need be. They get the ids that `wordkin add` gives
    them, so adding a file again stores no row twice."""
    try:
        collection = collection_for(request, name, body.model)
    except UnknownCollectionError:
        collection = None
    try:
        reading = ReadingOptions(**body.model_dump(include={"header", "text_column", "decimal", "time_format"}))
    except ValidationError as error:
        raise InputError(f"time_format {error.errors()[0]['ctx']['error']}.", "time_format") from None
    options = AddOptions(reading, body.id_column, body.metadata, prune=body.prune, keep=body.keep)
    sync, rows, remarks = read_csv(body.csv, body.source, collection, options)
    most = request.app.state.limits.max_text_characters
    if any(len(row.text) > most for row in rows):
        message = f"A row's text has over {most:,} characters (--max-text-characters). Cut it into several rows."
        raise TooLargeError(message, "csv")
    if collection is None:
        collection = store_of(request).create(name, model_for(request, body.model, ENCODER), wait=False)
    collection.upsert(rows)
    added = sync.prune(collection)
    remarks += (f"{count:,} documents from {other} were replaced." for other, count in added.replaced.items())
    return CsvAdded.model_validate(vars(added) | {"documents": added.documents, "remarks": remarks})
