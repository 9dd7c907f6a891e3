"""Trade a token for a session cookie."""

from urllib.parse import quote

from fastapi import Response
from fastapi.responses import RedirectResponse

from app.dashboard.guard import get, post
from app.dashboard.sessions import COOKIE, start_session
from app.dashboard.visit import Visit
from app.routes.access import role_of
from app.routes.bodies import MB


def sign_in_form(visit: Visit) -> Response:
    if not visit.site.service:
        return RedirectResponse("./", 303)
    return visit.show("sign_in.html", error="")


def sign_in(visit: Visit) -> Response:
    settings = visit.site.require_service().settings
    role = role_of(visit.text("token").strip().encode(errors="replace"), settings)
    if not role:
        return visit.show("sign_in.html", 401, error="That token is not this service's.")
    # With its slashes quoted, `next` can only name a page beside this one.
    page = quote(visit.text("next"), safe="?=&%+", errors="replace")
    response = RedirectResponse(f"./{page}", 303)
    start_session(visit.request, response, role, settings)
    return response


def sign_out(visit: Visit) -> Response:
    """It asks for no CSRF token, since the tab may be from an earlier session."""
    response = RedirectResponse("./sign-in", 303)
    if COOKIE in visit.request.cookies:  # A browser sends none with another site's form.
        response.delete_cookie(COOKIE)
    return response


routes = [
    get("/sign-in", sign_in_form, "anyone"),
    post("/sign-in", sign_in, "anyone", MB),
    post("/sign-out", sign_out, "anyone", MB),
]
