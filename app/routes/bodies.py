"""Read request bodies within limits."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import IO, Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders, UploadFile
from starlette.exceptions import HTTPException as StarletteHTTPException
from starlette.types import Message

from app.service import NotReadyError
from memory_engine.store.limits import MAX_FILE_BYTES

MB = 1024 * 1024
MAX_JSON_BYTES = MB
MAX_WEBHOOK_BYTES = 25 * MB
SMALL_BODY_BYTES = 16 * MB
TURN_SECONDS = 240

_large_body = asyncio.Lock()


def limited(request: Request, limit: int) -> Request:
    """The same request, with a body that fails as soon as it is known to be too large."""
    refusal = HTTPException(413, f"The body is over the limit of {limit // MB} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise refusal
        return message

    return Request(request.scope, receive)


class JsonRoute(APIRoute):
    """Reads a small JSON body whatever its stated type, because `curl -d` states a wrong one."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            try:
                return await handle(limited(request, MAX_JSON_BYTES))
            except StarletteHTTPException as refusal:
                # FastAPI's own words for these name no cause.
                if isinstance(cause := refusal.__cause__, UnicodeError | RecursionError):
                    raise HTTPException(400, f"The body is not JSON in UTF-8: {cause}.") from None
                raise

        return handle_json


async def save_upload(request: Request, file: IO[bytes]) -> None:
    """Stream the multipart field `file`, or else the whole body, to disk."""
    request = limited(request, MAX_FILE_BYTES)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with request.form(max_files=1, max_fields=10) as form:
            if not isinstance(field := form.get("file"), UploadFile):
                raise HTTPException(400, "Send the store as a file in the field `file`.")
            await run_in_threadpool(move_content, field.file, file)
    else:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
    await run_in_threadpool(file.flush)


def move_content(source: IO[bytes], target: IO[bytes]) -> None:
    """From the end backwards, so that the two never take the room of two copies."""
    size = source.seek(0, os.SEEK_END)
    for start in reversed(range(0, size, MB)):
        source.seek(start)
        target.seek(start)
        target.write(source.read())
        source.truncate(start)
    target.flush()


@asynccontextmanager
async def room_for_body(request: Request, limit: int) -> AsyncIterator[None]:
    """Large bodies are read one at a time, since the temporary folder may be RAM."""
    size = int(request.headers.get("content-length", limit))
    if not SMALL_BODY_BYTES < size <= limit:
        yield
        return
    try:
        async with asyncio.timeout(TURN_SECONDS):
            await _large_body.acquire()
    except TimeoutError:
        raise NotReadyError("Another large upload is still under way.") from None
    try:
        yield
    finally:
        _large_body.release()
