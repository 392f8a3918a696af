"""The OpenAPI page: what FastAPI generates, corrected where this service differs from its defaults."""

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from wordkin_app.server.limits import Limits, in_force
from wordkin_app.server.middleware.access import DOCS_ASSETS, OPEN_PATHS
from wordkin_app.server.responses import MODEL_ID_HEADER


def description(limits: Limits) -> str:
    return f"""\
Word vectors trained on your own text: look them up, find neighbours, solve analogies, store and search documents.
The examples work on the model and the collection that `wordkin demo` serves, unless a route says otherwise.

- Ranked lists come best first.
- Each answer names its model version in the `{MODEL_ID_HEADER}` header. If you store vectors, send
  `model=name@id`, and you will be told when the model has been retrained.
- On this server a request may hold {limits.max_batch:,} words or texts, {limits.max_text_characters:,} characters in a
  text and {limits.max_word_characters:,} in a word, and may ask for {limits.max_k:,} results. Its body may have
  {limits.max_body_bytes:,} bytes and {limits.json_values:,} JSON values, nested {limits.max_json_depth} deep.
- Search hits, themes and documents by id may hold {limits.max_answer_characters:,} characters of stored documents.
- A 503 with `Retry-After` means that the request may be sent again.
"""


async def page(request: Request) -> Response:
    """Swagger UI with relative links only, so that it works under any path prefix that a proxy strips."""
    return get_swagger_ui_html(
        openapi_url="./openapi.json",
        title="wordkin - Swagger UI",
        swagger_js_url=f".{DOCS_ASSETS}/swagger-ui-bundle.js",
        swagger_css_url=f".{DOCS_ASSETS}/swagger-ui.css",
        swagger_favicon_url=f".{DOCS_ASSETS}/favicon.png",
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0, "validatorUrl": None},
    )


def generate(app: FastAPI, limits: Limits) -> None:
    """Bad input is a 400 and never FastAPI's 422; the key and the model's id pass outside the routes."""
    token = in_force.set(limits)
    schema = app.openapi()
    in_force.reset(token)
    components = schema["components"]
    key = {"type": "http", "scheme": "bearer", "description": "A read-write or read-only key, if the server has any."}
    components["securitySchemes"] = {"key": key}
    for name in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(name, None)
    model_id = {"description": "The `model_id` of the model that answered.", "schema": {"type": "string"}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            if path not in OPEN_PATHS:
                operation["security"] = [{"key": []}, {}]
            if path.startswith("/v1/"):
                operation["responses"]["200"]["headers"] = {MODEL_ID_HEADER: model_id}
