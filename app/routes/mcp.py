"""MCP over HTTP, behind the tokens."""

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from app.routes.access import bearer, reader, service_of


class GuardedMcp:
    """A class, because Starlette takes a function for a request handler and not for an ASGI app."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        service = await service_of(request)
        request.state.read_only = await reader(service, await bearer(request)) != "administrator"
        await run_in_threadpool(service.wait_until_restored)
        await request.app.state.mcp(scope, receive, send)
