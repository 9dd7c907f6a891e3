"""Whether a webhook came from GitLab."""

import base64
import binascii
import hmac
from collections.abc import Mapping

SIGNING_PREFIX = "whsec_"
MAX_AGE_SECONDS = 300


def claims_authenticity(headers: Mapping[str, str], secret: str) -> bool:
    """False when no body could make the request authentic, so that none need be read."""
    return _has_token(headers, secret) or (
        secret.startswith(SIGNING_PREFIX) and "webhook-signature" in headers
    )


def is_authentic(headers: Mapping[str, str], body: bytes, secret: str, now: float) -> bool:
    """`secret` is the hook's secret token or its signing token. Header names are in lower case."""
    return _has_token(headers, secret) or _is_signed(headers, body, secret, now)


def _has_token(headers: Mapping[str, str], secret: str) -> bool:
    # HTTP servers decode headers as Latin-1, while GitLab sends the token as UTF-8.
    token = headers.get("x-gitlab-token", "").encode("latin-1", "replace")
    return bool(secret) and hmac.compare_digest(token, secret.encode())


def _is_signed(headers: Mapping[str, str], body: bytes, secret: str, now: float) -> bool:
    timestamp = headers.get("webhook-timestamp", "")
    try:
        key = base64.b64decode(secret.removeprefix(SIGNING_PREFIX), validate=True)
        fresh = abs(now - int(timestamp)) <= MAX_AGE_SECONDS
    except (binascii.Error, ValueError, OverflowError):
        return False
    if not (secret.startswith(SIGNING_PREFIX) and key and fresh):
        return False
    signed = f"{headers.get('webhook-id', '')}.{timestamp}.".encode() + body
    expected = b"v1," + base64.b64encode(hmac.digest(key, signed, "sha256"))
    offered = headers.get("webhook-signature", "").split()
    return any(hmac.compare_digest(signature.encode(), expected) for signature in offered)
