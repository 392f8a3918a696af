"""The FastAPI app factory."""

import contextlib
import functools
from collections.abc import AsyncIterator
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from threadpoolctl import threadpool_limits

from wordkin import open_store
from wordkin.support import lazy
from wordkin_app.server import openapi
from wordkin_app.server.background import Maps, Reembedding, repeating
from wordkin_app.server.catalog import Catalog, load_catalog
from wordkin_app.server.middleware import DOCS_ASSETS, REQUEST_ID_HEADER, Access, Bodies, RequestLog, Shortcuts
from wordkin_app.server.monitoring import Metrics
from wordkin_app.server.queues import Batches, open_queues
from wordkin_app.server.responses import DOCUMENTED, MODEL_ID_HEADER, install_error_handlers
from wordkin_app.server.routes import (
    applications,
    collections,
    contextual,
    embeddings,
    groups,
    layout,
    neighbors,
    search,
    service,
    words,
)
from wordkin_app.server.routes.service import add_explorer
from wordkin_app.server.settings import ServerSettings, require_protection


def create_app(settings: ServerSettings | None = None, *, restarted: bool = False) -> FastAPI:
    """The service for `settings`, by default those in the environment.

    A model folder that cannot be opened stops it from starting, unless it is `restarted`: then it waits for the folder.
    """
    settings = settings or ServerSettings()
    require_protection(settings)
    metrics = Metrics()

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        lazy.load_all()
        catalog = app.state.catalog = Catalog({} if restarted else load_catalog(settings.models), metrics)
        recover = functools.partial(catalog.recover, settings.models)
        recover()
        with (
            # Requests already run side by side; threads within each would only fight over the cores.
            threadpool_limits(1, "blas"),
            open_store(settings.store_place, check=False) as app.state.store,
            open_queues(settings) as app.state.queues,
            repeating("Recovering", recover) if restarted else contextlib.nullcontext(),
            repeating("Reloading", catalog.reload) if settings.reload else contextlib.nullcontext(),
            repeating("Re-embedding", Reembedding(app.state.store, lambda: catalog.models)),
            repeating("Indexing", lambda: app.state.store.prepare(catalog.models)),
        ):
            app.state.batches = Batches(app.state.queues["nearest"])
            yield

    app = FastAPIOffline(
        title="wordkin",
        version=version("wordkin"),
        description=openapi.description(settings),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        # Relative to the schema's own address, which a proxy may have put under a prefix.
        servers=[{"url": "."}],
        # Its spans would carry query strings, and so users' words, to wherever the environment points.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        static_url=DOCS_ASSETS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.metrics, app.state.limits, app.state.maps = metrics, settings, Maps(settings.map_words)
    topics = words, neighbors, embeddings, contextual, collections, search, groups, applications, layout, service
    for topic in topics:
        app.include_router(topic.router, responses=DOCUMENTED)
    add_explorer(app)
    install_error_handlers(app)
    _add_middleware(app, settings, metrics)
    openapi.install(app, settings)
    return app


def _add_middleware(app: FastAPI, settings: ServerSettings, metrics: Metrics) -> None:
    """Add the middleware from the innermost outwards."""
    app.add_middleware(Shortcuts, routes=[*words.router.routes, *neighbors.router.routes])
    app.add_middleware(Bodies, limits=settings)
    app.add_middleware(Access, settings=settings)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=[MODEL_ID_HEADER, REQUEST_ID_HEADER, "Retry-After"],
        )
    app.add_middleware(RequestLog, metrics=metrics, access_log=settings.access_log)
