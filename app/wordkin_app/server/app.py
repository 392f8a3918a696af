"""Putting the service together."""

import contextlib
from collections.abc import AsyncIterator
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.responses import RedirectResponse
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from wordkin import open_store
from wordkin_app.server import openapi
from wordkin_app.server.access import DOCS_ASSETS, Access, require_protection
from wordkin_app.server.catalog import load_catalog
from wordkin_app.server.errors import DOCUMENTED, install_error_handlers
from wordkin_app.server.limits import BodyLimit
from wordkin_app.server.routes import collections, documents, embeddings, health, models, neighbors, search, words
from wordkin_app.server.settings import ServerSettings
from wordkin_app.server.upkeep import re_embed, repeating


def create_app(settings: ServerSettings | None = None) -> FastAPI:
    """The service for `settings`, by default those in the environment."""
    settings = settings or ServerSettings()
    require_protection(settings)

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.models = load_catalog(settings.models)
        with (
            # Requests already run side by side; threads within each would only fight over the cores.
            threadpool_limits(1, "blas"),
            open_store(settings.store_place) as app.state.store,
            repeating("re-embedding", lambda: re_embed(app.state.store, app.state.models)),
        ):
            yield

    app = FastAPIOffline(
        title="wordkin",
        version=version("wordkin"),
        description=openapi.DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url=DOCS_ASSETS,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"tryItOutEnabled": True, "defaultModelsExpandDepth": 0, "validatorUrl": None},
    )
    for topic in (words, neighbors, documents, embeddings, collections, search, models):
        app.include_router(topic.router, prefix="/v1", responses=DOCUMENTED)
    app.include_router(health.router, responses={400: DOCUMENTED[400]})
    app.add_api_route("/", lambda: RedirectResponse("docs"), include_in_schema=False)
    install_error_handlers(app)
    app.add_middleware(BodyLimit)
    app.add_middleware(Access, settings=settings)
    openapi.amend(app.openapi())
    return app
