"""The OpenAPI page: what FastAPI generates, corrected where this service differs from its defaults."""

from typing import Any

from wordkin_app.server import limits
from wordkin_app.server.access import OPEN_PATHS
from wordkin_app.server.answers import MODEL_ID_HEADER

DESCRIPTION = f"""\
Word vectors trained on your own text: look them up, find neighbours, solve analogies, store and search documents.
The examples work on the model and the collection that `wordkin demo` serves.

- Ranked lists come best first.
- Each answer names the training behind it in the `{MODEL_ID_HEADER}` header. If you store vectors, send
  `model=name@id`, and you will be told when the model has been retrained.
- A request may hold {limits.BATCH:,} words or texts, {limits.TEXT_CHARACTERS:,} characters in a text and
  {limits.BODY_BYTES // 2**20} MiB in all.
"""


def amend(schema: dict[str, Any]) -> None:
    """Bad input is a 400 and never FastAPI's 422; the key and the model's id pass outside the routes."""
    components = schema["components"]
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "WORDKIN_API_KEY, if the server has one."}
    }
    for name in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(name, None)
    model_id = {"description": "The `model_id` of the model that answered.", "schema": {"type": "string"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            if path not in OPEN_PATHS:
                operation["security"] = [{"key": []}, {}]
                operation["responses"]["200"]["headers"] = {MODEL_ID_HEADER: model_id}
