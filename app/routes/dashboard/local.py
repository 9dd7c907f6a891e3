"""The same pages on a local store, with no sign-in."""

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from app.routes.dashboard import routes
from app.routes.dashboard.site import Site

# Under any other name, the pages could be read by a site that points its name at this machine.
_HOSTS = ["127.0.0.1", "localhost"]


def create_local_app(site: Site) -> Starlette:
    trusted = Middleware(TrustedHostMiddleware, allowed_hosts=_HOSTS, www_redirect=False)
    app = Starlette(routes=routes, middleware=[trusted])
    app.state.site = site
    return app
