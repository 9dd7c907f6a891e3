"""MCP over HTTP, for the service. None of its tools reads a file of the server."""

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from app.settings import Settings
from memory_engine import Memory

if TYPE_CHECKING:
    from mcp.server import MCPServer

    from app.mcp.tools import Citable, Find, TreeOf
    from app.runs import Runs

_SERVERS_KEPT = 64


class McpEndpoint:
    """An ASGI app. Whoever mounts it checks the token, and sets `request.state.read_only`."""

    def __init__(
        self,
        memory: Memory,
        settings: Settings,
        runs: "Runs | None" = None,
        on_write: Callable[[], None] | None = None,
        tree_of: "TreeOf" = lambda _: None,
        find: "Find | None" = None,
        citable: "Citable" = lambda space: space,
    ) -> None:
        self._memory = memory
        self._settings = settings
        self._runs = runs
        self._on_write = on_write
        self._tree_of = tree_of
        self._find = find
        self._citable = citable
        self._server = lru_cache(_SERVERS_KEPT)(self._build)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        if request.method != "POST":
            # There is no session to end or to listen to, and an open stream would delay shutdown.
            refusal = JSONResponse({"detail": "Use POST."}, 405, {"Allow": "POST"})
            return await refusal(scope, receive, send)
        read_only = getattr(request.state, "read_only", True)
        project = request.query_params.get("project", "")
        server = await run_in_threadpool(self._server, read_only, project)

        from mcp.server.transport_security import TransportSecuritySettings

        # The token is the defence against DNS rebinding, and the service has any host name.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        server.streamable_http_app(
            stateless_http=True, json_response=True, transport_security=security
        )
        transport = server.session_manager
        async with transport.run():
            await transport.handle_request(scope, receive, send)

    def _build(self, read_only: bool, project: str) -> "MCPServer":
        # The SDK takes a second to import, which a start of the service should not pay.
        from app.mcp.server import build_server
        from app.mcp.tools import MemoryTools

        tools = MemoryTools(
            self._memory,
            self._settings,
            project,
            self._runs,
            may_spend=not read_only,
            tree_of=self._tree_of,
            find=self._find,
            citable=self._citable,
        )
        return build_server(tools, read_only=read_only, on_write=self._on_write)
