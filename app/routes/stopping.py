"""A request that the service's stop cuts short gets 503, and its work in threads ends too."""

import asyncio
import threading
from contextvars import ContextVar

from fastapi.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.service import NotReadyError

RETRY_AFTER = {"Retry-After": "5"}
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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        cancelled, has_answered = threading.Event(), False
        _cancelled.set(cancelled)

        async def note_answer(message: Message) -> None:
            nonlocal has_answered
            has_answered = True
            await send(message)

        try:
            await self._app(scope, receive, note_answer)
        except asyncio.CancelledError:
            cancelled.set()
            if has_answered:
                raise
            await JSONResponse({"detail": _CAUSE}, 503, RETRY_AFTER)(scope, receive, send)
