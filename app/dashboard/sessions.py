"""Who is visiting, and whether a form really came from one of these pages."""

import hmac
import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from fastapi import HTTPException, Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer

from app.dashboard.site import Site
from app.routes.access import Role, role_of
from app.settings import Settings

COOKIE = "precedent_session"
SESSION_SECONDS = 12 * 3600


@dataclass(frozen=True)
class Visitor:
    role: Role
    csrf: str = ""
    """What its forms must carry. Empty with a Bearer token, which no browser sends by itself."""


def identify(request: Request, site: Site) -> Visitor | None:
    if not site.service:
        return Visitor("administrator", site.csrf)
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    bearer = scheme.lower() == "bearer"
    if bearer and (role := role_of(token.strip().encode("latin-1"), site.settings)):
        return Visitor(role)
    # A sign-in proxy in front of the service may have added a Bearer token of its own.
    for role in get_args(Role):
        if signer := _signer(role, site.settings):
            with suppress(BadData):
                cookie = request.cookies.get(COOKIE, "")
                return Visitor(role, signer.loads(cookie, max_age=SESSION_SECONDS))
    if bearer:
        raise HTTPException(401, "That token is not this service's.")
    return None


def start_session(request: Request, response: Response, role: Role, settings: Settings) -> None:
    signer = _signer(role, settings)
    assert signer
    # Behind a proxy that ends TLS, the request itself is plain HTTP.
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    cookie = signer.dumps(secrets.token_urlsafe())
    response.set_cookie(COOKIE, cookie, SESSION_SECONDS, secure=secure, httponly=True)


def check_site(request: Request) -> None:
    if request.headers.get("sec-fetch-site", "none") not in ("same-origin", "none"):
        raise HTTPException(403, "That form came from another site, so nothing was done.")


def check_csrf(visitor: Visitor, offered: str) -> None:
    given = offered.encode(errors="replace")
    if visitor.csrf and not hmac.compare_digest(visitor.csrf.encode(), given):
        raise HTTPException(403, "That form is out of date. Reload its page and send it again.")


def _signer(role: Role, settings: Settings) -> URLSafeTimedSerializer | None:
    """Keyed by the role's token, so a session holds on every instance and ends with the token."""
    token = settings.api_token if role == "administrator" else settings.read_token
    return URLSafeTimedSerializer(token.get_secret_value(), salt=COOKIE) if token else None
