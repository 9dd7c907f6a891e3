"""GitLab's events become jobs."""

import asyncio
import json
import time
from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from app.bot.events import Ignored, decide
from app.gitlab.signature import claims_authenticity, is_authentic
from app.routes.bodies import MAX_WEBHOOK_BYTES, limited
from app.routes.errors import refusals
from app.service import Service
from memory_engine import PrecedentError

WRONG_SECRET = "The hook's secret token or signature does not match GITLAB_WEBHOOK_SECRET."

router = APIRouter()


class Receipt(BaseModel):
    status: Literal["queued", "ignored"]
    job: str | None = None
    reason: str | None = None


@router.post(
    "/webhook/gitlab",
    status_code=202,
    response_description="The job is durable",
    responses={
        200: {"model": Receipt, "description": "The event needs no work"},
        **refusals(400, 401, 413, 503),
    },
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": {"type": "object"}}},
        }
    },
)
async def receive_event(request: Request, response: Response) -> Receipt:
    """Take an event from GitLab, which sends its secret token or signs the request."""
    service: Service = request.app.state.service
    if not claims_authenticity(request.headers, _secret(service)):
        raise HTTPException(401, WRONG_SECRET)
    body = await limited(request, MAX_WEBHOOK_BYTES).body()
    accepting = service.event_thread.submit(_accept, service, request, body)
    receipt = await asyncio.wrap_future(accepting)
    if receipt.status == "ignored":
        response.status_code = 200
    return receipt


def _accept(service: Service, request: Request, body: bytes) -> Receipt:
    now = time.time()
    if not is_authentic(request.headers, body, _secret(service), now):
        raise HTTPException(401, WRONG_SECRET)
    try:
        payload = json.loads(body.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
    try:
        decision = decide(payload, service.settings, now)
    except PrecedentError as error:
        raise HTTPException(400, str(error)) from None
    if isinstance(decision, Ignored):
        return Receipt(status="ignored", reason=decision.reason)
    return Receipt(status="queued", job=service.jobs.enqueue(decision))


def _secret(service: Service) -> str:
    secret = service.settings.gitlab_webhook_secret
    return secret.get_secret_value() if secret else ""
