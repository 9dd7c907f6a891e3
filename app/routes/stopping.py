"""A request that the service's stop cuts short gets 503, and its work in threads ends too."""

import asyncio
import threading
from contextvars import ContextVar
from functools import partial

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.service import NotReadyError

RETRY_AFTER = {"Retry-After": "5"}
CLEAN_UP_SECONDS = 0.3
"""What the requests' and the worker's grace leave of the 10 seconds that Cloud Run allows."""
_CAUSE = "The service is stopping. Send the request again."

# A request's threads get a copy of its context.
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")


def check_not_stopping() -> None:
    """For long work in a thread, which no cancellation reaches."""
    cancelled = _cancelled.get(None)
    if cancelled and cancelled.is_set():
        raise NotReadyError(_CAUSE)


class AnswerWhenStopping:
    """Uvicorn cancels the requests that outlast its grace, and would answer them with 500."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests: set[asyncio.Future[None]] = set()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._serve(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._app(scope, partial(self._after_requests, receive), send)
        else:
            await self._app(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        cancelled, has_answered = threading.Event(), False
        _cancelled.set(cancelled)

        async def answer(message: Message) -> None:
            nonlocal has_answered
            if not cancelled.is_set():
                has_answered = True
                await send(message)

        # In a task of its own, since AnyIO holds back a cancellation until the thread returns.
        request = asyncio.ensure_future(self._app(scope, receive, answer))
        self._requests.add(request)
        request.add_done_callback(self._requests.discard)
        try:
            await asyncio.shield(request)
        except asyncio.CancelledError:
            cancelled.set()
            request.cancel()
            if has_answered:
                raise
            await JSONResponse({"detail": _CAUSE}, 503, RETRY_AFTER)(scope, receive, send)

    async def _after_requests(self, receive: Receive) -> Message:
        """Delay the shutdown, so that cancelled requests can delete their temporary files."""
        message = await receive()
        if self._requests:
            await asyncio.wait(self._requests, timeout=CLEAN_UP_SECONDS)
        return message
