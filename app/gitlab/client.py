"""Requests to one GitLab instance: time limits, pages, and errors that say what to do."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from itertools import count
from typing import Any, TypeVar
from urllib.parse import quote

import gitlab
import requests
from pydantic import BaseModel, ValidationError

from app.caching import cached_property
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError, has_status
from app.gitlab.markdown import inline
from app.gitlab.resources import User
from app.retries import Backoff, is_transient_status, retry_after
from app.settings import Settings
from memory_engine import TooLargeError
from memory_engine.code.secrets import REDACTED, mask

TIMEOUT_SECONDS = 30
LATE_SAVE_SECONDS = 40
"""GitLab works on a request for up to a minute, even after its sender has given up."""
RATE_LIMIT_BACKOFF = Backoff(attempts=3, first=1, longest=2)
"""A longer `Retry-After` ends the job's attempt, which frees its worker for other projects."""
HEADROOM = 0.5
"""The part of the rate limit that background work leaves to live reviews."""
LONGEST_PAUSE_SECONDS = 60

_TOKEN_ACCOUNT = re.compile(
    r"(project|group)_\d+_bot(\d*|_\w+)|service_account_(\w+_)?[0-9a-f]{32}|GitLabDuo"
)
"""The names that GitLab itself gives to bots."""

Resource = TypeVar("Resource", bound=BaseModel)


def encoded(name: object) -> str:
    """A project's or file's whole path, or a branch, as one segment of an address."""
    return quote(str(name), safe="")


