"""What every endpoint shares: routing, parameters, rights, pages and errors."""

import json
import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlencode

from app.sandbox.accounts import Role, Token
from app.sandbox.group import Group
from app.sandbox.hooks import Json
from app.sandbox.instance import Instance
from app.sandbox.merge_request import MergeRequest
from app.sandbox.project import Project

T = TypeVar("T")

_PAGE, _LARGEST_PAGE = 20, 100


class ApiError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]
    body: bytes

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> list[tuple[str, str]]:
        return parse_qsl(self.target.partition("?")[2])


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


def reply(content: object, status: int = 200) -> Reply:
    body = json.dumps(content, default=_timestamp).encode()
    return Reply(status, body, {"Content-Type": "application/json"})


def failure(status: int, message: str) -> Reply:
    return reply({"message": f"{status} {message}"}, status)


def first(items: Iterable[T], noun: str) -> T:
    for item in items:
        return item
    raise ApiError(404, f"{noun} Not Found")


@dataclass(frozen=True)
class Call:
    """An authenticated request, with the `:names` of its route."""

    instance: Instance
    request: Request
    token: Token
    names: dict[str, str]

    @cached_property
    def params(self) -> Json:
        body = self.request.body.decode(errors="replace")
        if "json" not in self.request.headers.get("content-type", ""):
            return dict(self.request.query + parse_qsl(body))
        try:
            return dict(self.request.query) | dict(json.loads(body or "{}"))
        except (ValueError, TypeError):
            raise ApiError(400, "Bad request - the body is not a JSON object") from None

    @cached_property
    def project(self) -> Project:
        visible = (p for p in self.instance.projects if p.role(self.token.user))
        name = self.names["project"].lower()
        return first((p for p in visible if name in (str(p.id), p.path.lower())), "Project")

    @cached_property
    def group(self) -> Group:
        name = self.names["group"].lower()
        named = (g for g in self.instance.groups if name in (str(g.id), g.path.lower()))
        return first((g for g in named if g.is_visible_to(self.token.user)), "Group")

    @cached_property
    def merge_request(self) -> MergeRequest:
        requests = self.project.merge_requests
        return first((r for r in requests if str(r.iid) == self.names["iid"]), "Merge Request")

    def require(self, role: Role) -> None:
        if self.project.role(self.token.user) < role:
            raise ApiError(403, "Forbidden")

    def needs(self, name: str) -> Any:
        if self.params.get(name) in (None, ""):
            raise ApiError(400, f"Bad request - {name} is missing")
        return self.params[name]

    def flag(self, name: str) -> bool:
        return str(self.params.get(name)).lower() in ("true", "1")

    def number(self, name: str, default: int) -> int:
        value = str(self.params.get(name, default))
        if not value.isdecimal():
            raise ApiError(400, f"Bad request - {name} is invalid")
        return int(value) or default

    def between(self, moment: datetime | None, earliest: str, latest: str) -> bool:
        """Whether the moment passes the two named filters, where they are given."""
        low, high = self._moment(earliest), self._moment(latest)
        if moment is None:
            return not (low or high)
        return (low or moment) <= moment <= (high or moment)

    def commit(self, ref: str | None) -> str:
        found = self.project.repository.resolve(ref or self.project.default_branch)
        return first(filter(None, [found]), "Commit")

    def page(self, items: Sequence[T], show: Callable[[T], object]) -> Reply:
        number, size = self.number("page", 1), min(self.number("per_page", _PAGE), _LARGEST_PAGE)
        last = max(math.ceil(len(items) / size), 1)
        page = reply([show(item) for item in items[(number - 1) * size : number * size]])
        page.headers.update(
            {
                "X-Page": str(number),
                "X-Per-Page": str(size),
                "X-Total": str(len(items)),
                "X-Total-Pages": str(last),
                "X-Next-Page": str(number + 1) if number < last else "",
            }
        )
        if number < last:
            query = [pair for pair in self.request.query if pair[0] != "page"]
            address = f"{self.instance.url}/api/v4{self.request.path}"
            following = urlencode([*query, ("page", number + 1)])
            page.headers["Link"] = f'<{address}?{following}>; rel="next"'
        return page

    def _moment(self, name: str) -> datetime | None:
        if name not in self.params:
            return None
        try:
            moment = datetime.fromisoformat(self.params[name])
        except ValueError:
            raise ApiError(400, f"Bad request - {name} is invalid") from None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


Handler = Callable[[Call], object]


@dataclass(frozen=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    role: Role
    handle: Handler


class Routes(list[Route]):
    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix

    def on(
        self, method: str, path: str, role: Role = Role.REPORTER
    ) -> Callable[[Handler], Handler]:
        """`role` is the least that a caller needs in the path's `:project`."""
        pattern = re.compile(re.sub(r":(\w+)", r"(?P<\1>[^/]+)", self.prefix + path))

        def add(handle: Handler) -> Handler:
            self.append(Route(method, pattern, role, handle))
            return handle

        return add


def _timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
