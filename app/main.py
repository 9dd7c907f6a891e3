"""The web service. `app` reads its settings when it starts, not when it is imported."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from starlette.routing import Route

from app import dashboard
from app.access.tokens import Tokens
from app.dashboard.lost import page_or_json
from app.logs import configure_logs
from app.mcp.http import McpEndpoint
from app.metrics import Metrics, RecordRequests
from app.routes import connections, memory, operation, projects, sync, webhook
from app.routes.errors import add_error_handlers
from app.routes.mcp import GuardedMcp
from app.routes.slashes import IgnoreExtraSlashes
from app.service import Service
from app.settings import Settings, load_settings


def create_app(settings: Settings | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        chosen = settings or load_settings()
        configure_logs(chosen)
        with await run_in_threadpool(Service, chosen) as service:
            app.state.service = service
            app.state.metrics = Metrics(service)
            app.state.tokens = Tokens(service)
            app.state.mcp = McpEndpoint(service)
            yield

    app = FastAPI(
        title="Precedent",
        version=version("precedent-review"),
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        # The built-in ones need no token, and the pages load scripts from another site.
        openapi_url=None,
        redirect_slashes=False,
    )
    app.add_middleware(RecordRequests)
    pages = {route.path for route in dashboard.routes if isinstance(route, Route)}
    app.add_middleware(IgnoreExtraSlashes, pages=pages)
    add_error_handlers(app)
    for status in (404, 405):
        app.add_exception_handler(status, page_or_json)
    for routes in (webhook, memory, sync, projects, connections, operation):
        app.include_router(routes.router)
    app.router.add_route("/mcp", GuardedMcp(), include_in_schema=False)  # type: ignore[arg-type]
    app.router.routes.extend(dashboard.routes)
    return app


app = create_app()
