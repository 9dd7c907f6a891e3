"""The same pages on a local store. A key in their address takes the place of signing in."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount

from app.dashboard import routes
from app.dashboard.lost import lost_page
from app.dashboard.site import Site

# Under any other name, the pages could be read by a site that points its name at this machine.
_HOSTS = ["127.0.0.1", "localhost"]


def create_local_app(site: Site, key: str) -> Starlette:
    """The pages are under `/KEY/`. A cookie would also go to every other port of this machine."""
    trusted = Middleware(TrustedHostMiddleware, allowed_hosts=_HOSTS, www_redirect=False)

    def no_such_page(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        if request.url.path.startswith(f"/{key}/"):
            return lost_page(request, error.status_code, f"/{key}")
        advice = "Open the address that `precedent ui` printed when it started."
        return PlainTextResponse(advice, 404)

    app = Starlette(
        routes=[Mount(f"/{key}", routes=routes)],
        middleware=[trusted],
        exception_handlers={404: no_such_page, 405: no_such_page},
    )
    app.state.site = site
    return app
