"""Who may call a route, and what a route is given."""

import hmac
from typing import Annotated, Literal

from fastapi import Depends, HTTPException, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.service import Service
from app.settings import Settings

Role = Literal["administrator", "reader"]

bearer = HTTPBearer(
    auto_error=False, description="PRECEDENT_API_TOKEN, or PRECEDENT_READ_TOKEN for reading"
)


def role_of(token: bytes, settings: Settings) -> Role | None:
    roles: tuple[Role, Role] = ("administrator", "reader")
    for role, secret in zip(roles, (settings.api_token, settings.read_token), strict=True):
        if secret and hmac.compare_digest(token, secret.get_secret_value().encode()):
            return role
    return None


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


TheService = Annotated[Service, Depends(service_of)]


async def reader(
    service: TheService, offered: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> Role:
    # Headers were decoded as Latin-1, so this gives the bytes that were sent.
    role = offered and role_of(offered.credentials.encode("latin-1"), service.settings)
    if not role:
        advice = "Send the header `Authorization: Bearer` with the service's API token."
        raise HTTPException(401, advice, headers={"WWW-Authenticate": "Bearer"})
    return role


async def administrator(role: Annotated[Role, Depends(reader)]) -> None:
    if role != "administrator":
        raise HTTPException(403, "This needs PRECEDENT_API_TOKEN; the read token cannot do it.")


def restored(service: TheService) -> Service:
    service.wait_until_restored()
    return service


READER, ADMINISTRATOR = [Depends(reader)], [Depends(administrator)]

RestoredService = Annotated[Service, Depends(restored)]
Project = Annotated[
    str | None,
    Query(
        max_length=1000,
        # Not empty: `?project=$UNSET` must not write to the space that every project reads.
        pattern=r"^[\w./-]+$",
        description="The project's id or path in GitLab, a group's path, or `shared`",
    ),
]
