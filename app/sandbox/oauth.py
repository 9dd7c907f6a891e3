"""GitLab as an OAuth provider: the authorization code flow, for which it demands PKCE."""

import base64
import hashlib
import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote_plus, urlencode

from app.sandbox.accounts import User
from app.sandbox.api.calls import Reply, Request, failure, reply
from app.sandbox.instance import Instance

TOKEN_SECONDS = 7200


@dataclass(frozen=True)
class Application:
    id: str
    secret: str
    redirect_uri: str


@dataclass(frozen=True)
class _Grant:
    application: Application
    user: User
    scope: str
    challenge: str


class OAuthProvider:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._applications: dict[str, Application] = {}
        self._grants: dict[str, _Grant] = {}
        self.consenting: User | None = None
        """Who is at the browser and presses Authorize. With None, they press Deny."""

    def register(self, redirect_uri: str) -> Application:
        made = Application(secrets.token_hex(32), f"gloas-{secrets.token_hex(32)}", redirect_uri)
        self._applications[made.id] = made
        return made

    def answer(self, request: Request) -> Reply:
        if (request.method, request.path) == ("GET", "/authorize"):
            return self._authorize(dict(request.query))
        if (request.method, request.path) == ("POST", "/token"):
            return self._exchange(request)
        return failure(404, "Not Found")

    def _authorize(self, asked: dict[str, str]) -> Reply:
        application = self._applications.get(asked.get("client_id", ""))
        if not application or asked.get("redirect_uri") != application.redirect_uri:
            return failure(400, "The redirect URI included is not valid.")
        if (asked.get("response_type"), asked.get("code_challenge_method")) != ("code", "S256"):
            return failure(400, "The request is missing a required parameter.")
        answer = {"error": "access_denied"}
        if self.consenting:
            answer = {"code": secrets.token_hex(32)}
            scope, challenge = asked.get("scope", ""), asked.get("code_challenge", "")
            self._grants[answer["code"]] = _Grant(application, self.consenting, scope, challenge)
        query = urlencode(answer | {"state": asked.get("state", "")})
        return Reply(302, headers={"Location": f"{application.redirect_uri}?{query}"})

    def _exchange(self, request: Request) -> Reply:
        form = dict(parse_qsl(request.body.decode()))
        application = self._client(request, form)
        if not application:
            return reply({"error": "invalid_client"}, 401)
        grant = self._grants.pop(form.get("code", ""), None)
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        if (
            not grant
            or (grant.application, grant.challenge) != (application, challenge)
            or form.get("redirect_uri") != application.redirect_uri
        ):
            return reply({"error": "invalid_grant"}, 400)
        # An OAuth token has no prefix by which redaction would know it.
        token = self._instance.add_token(grant.user, tuple(grant.scope.split()), prefix="")
        return reply({"access_token": token, "token_type": "Bearer", "expires_in": TOKEN_SECONDS})

    def _client(self, request: Request, form: dict[str, str]) -> Application | None:
        name, secret = form.get("client_id", ""), form.get("client_secret", "")
        if basic := request.headers.get("authorization", "").removeprefix("Basic "):
            name, _, secret = map(unquote_plus, base64.b64decode(basic).decode().partition(":"))
        application = self._applications.get(name)
        return application if application and application.secret == secret else None
