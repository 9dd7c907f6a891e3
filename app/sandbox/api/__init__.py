"""The part of GitLab's REST API that Precedent uses."""

import re
from urllib.parse import unquote

from app.sandbox.accounts import Token
from app.sandbox.api import (
    discussions,
    groups,
    hooks,
    merge_requests,
    pipelines,
    projects,
    repositories,
)
from app.sandbox.api.calls import ApiError, Call, Reply, Request, failure, reply
from app.sandbox.instance import Instance

_ROUTES = [
    *projects.routes,
    *groups.routes,
    *hooks.routes,
    *repositories.routes,
    *merge_requests.routes,
    *discussions.routes,
    *pipelines.routes,
]
_OPEN_TO_JOBS = re.compile(r"/merge_requests(/\d+(/notes(/\d+)?)?)?$|/repository/files/[^/]+/raw$")


def answer(instance: Instance, request: Request) -> Reply:
    method = "GET" if request.method == "HEAD" else request.method
    try:
        token = _authenticate(instance, request, writes=method != "GET")
        for route in _ROUTES:
            if route.method == method and (found := route.pattern.fullmatch(request.path)):
                names = {name: unquote(value) for name, value in found.groupdict().items() if value}
                call = Call(instance, request, token, names)
                if "project" in names:
                    call.require(route.role)
                result = route.handle(call)
                created = 201 if method == "POST" else 200
                return result if isinstance(result, Reply) else reply(result, created)
    except ApiError as error:
        return failure(error.status, error.message)
    return reply({"error": "404 Not Found"}, 404)


def _authenticate(instance: Instance, request: Request, *, writes: bool) -> Token:
    headers = request.headers
    personal = headers.get("private-token") or headers.get("authorization", "").partition(" ")[2]
    token = instance.tokens.get(personal or headers.get("job-token", ""))
    if token is None or (token.expires_at and token.expires_at <= instance.now().date()):
        raise ApiError(401, "Unauthorized")
    if token.job and (writes or not _OPEN_TO_JOBS.search(request.path)):
        raise ApiError(401, "Unauthorized")
    enough = {"api"} if writes else {"api", "read_api"}
    if enough.isdisjoint(token.scopes) and request.path != "/personal_access_tokens/self":
        raise ApiError(403, "insufficient_scope")
    return token
