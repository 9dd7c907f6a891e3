"""Who is visiting, and whether a form really came from one of these pages."""

import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass

from fastapi import HTTPException, Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer

from app.access.errors import UnknownTokenError
from app.access.rights import API_TOKEN, READ_TOKEN, Rights
from app.access.tokens import Tokens, service_rights
from app.dashboard.cookies import seal, set_cookie, unseal
from app.dashboard.site import Site
from app.routes.access import as_sent
from app.settings import Settings

COOKIE = "precedent_session"
SESSION_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Visitor:
    rights: Rights
    csrf: str = ""
    """What its forms must carry. Empty with a Bearer token, which no browser sends by itself."""


async def identify(request: Request, site: Site) -> Visitor | None:
    if not site.service:
        return Visitor(API_TOKEN, site.csrf)
    tokens: Tokens = request.app.state.tokens
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    bearer, token = scheme.lower() == "bearer", as_sent(credentials.strip())
    if bearer and (rights := service_rights(token, site.settings)):
        return Visitor(rights)
    # A sign-in proxy in front of the service may have added a Bearer token of its own.
    if visitor := await _of_session(request.cookies.get(COOKIE, ""), tokens, site.settings):
        return visitor
    return Visitor(await tokens.rights(token)) if bearer else None


async def _of_session(cookie: str, tokens: Tokens, settings: Settings) -> Visitor | None:
    for rights in (API_TOKEN, READ_TOKEN):
        if signer := _signer(rights, settings):
            with suppress(BadData):
                return Visitor(rights, signer.loads(cookie, max_age=SESSION_SECONDS))
    if session := unseal(COOKIE, cookie, SESSION_SECONDS, settings):
        with suppress(UnknownTokenError):  # It has expired or was revoked.
            return Visitor(await tokens.rights(session["token"]), session["csrf"])
    return None


def start_session(request: Request, response: Response, token: str, settings: Settings) -> None:
    """A person's token stays with their browser, encrypted, since GitLab must be asked again."""
    csrf, rights = secrets.token_urlsafe(), service_rights(token, settings)
    if signer := rights and _signer(rights, settings):
        cookie = signer.dumps(csrf)
    else:
        cookie = seal(COOKIE, {"token": token, "csrf": csrf}, settings)
    set_cookie(request, response, COOKIE, cookie, SESSION_SECONDS)


def check_site(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "That form came from another site, so nothing was done.")


def check_csrf(visitor: Visitor, offered: str) -> None:
    given = offered.encode(errors="replace")
    if visitor.csrf and not hmac.compare_digest(visitor.csrf.encode(), given):
        raise HTTPException(403, "That form is out of date. Reload its page and send it again.")


def _signer(rights: Rights, settings: Settings) -> URLSafeTimedSerializer | None:
    """Keyed by the service's token, so a session holds on every instance and ends with it."""
    token = settings.api_token if rights == API_TOKEN else settings.read_token
    return URLSafeTimedSerializer(token.get_secret_value(), salt=COOKIE) if token else None
