"""MCP over HTTP, for the service. None of its tools reads a file of the server."""

from functools import lru_cache
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from app.access.rights import Level, Rights
from app.access.view import View
from app.service import Service

if TYPE_CHECKING:
    from mcp.server import MCPServer

_SERVERS_KEPT = 64


class McpEndpoint:
    """An ASGI app. Whoever mounts it checks the token, and sets `request.state.rights`."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._server = lru_cache(_SERVERS_KEPT)(self._build)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if request.method != "POST":
            # There is no session to end or to listen to, and an open stream would delay shutdown.
            refusal = JSONResponse({"detail": "Use POST."}, 405, {"Allow": "POST"})
            return await refusal(scope, receive, send)
        project = request.query_params.get("project", "")
        server = await run_in_threadpool(self._server, request.state.rights, project)

        from mcp.server.transport_security import TransportSecuritySettings

        # The token is the defence against DNS rebinding, and the service has any host name.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=security
        )
        transport = server.session_manager
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    def _build(self, rights: Rights, project: str) -> "MCPServer":
        # The SDK takes a second to import, which a start of the service should not pay.
        from app.mcp.server import build_server
        from app.mcp.tools import MemoryTools

        view = View(self._service, rights)
        tools = MemoryTools(
            view.memory,
            view.settings,
            project,
            view.runs,
            may_spend=lambda space: rights.level(space.name) >= Level.DEVELOPER,
            ledger=view.ledger(),
            tree_of=view.tree,
            find=view.find,
            citable=view.citable,
        )
        read_only = rights.highest < Level.DEVELOPER
        return build_server(tools, read_only=read_only, on_write=view.wait_until_saved)
