"""MCP over HTTP, behind the tokens."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from app.routes.access import bearer, view_of


class GuardedMcp:
    """A class, because Starlette takes a function for a request handler and not for an ASGI app."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        view = await view_of(request, await bearer(request))
        await run_in_threadpool(view.wait_until_restored)
        request.state.rights = view.rights
        await request.app.state.mcp(scope, receive, send)
