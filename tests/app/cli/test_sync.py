import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.cli.sync import Service
from memory_engine import PrecedentError
from tests.support.servers import free_ports


@pytest.fixture
def answering():
    """The address of a server that gives every request one reply."""

    def serve(status, headers):
        server.reply = status, headers
        return f"http://127.0.0.1:{server.server_port}"

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if not server.reply[0]:
                return
            self.send_response(server.reply[0])
            for header in server.reply[1].items():
                self.send_header(*header)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield serve
        server.shutdown()


@pytest.mark.parametrize(("asked", "wanted"), [("5", [5, 5, 5]), ("", [1, 2, 4]), ("999", [])])
def test_a_busy_service_is_asked_again_unless_it_wants_a_long_wait(space, answering, asked, wanted):
    waits = []
    with pytest.raises(PrecedentError, match="answered 503"):
        Service(answering(503, {"Retry-After": asked}), "token", waits.append).push(space, "7")
    assert waits == wanted


@pytest.mark.parametrize(
    ("status", "cause"), [(200, "doesn't answer as Precedent"), (307, "address that it names")]
)
def test_another_program_or_a_redirect_is_no_success(space, answering, status, cause):
    with pytest.raises(PrecedentError, match=cause):
        Service(answering(status, {"Location": "/login"}), "token").push(space, "7")


def test_a_wrong_address_is_not_tried_again(space):
    waits, (port,) = [], free_ports(1)
    with pytest.raises(PrecedentError, match="Can't reach"):
        Service(f"http://127.0.0.1:{port}", "token", waits.append).push(space, "7")
    assert waits == []


def test_a_dropped_connection_is_tried_again_for_a_minute(space, answering):
    waits = []
    with pytest.raises(PrecedentError, match="safe to run `sync` again"):
        Service(answering(None, {}), "token", waits.append).push(space, "7")
    assert waits == [1, 2, 4, 8, 16, 30]
