"""The OpenAPI page: what FastAPI generates, corrected where this service differs from its defaults."""

import functools
from collections.abc import Callable, Collection
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.openapi.docs import get_swagger_ui_html

from wordkin import Model
from wordkin.elmo import ELMO
from wordkin.encoders.files import ENCODER
from wordkin.folder.reading import Capability
from wordkin.kinds import CAPABILITIES
from wordkin.translator.translator import TRANSLATOR
from wordkin.words.files import WORDS
from wordkin.words.prediction import PREDICTOR
from wordkin_app.server.catalog import languages_among
from wordkin_app.server.middleware import DOCS_ASSETS, OPEN_PATHS
from wordkin_app.server.responses import MODEL_ID_HEADER
from wordkin_app.server.settings import Limits, in_force

_UNANSWERED = "⛔ No served model can answer"

# By a route's name, or else by its tag.
_NEEDS: dict[str, Capability[Any]] = CAPABILITIES | {
    "Words": WORDS,
    "Neighbours": WORDS,
    "Maps": WORDS,
    "Documents": ENCODER,
    "themes": ENCODER,
    "theme_documents": ENCODER,
    "In context": ELMO,
    "recommend": PREDICTOR,
    "fill": PREDICTOR,
    "translate_texts": TRANSLATOR,
}


def description(limits: Limits) -> str:
    return f"""\
Word vectors trained on your own text: look them up, find neighbours, solve analogies, store and search documents.
The examples are for the model and the collection of `wordkin demo`. Those that write use a collection `try-it-out`.
A route is marked {_UNANSWERED[0]} if it needs a kind of model that is not served here.

- Ranked lists come best first.
- Each answer names its model version in the `{MODEL_ID_HEADER}` header. If you store vectors, send
  `model=name@id`, and you will be told when the model has been retrained.
- On this server a request may hold {limits.max_batch:,} words or texts, {limits.max_text_characters:,} characters in a
  text and {limits.max_word_characters:,} in a word, and may ask for {limits.max_k:,} results. Its body may have
  {limits.max_body_bytes:,} bytes and {limits.json_values:,} JSON values, nested {limits.max_json_depth} deep.
- Hits, groups and documents by id may hold {limits.max_answer_characters:,} characters of stored documents.
- A 503 with `Retry-After` means that the request may be sent again.
"""


async def _page(request: Request) -> Response:
    """Swagger UI with relative links only, so that it works under any path prefix that a proxy strips."""
    return get_swagger_ui_html(
        openapi_url="./openapi.json",
        title="wordkin - Swagger UI",
        swagger_js_url=f".{DOCS_ASSETS}/swagger-ui-bundle.js",
        swagger_css_url=f".{DOCS_ASSETS}/swagger-ui.css",
        swagger_favicon_url=f".{DOCS_ASSETS}/favicon.png",
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0, "validatorUrl": None},
    )


def install(app: FastAPI, limits: Limits) -> None:
    """Serve the page and the schema. The schema takes a quarter of a second to make, so it waits for its first use."""
    app.add_route("/docs", _page, include_in_schema=False)
    schema = functools.cache(functools.partial(_corrected, app.openapi, limits))
    app.openapi = lambda: _marked(schema(), app)  # type: ignore[method-assign]


def _corrected(generate: Callable[[], dict[str, Any]], limits: Limits) -> dict[str, Any]:
    """Generate the schema, with 400 in place of FastAPI's 422, and with the key and the model's id in headers."""
    token = in_force.set(limits)
    schema = generate()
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
            _drop_null_body(operation)
            if path not in OPEN_PATHS:
                operation["security"] = [{"key": []}, {}]
            if path.startswith(("/v1/", "/v2/")):
                operation["responses"]["200"]["headers"] = {MODEL_ID_HEADER: model_id}
    return schema


def _drop_null_body(operation: dict[str, Any]) -> None:
    """FastAPI describes an optional body as one that may be null, which a generated client then cannot leave out."""
    for content in operation.get("requestBody", {}).get("content", {}).values():
        if "anyOf" in content["schema"]:
            [content["schema"]] = [one for one in content["schema"]["anyOf"] if one != {"type": "null"}]


def _marked(schema: dict[str, Any], app: FastAPI) -> dict[str, Any]:
    """Mark the routes that no served model can answer. Models come and go, so this is done for each request."""
    if not (models := app.state.catalog.models.values() if hasattr(app.state, "catalog") else ()):
        return schema

    def marked(operation: dict[str, Any]) -> dict[str, Any]:
        summary = f"{operation['summary']} · {_UNANSWERED}"
        return operation if _can_answer(models, operation) else operation | {"summary": summary}

    paths = {path: {method: marked(one) for method, one in own.items()} for path, own in schema["paths"].items()}
    return schema | {"paths": paths}


def _can_answer(models: Collection[Model], operation: dict[str, Any]) -> bool:
    if operation["operationId"] == "translate":
        languages = languages_among(models)
        return len({one.id for one in languages}) > len({one.space for one in languages})
    needs = _NEEDS.get(operation["operationId"], _NEEDS.get(operation["tags"][0]))
    return needs is None or any(model.get(needs) for model in models)
