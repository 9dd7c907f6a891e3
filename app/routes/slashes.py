"""A slash too many at either end of a path, as comes from pasting or joining addresses."""

from collections.abc import Collection

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send


class IgnoreExtraSlashes:
    """Replaces Starlette's redirect, which names `http://` behind a proxy that ends TLS.

    GitLab also counts a redirect as a delivery, so the event would be lost.
    """

    def __init__(self, app: ASGIApp, pages: Collection[str]) -> None:
        self._app = app
        self._pages = pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        root = scope.get("root_path", "")
        given = scope["path"].removeprefix(root)
        name = given.strip("/")
        if name and given.endswith("/") and f"/{name}" in self._pages:
            # A page's links are relative, so the browser must move to its proper address.
            depth = len(given) - len(given.rstrip("/"))
            address = f"{'../' * depth}{name}?{scope['query_string'].decode('latin-1')}"
            return await RedirectResponse(address.removesuffix("?"))(scope, receive, send)
        await self._app({**scope, "path": f"{root}/{name}"}, receive, send)
