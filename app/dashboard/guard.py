"""Makes a route of a page. Access, limits, headers and refusals are decided here for them all."""

from collections.abc import Callable
from typing import Literal
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException
from starlette.routing import Route

from app.access.errors import NoRoleError
from app.access.rights import NOBODY, READ_TOKEN, Level
from app.access.view import View
from app.dashboard.sessions import check_csrf, check_site, identify
from app.dashboard.site import Site
from app.dashboard.visit import Visit
from app.routes.bodies import MB, limited, room_for_body
from app.routes.errors import STATUSES

Page = Callable[[Visit], Response]
Access = Literal["anyone", "reader", "writer"]

MAX_FORM_BYTES = 5 * MB

_REFUSALS: tuple[type[Exception], ...] = (HTTPException, *STATUSES)

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self';"
        " base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def get(path: str, page: Page, access: Access = "reader") -> Route:
    return _route("GET", path, page, access)


def post(path: str, page: Page, access: Access = "writer", limit: int = MAX_FORM_BYTES) -> Route:
    return _route("POST", path, page, access, limit)


def _route(method: str, path: str, page: Page, access: Access, limit: int = 0) -> Route:
    async def endpoint(request: Request) -> Response:
        state = request.app.state
        visit = Visit(request, getattr(state, "site", None) or Site.of(View(state.service, NOBODY)))
        try:
            response = await _answer(visit, page, access, limit)
        except _REFUSALS as error:
            response = await run_in_threadpool(_refusal, visit, error)
        response.headers.update(HEADERS)
        return response

    return Route(path, endpoint, methods=[method], name=page.__name__, include_in_schema=False)


async def _answer(visit: Visit, page: Page, access: Access, limit: int) -> Response:
    """The body is read only once the visitor is known to be allowed."""
    request = visit.request
    if access != "anyone":
        visit.visitor = await identify(request, visit.site)
        if not visit.visitor:
            return _to_sign_in(request)
        if visit.site.service:
            view = View(request.app.state.service, visit.visitor.rights)
            visit.site = Site.of(view)
            await run_in_threadpool(view.wait_until_restored)
        if access == "writer":
            await run_in_threadpool(_check_writer, visit)
    if request.method != "POST":
        return await run_in_threadpool(page, visit)
    check_site(request)
    form = limited(request, limit).form(max_files=1, max_fields=20, max_part_size=MAX_FORM_BYTES)
    async with room_for_body(request, limit), form as visit.form:
        if visit.visitor:
            check_csrf(visit.visitor, visit.text("csrf"))
        return await run_in_threadpool(page, visit)


def _check_writer(visit: Visit) -> None:
    """A form may name another space than its page's. The view decides about that one."""
    rights = visit.site.rights
    if rights == READ_TOKEN:
        raise HTTPException(403, "The read token can look, but not change anything.")
    if visit.request.method == "POST":
        rights.require_somewhere(Level.DEVELOPER)
    else:
        rights.require(Level.DEVELOPER, visit.space.name)


def _refusal(visit: Visit, error: Exception) -> Response:
    status, cause = visit.explain(error)
    if isinstance(error, NoRoleError):
        return visit.show("sign_in.html", status, error=cause)
    # Not `visit.link`, which needs the store, and the store may be what has failed.
    project = visit.text("project") if status != 404 or visit.text("iid") else ""
    overview = f"./?{urlencode({'project': project}, errors='replace')}" if project else "./"
    return visit.show("refusal.html", status, status=status, cause=cause, overview=overview)


def _to_sign_in(request: Request) -> Response:
    wanted = f"{request.url.path.rpartition('/')[2]}?{request.url.query}".rstrip("?")
    back = f"?{urlencode({'next': wanted})}" if wanted and request.method == "GET" else ""
    return RedirectResponse(f"./sign-in{back}", 303)
