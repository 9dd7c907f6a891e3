"""OAuth's authorization code flow, with state and PKCE, and GitLab as the provider."""

import hmac
import secrets
from collections.abc import Mapping

import requests
from authlib.integrations.base_client import OAuthError
from authlib.integrations.requests_client import OAuth2Session

from app.gitlab.client import TIMEOUT_SECONDS
from app.gitlab.errors import UnavailableError
from app.settings import Settings
from memory_engine import PrecedentError

SCOPE = "read_api"
"""The least that lists a person's projects."""


class SignInError(PrecedentError):
    """GitLab did not vouch for the visitor."""


def begin(settings: Settings, callback: str) -> tuple[str, dict[str, str]]:
    """Where to send the browser, and what `finish` will need."""
    verifier = secrets.token_urlsafe(48)
    with _client(settings, callback) as client:
        address, state = client.create_authorization_url(
            f"{settings.gitlab_url}/oauth/authorize", code_verifier=verifier
        )
    return address, {"state": state, "verifier": verifier}


def finish(
    settings: Settings, callback: str, attempt: Mapping[str, str], answer: Mapping[str, str]
) -> str:
    """The person's access token, given the query with which the browser came back."""
    state = answer.get("state", "").encode(errors="replace")
    if not hmac.compare_digest(state, attempt["state"].encode()):
        raise SignInError("That answer belongs to another attempt to sign in. Start again.")
    if not answer.get("code"):
        raise SignInError("You did not authorize Precedent in GitLab, so you are not signed in.")
    try:
        with _client(settings, callback) as client:
            token = client.fetch_token(
                f"{settings.gitlab_url}/oauth/token",
                grant_type="authorization_code",
                code=answer["code"],
                code_verifier=attempt["verifier"],
                timeout=TIMEOUT_SECONDS,
                allow_redirects=False,
                verify=str(settings.gitlab_ca_file) if settings.gitlab_ca_file else True,
            )
        return str(token["access_token"])
    except OAuthError as error:
        if error.error == "invalid_client":
            advice = "Check PRECEDENT_GITLAB_CLIENT_ID and PRECEDENT_GITLAB_CLIENT_SECRET."
            raise SignInError(f"GitLab does not accept this application. {advice}") from None
        raise SignInError(
            "GitLab refused that sign-in. It may have expired: start again."
        ) from None
    except (requests.RequestException, ValueError, KeyError):
        raise UnavailableError(f"{settings.gitlab_url} gave no token. Try again soon.") from None


def _client(settings: Settings, callback: str) -> OAuth2Session:
    secret = settings.gitlab_client_secret
    return OAuth2Session(
        settings.gitlab_client_id,
        secret.get_secret_value() if secret else None,
        scope=SCOPE,
        redirect_uri=callback,
        code_challenge_method="S256",
    )