class GitLab:
    """Every address is built from `GITLAB_URL` and a path, never taken from a reply."""

    def __init__(
        self,
        settings: Settings,
        sleep: Callable[[float], None] = time.sleep,
        timeout: float | None = None,
        *,
        bearer: str | None = None,
    ) -> None:
        """With `bearer`, a person's access token or OAuth token takes the place of the bot's."""
        settings.require("gitlab_token")
        self.url = settings.gitlab_url
        self.sleep = sleep
        token = None if bearer else settings.gitlab_token
        self._api = gitlab.Gitlab(
            self.url,
            private_token=token.get_secret_value() if token else None,
            oauth_token=bearer,
            ssl_verify=str(settings.gitlab_ca_file) if settings.gitlab_ca_file else True,
            timeout=timeout or TIMEOUT_SECONDS,
            user_agent="precedent-review",
        )
        self._secrets = settings.secrets()
        # Also as Markdown escapes them, unless that already redacts them by their shape.
        self._secrets += [shown for shown in map(inline, self._secrets) if REDACTED not in shown]
        self._scarce_until = 0.0
        self.replied_at = math.inf
        """The time of GitLab's latest reply by its own clock, if it says."""
        self._is_bot: dict[int, bool] = {}
        # python-gitlab's errors drop the headers, and its own wait on a 429 has no limit.
        self._api.session.hooks["response"] += [
            self._watch_rate,
            self._watch_clock,
            _raise_if_unavailable,
        ]

    @cached_property
    def bot(self) -> User:
        """Whose token this is."""
        return self.get(User, "/user")

    def is_bot(self, user: User) -> bool:
        """A service account may have any name, and a note does not say what its author is."""
        if _TOKEN_ACCOUNT.fullmatch(user.username):
            return True
        if user.id not in self._is_bot:
            with suppress(NoAccessError):
                self._is_bot[user.id] = self.get(User, f"/users/{user.id}").bot
        return self._is_bot.get(user.id, False)

    def get(self, kind: type[Resource], path: str, **query: object) -> Resource:
        return _parse(kind, _json(self._request("get", path, query_data=query)), path)

    def each(
        self, kind: type[Resource], path: str, per_page: int = 100, /, **query: object
    ) -> Iterator[Resource]:
        """Reads a page only when its first item is wanted."""
        previous = None
        for page in count(1):
            reply = self._request("get", path, query_data=query, page=page, per_page=per_page)
            items = _json(reply)
            if not isinstance(items, list):
                raise GitLabError(f"GitLab's reply to {path} is not a list.")
            if items == previous:  # an endpoint that ignores `page`
                return
            yield from (_parse(kind, item, path) for item in items)
            if not _has_next_page(reply, len(items), per_page):
                return
            previous = items

    def get_within(self, kind: type[Resource], path: str, limit: int, **query: object) -> Resource:
        """For a reply that has no pages, and may be of any size."""
        try:
            return _parse(kind, json.loads(self.download(path, limit, **query)), path)
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise GitLabError(f"GitLab's reply to {path} is not JSON.") from None

    def download(self, path: str, limit: int, **query: object) -> bytes:
        return b"".join(self.stream(path, limit, **query))

    def stream(self, path: str, limit: int, **query: object) -> Iterator[bytes]:
        """Raises `TooLargeError` past `limit` bytes, without reading the rest."""
        size = 0
        with self._request("get", path, query_data=query, streamed=True) as reply:
            try:
                for chunk in reply.iter_content(1 << 16):
                    size += len(chunk)
                    if size > limit:
                        raise TooLargeError(f"{path} is over {limit:,} bytes.")
                    yield chunk
            except requests.RequestException as error:
                raise UnavailableError(f"GitLab's reply to {path} broke off.") from error

    def post(self, path: str, **fields: object) -> None:
        """Not repeated when the reply is lost: the caller must first look at what is there."""
        self._request("post", path, post_data=self._without_secrets(fields))

    def put(self, path: str, **fields: object) -> None:
        self._request("put", path, post_data=self._without_secrets(fields))

    def delete(self, path: str) -> None:
        self._request("delete", path)

    def leave_headroom(self) -> None:
        """Wait for the rate limit's next period if this one is nearly used up."""
        if (seconds := self._scarce_until - time.time()) > 0:
            self.sleep(min(seconds, LONGEST_PAUSE_SECONDS))

    def _without_secrets(self, fields: dict[str, object]) -> dict[str, object]:
        """The service's own secrets have no shape by which redaction would know them."""
        if not isinstance(body := fields.get("body"), str):
            return fields
        return fields | {"body": mask(body, self._secrets)}

    def _watch_rate(self, reply: requests.Response, **_: object) -> None:
        values = [reply.headers.get(f"RateLimit-{x}", "") for x in ("Remaining", "Limit", "Reset")]
        if all(value.isdecimal() for value in values):
            remaining, limit, reset = map(int, values)
            self._scarce_until = reset if remaining < limit * HEADROOM else 0.0

    def _watch_clock(self, reply: requests.Response, **_: object) -> None:
        with suppress(ValueError):
            self.replied_at = parsedate_to_datetime(reply.headers.get("Date", "")).timestamp()

    def _request(self, verb: str, path: str, **options: Any) -> requests.Response:
        send = partial(self._send, verb, path, **options)
        return RATE_LIMIT_BACKOFF.run(send, lambda error: has_status(error, 429), self.sleep)

    def _send(self, verb: str, path: str, **options: Any) -> requests.Response:
        try:
            return self._api.http_request(verb, path, **options)
        except gitlab.GitlabAuthenticationError as error:
            raise GitLabError(
                f"{self.url} refused GITLAB_TOKEN: is it still valid?", 401
            ) from error
        except gitlab.GitlabError as error:
            kind = NoAccessError if error.response_code in (403, 404) else GitLabError
            message = f"GitLab answered {verb.upper()} {path} with {str(error)[:300]}"
            raise kind(message, error.response_code) from error
        except requests.exceptions.SSLError as error:
            advice = "If a private authority signed its certificate, set GITLAB_CA_FILE."
            raise UnavailableError(f"No secure connection to {self.url}. {advice}") from error
        except requests.RequestException as error:
            may_be_saved = verb == "post" and isinstance(error, requests.ReadTimeout)
            message = f"No answer from {self.url} ({type(error).__name__})."
            wait = LATE_SAVE_SECONDS if may_be_saved else 0
            raise UnavailableError(message, retry_after=wait) from error


def _raise_if_unavailable(reply: requests.Response, **_: object) -> None:
    status = reply.status_code
    if is_transient_status(status):
        reply.close()
        request = f"{reply.request.method} {reply.request.path_url.partition('?')[0]}"
        message = f"GitLab answered {request} with {status}."
        raise UnavailableError(message, status, retry_after(reply.headers))


def _has_next_page(reply: requests.Response, size: int, per_page: int) -> bool:
    if "X-Next-Page" in reply.headers or reply.links:
        return size > 0 and bool(reply.headers.get("X-Next-Page") or "next" in reply.links)
    # Some releases send no paging headers, and may keep to their default of 20 a page.
    return size >= min(per_page, 20)


def _json(reply: requests.Response) -> Any:
    try:
        return reply.json()
    except ValueError:
        address = reply.url.partition("?")[0]
        raise GitLabError(f"{address} did not answer in JSON: is GITLAB_URL right?") from None


def _parse(kind: type[Resource], fields: object, path: str) -> Resource:
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        raise GitLabError(f"GitLab's reply to {path}: {field}: {problem['msg']}.") from None
