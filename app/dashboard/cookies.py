"""Cookies that only the service can read, and that hold on each of its instances."""

import base64
import hmac
import json

from cryptography.fernet import Fernet, InvalidToken
from fastapi import Request, Response

from app.settings import Settings


def set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    # Behind a proxy that ends TLS, the request itself is plain HTTP.
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(name, value, seconds, secure=secure, httponly=True)


def seal(name: str, fields: dict[str, str], settings: Settings) -> str:
    # Padding would get the cookie quoted.
    return _cipher(name, settings).encrypt(json.dumps(fields).encode()).decode().rstrip("=")


def unseal(name: str, cookie: str, seconds: int, settings: Settings) -> dict[str, str] | None:
    """None if it is older than that, or is not this service's."""
    padded = (cookie + "=" * (-len(cookie) % 4)).encode(errors="replace")
    try:
        fields: dict[str, str] = json.loads(_cipher(name, settings).decrypt(padded, seconds))
    except InvalidToken:
        return None
    return fields


def _cipher(name: str, settings: Settings) -> Fernet:
    """The bot's token is in the key, so that a cookie is no help in guessing a weak API token."""
    assert settings.api_token
    assert settings.gitlab_token
    secret = f"{settings.api_token.get_secret_value()}\0{settings.gitlab_token.get_secret_value()}"
    return Fernet(base64.urlsafe_b64encode(hmac.digest(secret.encode(), name.encode(), "sha256")))
