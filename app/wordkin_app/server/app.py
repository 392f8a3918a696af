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
from wordkin_app.server.responses import ANSWERED, DOCUMENTED, MODEL_ID_HEADER, error_response
from wordkin_app.server.routes import applications, collections, embeddings, search, service, words
from wordkin_app.server.settings import ServerSettings, require_protection

# In the order of the API page.
_ROUTERS = [words.lookups, words.comparisons, embeddings.of_texts, embeddings.in_context, collections.router]
_ROUTERS += [search.searches, search.groups, applications.router, words.maps, service.router]


def create_app(settings: ServerSettings | None = None, *, restarted: bool = False) -> FastAPI:
    """Make the service for `settings`, by default those in the environment.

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
        exception_handlers=dict.fromkeys(ANSWERED, error_response),
        docs_url=None,
        redoc_url=None,
        # Relative to the schema's own address, which a proxy may have put under a prefix.
        servers=[{"url": "."}],
        # Its spans would carry query strings, and so users' words, to wherever the environment points.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        static_url=DOCS_ASSETS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.metrics = metrics
    app.state.limits = settings
    app.state.maps = Maps(settings.map_words)
    for router in _ROUTERS:
        app.include_router(router, responses=DOCUMENTED)
    service.add_explorer(app)
    openapi.install(app, settings)
    # From the innermost outwards.
    app.add_middleware(Shortcuts, routes=[*words.lookups.routes, *words.comparisons.routes])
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
    return app
