"""The page for an address that leads nowhere."""

from fastapi import Request, Response
from fastapi.exception_handlers import http_exception_handler
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException

from app.dashboard.guard import HEADERS
from app.dashboard.rendering import render

_CAUSES = {
    404: "There is no page at this address.",
    405: "This address only takes a form or a program's request. Nothing was done.",
}


async def page_or_json(request: Request, error: Exception) -> Response:
    """A browser gets a page, and a program the API's usual answer."""
    assert isinstance(error, HTTPException)
    if "text/html" not in request.headers.get("accept", ""):
        return await http_exception_handler(request, error)
    return lost_page(request, error.status_code, request.scope.get("app_root_path"))


def lost_page(request: Request, status: int, root: str | None = None) -> Response:
    """`root` is the path under which the pages are, if not the request's own root."""
    root = request.scope.get("root_path", "") if root is None else root
    # As the browser has it, with any extra slashes, since the page's links are relative.
    path = request.scope["raw_path"].decode("latin-1").removeprefix(root)
    home = "../" * (path.count("/") - 1) or "./"
    page = render("refusal.html", status=status, cause=_CAUSES[status], home=home)
    return HTMLResponse(page, status, HEADERS)
