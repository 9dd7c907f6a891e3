"""Who may call a route, and what a route is given."""

from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from fastapi.params import Depends as Dependency
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from app.access.rights import Level
from app.access.tokens import Tokens
from app.access.view import View

bearer = HTTPBearer(
    auto_error=False,
    description="PRECEDENT_API_TOKEN, PRECEDENT_READ_TOKEN for reading, or with"
    " PRECEDENT_GITLAB_SIGN_IN a person's GitLab token",
)


def as_sent(header: str) -> str:
    """Headers were decoded as Latin-1."""
    return header.encode("latin-1").decode(errors="replace")


async def view_of(
    request: Request, offered: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)]
) -> View:
    if not offered:
        advice = "Send the header `Authorization: Bearer` with a token."
        raise HTTPException(401, advice, headers={"WWW-Authenticate": "Bearer"})
    tokens: Tokens = request.app.state.tokens
    return View(request.app.state.service, await tokens.rights(as_sent(offered.credentials)))


TheView = Annotated[View, Depends(view_of)]


def _needs(level: Level) -> list[Dependency]:
    """An early refusal, before a body is read. The view decides for each space."""

    async def check(view: TheView) -> None:
        view.rights.require_somewhere(level)

    return [Depends(check)]


READER, DEVELOPER = _needs(Level.REPORTER), _needs(Level.DEVELOPER)
MAINTAINER, ADMINISTRATOR = _needs(Level.MAINTAINER), _needs(Level.ADMINISTRATOR)


def restored(view: TheView) -> View:
    view.wait_until_restored()
    return view


RestoredView = Annotated[View, Depends(restored)]
Project = Annotated[
    str | None,
    Query(
        max_length=1000,
        # Not empty: `?project=$UNSET` must not write to the space that every project reads.
        pattern=r"^[\w./-]+$",
        description="The project's id or path in GitLab, a group's path, or `shared`",
    ),
]
