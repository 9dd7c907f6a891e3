"""Exchange a space with the service. Both ways are merges, so either is safe to repeat."""

import io
import json
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import IO, Any

import httpx

from app.durability.packing import pack_whole
from app.memory.transfer import merge_file, space_parts
from app.retries import Backoff, RetryableError, is_transient_status, retry_after
from memory_engine import PrecedentError, Space
from memory_engine.layers import layers_of
from memory_engine.store.records import GROUPS_MARK, Contents, groups_in
from memory_engine.store.transfer import write_lines

BODY_BYTES = 8 * 2**20
"""Before gzip. Cloud Run takes 32 MiB, but a smaller part is quicker to merge and to resend."""
BACKOFF = Backoff(attempts=4, first=1, longest=30)
RECONNECTING = Backoff(attempts=7, first=1, longest=30)
"""About a minute, which is time for a restart."""

_TOKENS = (
    "A push needs PRECEDENT_API_TOKEN; a pull, that or PRECEDENT_READ_TOKEN. Where the service has"
    " GitLab sign-in, either may be your own GitLab token."
)
_COUNTS = ("added", "updated", "skipped")

Track = Callable[[Sequence[bytes]], Iterable[bytes]]


class _CutOffError(RetryableError):
    """The service was there, and now the connection has ended or none can be made."""


class NotAllowedError(PrecedentError):
    """The service knows the token, but its role is too low."""


class Service:
    def __init__(self, url: str, token: str, sleep: Callable[[float], None] = time.sleep) -> None:
        if not url.startswith(("http://", "https://")):
            raise PrecedentError(f"{url!r} is not an address like https://precedent.example.com.")
        self._url = url.rstrip("/").removesuffix("/sync-memory") + "/sync-memory"
        self._headers = {b"Authorization": b"Bearer " + token.encode()}
        self._sleep = sleep
        self._was_reached = False

    def push(self, space: Space, project: str | None, track: Track = iter) -> dict[str, Any]:
        """With no project, just the lessons go, to the service's shared space."""
        totals: Counter[str] = Counter()
        reply: dict[str, Any] = {}
        notes: dict[str, None] = {}
        for body in track(_bodies(space, lessons_only=not project)):
            received = io.BytesIO()
            self._request("POST", project, body, received)
            reply = _json(received.getvalue())
            if not all(isinstance(reply.get(name), int) for name in _COUNTS):
                raise PrecedentError(f"{self._url} doesn't answer as Precedent does.")
            totals.update({name: reply[name] for name in _COUNTS})
            erased = reply.get("erased")  # An earlier release doesn't count these.
            totals.update(erased=erased if isinstance(erased, int) else 0)
            notes[str(reply.get("note") or "")] = None
        return {"space": reply.get("space"), **totals, "note": " ".join(filter(None, notes))}

    def pull(self, space: Space, project: str | None) -> list[dict[str, Any]]:
        """The project's space and its groups' lessons. With no project, the shared lessons."""
        done, headers = self._pull(space, project)
        space.set_mark(GROUPS_MARK, groups_in(headers.get("Precedent-Groups", "").split()) or None)
        return [done, *(self._pull(group, group.name)[0] for group in layers_of(space)[1:-1])]

    def _pull(self, space: Space, name: str | None) -> tuple[dict[str, Any], httpx.Headers]:
        with tempfile.TemporaryDirectory(prefix="precedent-") as folder:
            file = Path(folder, "download")
            with file.open("wb") as received:
                headers = self._request("GET", name, None, received)
            return merge_file(space, file), headers

    def _request(
        self, method: str, project: str | None, body: bytes | None, received: IO[bytes]
    ) -> httpx.Headers:
        query = {"project": project} if project else {}
        timeout = httpx.Timeout(300, connect=15)
        try:
            with httpx.Client(headers=self._headers, timeout=timeout) as http:
                request = http.build_request(method, self._url, params=query, content=body)
                attempt = partial(self._attempt, http, request, received)
                reconnecting = partial(RECONNECTING.run, attempt, _is_cut_off, self._sleep)
                return BACKOFF.run(reconnecting, lambda error: not _is_cut_off(error), self._sleep)
        except (httpx.HTTPError, httpx.InvalidURL, _CutOffError) as error:
            raise PrecedentError(
                f"Can't reach {self._url} ({error}). It is safe to run `sync` again."
            ) from None

    def _attempt(
        self, http: httpx.Client, request: httpx.Request, received: IO[bytes]
    ) -> httpx.Headers:
        try:
            with closing(http.send(request, stream=True)) as response:
                self._was_reached = True
                _check(response)
                received.seek(0)
                received.truncate()
                received.writelines(response.iter_bytes())
                return response.headers
        except (httpx.NetworkError, httpx.RemoteProtocolError) as error:
            if isinstance(error, httpx.ConnectError) and not self._was_reached:
                raise  # More likely a wrong address than a restart.
            self._was_reached = True
            raise _CutOffError(str(error)) from None


def _bodies(space: Space, *, lessons_only: bool) -> list[bytes]:
    """Each is an export of its own, and they merge to the whole in any order."""
    keep = Contents.only_lessons if lessons_only else Contents.without_marks
    held: list[Contents] = []
    bodies, size = [], 0
    for part in map(keep, space_parts([space])):
        if size >= BODY_BYTES:
            bodies.append(pack_whole(held))
            held, size = [], 0
        held.append(part)
        size += sum(map(len, write_lines([part])))
    return [*bodies, pack_whole(held)]


def _is_cut_off(error: RetryableError) -> bool:
    return isinstance(error, _CutOffError)


def _check(response: httpx.Response) -> None:
    if response.is_success:
        return
    response.read()
    if response.status_code == 403:
        raise NotAllowedError(_refusal(response))
    if not is_transient_status(response.status_code):
        raise PrecedentError(_refusal(response))
    error = RetryableError(_refusal(response))
    error.retry_after = retry_after(response.headers)
    raise error


def _json(body: bytes) -> dict[str, Any]:
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _refusal(response: httpx.Response) -> str:
    said = str(_json(response.content).get("detail") or response.reason_phrase).rstrip(".")
    message = f"The service answered {response.status_code}: {said}."
    if response.is_redirect:
        return f"{message} Give the address that it names, {response.headers.get('Location')}."
    if response.status_code == 401:
        return f"{message} {_TOKENS}"
    return message
