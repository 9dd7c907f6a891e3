"""Read request bodies within limits."""

import shutil
from collections.abc import Awaitable, Callable, Coroutine
from typing import IO, Any

from fastapi import HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders, UploadFile
from starlette.exceptions import HTTPException as StarletteHTTPException
from starlette.types import Message

from memory_engine.store.transfer import MAX_BYTES

MB = 1024 * 1024
MAX_JSON_BYTES = MB
MAX_WEBHOOK_BYTES = 25 * MB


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
    request = limited(request, MAX_BYTES)
    if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        async with request.form(max_files=1, max_fields=10) as form:
            if not isinstance(field := form.get("file"), UploadFile):
                raise HTTPException(400, "Send the store as a file in the field `file`.")
            await run_in_threadpool(shutil.copyfileobj, field.file, file)
    else:
        async for chunk in request.stream():
            await run_in_threadpool(file.write, chunk)
    await run_in_threadpool(file.flush)
