import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.durability.bucket import Bucket
from app.durability.lease import Lease
from app.settings import Settings
from tests.support.servers import S3


class OneWriteASecond(BaseHTTPRequestHandler):
    """One object, with Cloud Storage's limit on writes to it."""

    def do_GET(self):
        self.answer(200 if self.server.content else 404, self.server.content)

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if self.server.refusals:
            self.answer(self.server.refusals.pop())
        elif time.monotonic() - self.server.written_at < 1:
            self.answer(429)
        else:
            self.server.content, self.server.written_at = content, time.monotonic()
            self.answer(200)

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("ETag", f'"{self.server.written_at}"')
        self.send_header("Last-Modified", self.date_time_string())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize("refusals", [[], [400]])
def test_a_lease_is_released_just_after_its_renewal(monkeypatch, refusals):
    with HTTPServer(("127.0.0.1", 0), OneWriteASecond) as server:
        server.content, server.written_at, server.refusals = b"", 0, []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        variables = S3(server.server_port).new_place()
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        lease = Lease(Bucket(Settings(backup_url=variables["PRECEDENT_BACKUP_URL"])), "old", 600)
        assert lease.renew()
        server.refusals += refusals
        lease.release()
        server.shutdown()
    assert server.content.startswith(b"nobody ")


def test_one_of_many_takes_a_free_lease(bucket):
    leases = [Lease(bucket, f"instance-{number}", 600) for number in range(8)]
    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(Lease.renew, leases)) == 1


def test_a_released_lease_passes_on_at_once(bucket):
    old, new = Lease(bucket, "old", 600), Lease(bucket, "new", 600)
    assert [old.renew(), new.renew()] == [True, False]
    new.release()
    assert [old.renew(), new.renew()] == [True, False]
    old.release()
    assert [new.renew(), old.renew()] == [True, False]


def test_a_lease_runs_out_only_when_it_is_not_renewed(bucket):
    now = 0
    old, new = (Lease(bucket, name, 20, clock=lambda: now) for name in ("old", "new"))
    for now in (0, 15, 30):  # noqa: B007
        assert [old.renew(), new.renew()] == [True, False]
    now = 49
    assert not new.renew()
    now = 50
    assert [new.renew(), old.renew()] == [True, False]


def test_a_restart_on_the_same_folder_need_not_wait(bucket):
    assert [Lease(bucket, "same", 600).renew() for _ in range(2)] == [True, True]
