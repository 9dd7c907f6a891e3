"""The instance, served on loopback."""

import contextlib
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from app.sandbox.api import answer
from app.sandbox.api.calls import Reply, Request, failure
from app.sandbox.faults import Fault
from app.sandbox.instance import Instance
from app.sandbox.oauth import OAuthProvider
from app.sandbox.rate_limit import RateLimit

_POLL_SECONDS = 0.01


class Sandbox(Instance):
    """A GitLab that runs inside a `with` block and leaves nothing behind."""

    def __init__(self, sub_path: str = "", clock: Callable[[], float] = time.time) -> None:
        self._server = _Server(("127.0.0.1", 0), partial(_Handler, self))
        self._folder = tempfile.TemporaryDirectory(prefix="precedent-sandbox-")
        self._api_root = f"{sub_path}/api/v4"
        self._oauth_root = f"{sub_path}/oauth"
        self.oauth = OAuthProvider(self)
        self._lock = threading.Lock()
        self._hangs: list[Fault] = []
        self.faults: list[Fault] = []
        self.requests: list[str] = []
        self._rate_limit: RateLimit | None = None
        url = f"http://127.0.0.1:{self._server.server_port}{sub_path}"
        super().__init__(url, Path(self._folder.name), clock)

    def __enter__(self) -> Self:
        serve = partial(self._server.serve_forever, _POLL_SECONDS)
        threading.Thread(target=serve, name="sandbox", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        for fault in self._hangs:
            fault.release()
        self._server.shutdown()
        self._server.server_close()
        self._folder.cleanup()

    def fail(
        self,
        method: str,
        pattern: str,
        status: int = 500,
        *,
        retry_after: int | None = None,
        times: int | None = 1,
    ) -> Fault:
        return self._add(Fault(method, pattern, times, status, retry_after))

    def hang(self, method: str, pattern: str, *, times: int | None = 1) -> Fault:
        self._hangs.append(Fault(method, pattern, times, hangs=True))
        return self._add(self._hangs[-1])

    def lose_reply(self, method: str, pattern: str, *, times: int | None = 1) -> Fault:
        """Do what was asked, then drop the connection."""
        return self._add(Fault(method, pattern, times, loses_reply=True))

    def before(
        self, method: str, pattern: str, action: Callable[[], object], *, times: int | None = 1
    ) -> Fault:
        """Let something happen just ahead of a request, such as a push during a review."""
        return self._add(Fault(method, pattern, times, action=action))

    def limit_rate(self, per_minute: int) -> RateLimit:
        """From now on, send the `RateLimit-` headers, and 429 for a request past the limit."""
        self._rate_limit = RateLimit(per_minute)
        return self._rate_limit

    def respond(
        self, method: str, target: str, headers: dict[str, str], body: bytes
    ) -> Reply | None:
        """None drops the connection."""
        if target.startswith(f"{self._oauth_root}/"):
            path = target.removeprefix(self._oauth_root)
            return self.oauth.answer(Request(method, path, headers, body))
        if not target.startswith(f"{self._api_root}/"):
            return self._page(target)
        request = Request(method, target.removeprefix(self._api_root), headers, body)
        with self._lock:
            self.requests.append(f"{method} {request.target}")
            limits = self._rate_limit.count(self.clock()) if self._rate_limit else {}
            if "Retry-After" in limits:
                return Reply(429, b"Retry later\n", limits)
            fault = next((f for f in self.faults if f.strikes(method, request.path)), None)
        reply = self._suffer(fault, request) if fault else answer(self, request)
        if reply:
            reply.headers.update(limits)
        return reply

    def _page(self, path: str) -> Reply:
        """Plain text at a merge request's address, so that the demo's links lead somewhere."""
        for project in self.projects:
            for found in project.merge_requests:
                if urlsplit(found.web_url).path == path:
                    diffs = (f"{p.new_path}\n{p.body}" for p in found.versions[-1].patches)
                    heading = f"!{found.iid} {found.title} ({found.state})"
                    notes = (f"{note.author.username}:\n{note.body}" for note in found.notes)
                    page = "\n\n".join([heading, found.description, *diffs, *notes])
                    return Reply(200, page.encode(), {"Content-Type": "text/plain; charset=utf-8"})
        return failure(404, "Not Found")

    def _add(self, fault: Fault) -> Fault:
        self.faults.append(fault)
        return fault

    def _suffer(self, fault: Fault, request: Request) -> Reply | None:
        fault.reached.set()
        if fault.hangs:
            fault.released.wait()
            return None
        if fault.status:
            reply = failure(fault.status, HTTPStatus(fault.status).phrase)
            if fault.retry_after is not None:
                reply.headers["Retry-After"] = str(fault.retry_after)
            return reply
        if fault.action:
            fault.action()
        reply = answer(self, request)
        return None if fault.loses_reply else reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, sandbox: Sandbox, *args: Any) -> None:
        self.sandbox = sandbox
        # A caller that is killed mid-request is part of many tests.
        with contextlib.suppress(ConnectionError):
            super().__init__(*args)

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.sandbox.respond(self.command, self.path, headers, body)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply.status)
        for name, value in {**reply.headers, "Content-Length": str(len(reply.body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = _serve  # noqa: N815

    def date_time_string(self, timestamp: float | None = None) -> str:
        return super().date_time_string(self.sandbox.clock())

    def log_message(self, *_: object) -> None:
        pass
