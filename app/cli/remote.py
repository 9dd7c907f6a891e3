"""The running service, as `connect`, `disconnect` and `doctor` call it."""

from contextlib import suppress
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from app.bot.connection_status import GroupStatus, ProjectStatus
from app.settings import Settings
from memory_engine import PrecedentError

GROUP_ROUTE = "/groups/connection"

Answer = TypeVar("Answer", bound=BaseModel)


class UnknownToServiceError(PrecedentError):
    """The service's own token sees no such project or group."""


def ask_service(settings: Settings, method: str, route: str, **options: Any) -> httpx.Response:
    settings.require("api_token", "public_url")
    assert settings.api_token
    url, token = settings.public_url, settings.api_token.get_secret_value()
    try:
        reply = httpx.request(
            method,
            f"{url}{route}",
            headers={"Authorization": f"Bearer {token}"},
            timeout=60,
            **options,
        )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise PrecedentError(f"The service at {url} did not answer: {error}") from None
    if reply.status_code in (401, 403):
        raise PrecedentError(f"The service at {url} refused PRECEDENT_API_TOKEN.")
    if reply.status_code == 404:
        with suppress(ValueError, KeyError, TypeError):
            if (cause := reply.json()["detail"]) != reply.reason_phrase:  # else, no such route
                raise UnknownToServiceError(cause)
    if not reply.is_success:
        raise PrecedentError(
            f"The service at {url} answered {reply.status_code}: {reply.text:.200}"
        )
    return reply


def group_status(settings: Settings, path: str) -> GroupStatus:
    return _parse(GroupStatus, ask_service(settings, "GET", GROUP_ROUTE, params={"path": path}))


def project_status(settings: Settings, project_id: int) -> ProjectStatus:
    """That of an ordinary project, if the service does not say."""
    with suppress(PrecedentError):
        reply = ask_service(settings, "GET", f"/projects/{project_id}/connection")
        return _parse(ProjectStatus, reply)
    return ProjectStatus()


def _parse(kind: type[Answer], reply: httpx.Response) -> Answer:
    try:
        return kind.model_validate_json(reply.content)
    except ValidationError:
        advice = "Check PRECEDENT_PUBLIC_URL."
        raise PrecedentError(f"{reply.url} did not answer as Precedent does. {advice}") from None
