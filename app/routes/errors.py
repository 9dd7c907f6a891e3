"""Every refusal is `{"detail": cause}` with a fitting status."""

import errno
import logging
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from sqlalchemy import exc
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect

from app.access.errors import ForbiddenError, UnknownTokenError
from app.durability.bucket import BucketError
from app.gitlab.errors import GitLabError
from app.learner.lessons import ProtectedError
from app.logs import describe
from app.routes.stopping import RETRY_AFTER, AnswerWhenStopping
from app.service import NotFoundError, NotReadyError
from memory_engine.code.secrets import redact
from memory_engine.errors import PrecedentError, StoreError, TooLargeError

STATUSES: dict[type[Exception], int] = {
    ClientDisconnect: 400,
    UnknownTokenError: 401,
    ForbiddenError: 403,
    ProtectedError: 403,
    NotFoundError: 404,
    TooLargeError: 413,
    PrecedentError: 422,
    **dict.fromkeys((NotReadyError, BucketError, GitLabError, StoreError), 503),
    **dict.fromkeys((exc.OperationalError, exc.TimeoutError, OSError), 503),
}
MEANINGS = {
    400: "The body is malformed",
    401: "The token or secret is missing or wrong",
    403: "The token or the person's role does not allow this",
    404: "No such project, job or held review",
    413: "Over a limit",
    422: "The input cannot be used",
    503: "Storage or GitLab is unavailable, or the service is stopping; repeat the request later",
}

log = logging.getLogger(__name__)


class Refusal(BaseModel):
    detail: str


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For the OpenAPI schema."""
    return {status: {"model": Refusal, "description": MEANINGS[status]} for status in statuses}


def add_error_handlers(app: FastAPI) -> None:
    # Innermost, so that the log and the metrics see its answer.
    app.user_middleware.append(Middleware(AnswerWhenStopping))
    app.exception_handler(RequestValidationError)(_invalid)
    for kind in STATUSES:
        app.exception_handler(kind)(_refused)


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    problems = error.errors()
    if problems[0]["type"] == "json_invalid":
        cause, offset = problems[0]["ctx"]["error"], problems[0]["loc"][-1]
        return JSONResponse({"detail": f"The body is not JSON: {cause} at {offset}."}, 400)
    causes = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in problems)
    return JSONResponse({"detail": "; ".join(causes)}, 422)


async def _refused(request: Request, error: Exception) -> JSONResponse:
    status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
    detail = redact(describe(error), request.app.state.service.settings.secrets())
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        detail = f"The service's disk has no room for this. {detail}"
    if status == 401:
        return JSONResponse({"detail": detail}, status, headers={"WWW-Authenticate": "Bearer"})
    if status != 503:
        return JSONResponse({"detail": detail}, status)
    log.error("%s", detail, extra={"path": request.url.path})
    return JSONResponse({"detail": detail}, status, headers=RETRY_AFTER)
