"""Routes that take a CSV file, for a client that cannot run `wordkin add`."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wordkin import InputError, UnknownCollectionError
from wordkin.collections.ingest import uploads
from wordkin.collections.ingest.sync import AddOptions
from wordkin.encoders.files import ENCODER
from wordkin.records.options import Decimal, ReadingOptions
from wordkin_app.server.errors import STORE_FULL, RefusalError
from wordkin_app.server.queues import queued
from wordkin_app.server.routes.model_choice import collection_for, model_for, store_of
from wordkin_app.server.routes.parameters import Batch, Body, ScratchName, Word, example

router = APIRouter(prefix="/v1", tags=["Collections"], responses=STORE_FULL)

_EXAMPLE = "review,stars\nThe jug came in pieces.,1\nIt pours well and looks fine.,5\n"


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
def preview_csv(request: Request, body: CsvFile) -> uploads.Preview:
    """Gives its columns and first rows, and stores nothing. It needs a key that may write."""
    return uploads.preview(body.csv, body.header)


@router.post("/collections/{name}/csv", summary="Add the rows of a CSV file")
@queued("write")
def add_csv(request: Request, name: ScratchName, body: CsvRequest) -> CsvAdded:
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
    sync, rows, remarks = uploads.read_csv(body.csv, body.source, collection, options)
    most = request.app.state.limits.max_text_characters
    if any(len(row.text) > most for row in rows):
        message = f"A row's text has over {most:,} characters (--max-text-characters). Cut it into several rows."
        raise RefusalError(413, "too_large", message, "csv")
    if collection is None:
        collection = store_of(request).create(name, model_for(request, body.model, ENCODER), wait=False)
    collection.upsert(rows)
    added = sync.prune(collection)
    remarks += (f"{count:,} documents from {other} were replaced." for other, count in added.replaced.items())
    return CsvAdded.model_validate(vars(added) | {"documents": added.documents, "remarks": remarks})
