"""Trade a token, or GitLab's word through OAuth, for a session cookie."""

from urllib.parse import quote

from anyio import from_thread
from fastapi import Response
from fastapi.responses import RedirectResponse

from app.access.errors import UnknownTokenError
from app.dashboard.cookies import seal, set_cookie, unseal
from app.dashboard.guard import get, post
from app.dashboard.sessions import COOKIE, start_session
from app.dashboard.visit import Visit
from app.routes.bodies import MB
from app.service import NotFoundError
from app.settings import Settings
from memory_engine import PrecedentError

ATTEMPT_COOKIE = "precedent_sign_in"
ATTEMPT_SECONDS = 600
CALLBACK = "/sign-in-callback"


def sign_in_form(visit: Visit) -> Response:
    if not visit.site.service:
        return RedirectResponse("./", 303)
    return visit.show("sign_in.html", error="")


def sign_in(visit: Visit) -> Response:
    visit.site.require_service()
    try:
        return _admit(visit, visit.text("token").strip(), visit.text("next"))
    except PrecedentError as error:
        return visit.show_again("sign_in.html", error)


def sign_in_with_gitlab(visit: Visit) -> Response:
    """A link and not a form, since the content security policy lets no form lead elsewhere."""
    # Authlib takes a while to import, and few requests need it.
    from app.gitlab.oauth import begin

    settings = _with_oauth(visit)
    address, attempt = begin(settings, f"{settings.public_url}{CALLBACK}")
    response = RedirectResponse(address, 303)
    # A browser drops a cookie of over 4 kB.
    wanted = visit.text("next") if len(ascii(visit.text("next"))) < 1_000 else ""
    cookie = seal(ATTEMPT_COOKIE, attempt | {"next": wanted}, settings)
    set_cookie(visit.request, response, ATTEMPT_COOKIE, cookie, ATTEMPT_SECONDS)
    return response


def back_from_gitlab(visit: Visit) -> Response:
    from app.gitlab.oauth import finish

    settings, cookie = _with_oauth(visit), visit.request.cookies.get(ATTEMPT_COOKIE, "")
    try:
        if not (attempt := unseal(ATTEMPT_COOKIE, cookie, ATTEMPT_SECONDS, settings)):
            raise UnknownTokenError(
                f"That sign-in is over {ATTEMPT_SECONDS // 60} minutes old, or was not begun in"
                f" this browser at {settings.public_url}. Start again."
            )
        callback = f"{settings.public_url}{CALLBACK}"
        token = finish(settings, callback, attempt, visit.request.query_params)
        response = _admit(visit, token, attempt["next"])
    except PrecedentError as error:
        return visit.show_again("sign_in.html", error)
    response.delete_cookie(ATTEMPT_COOKIE)
    return response


def _with_oauth(visit: Visit) -> Settings:
    if not (visit.site.service and visit.site.settings.gitlab_client_id):
        raise NotFoundError("Signing in through GitLab needs PRECEDENT_GITLAB_CLIENT_ID.")
    return visit.site.settings


def _admit(visit: Visit, token: str, wanted: str) -> Response:
    from_thread.run(visit.request.app.state.tokens.rights, token)
    # With its slashes quoted, `next` can only name a page beside this one.
    response = RedirectResponse(f"./{quote(wanted, safe='?=&%+', errors='replace')}", 303)
    start_session(visit.request, response, token, visit.site.settings)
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
    get("/sign-in-gitlab", sign_in_with_gitlab, "anyone"),
    get(CALLBACK, back_from_gitlab, "anyone"),
    post("/sign-out", sign_out, "anyone", MB),
]
