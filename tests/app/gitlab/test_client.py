import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from app.gitlab import client
from app.gitlab.client import GitLab
from app.gitlab.errors import GitLabError, UnavailableError
from app.gitlab.project import Project
from app.gitlab.resources import Named
from app.jobs.workflow import retry_delay
from app.settings import Settings
from memory_engine import TooLargeError


@contextmanager
def serving(reply):
    """A server that gives `reply(path)`, and the token of each request that it got."""
    tokens = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["PRIVATE-TOKEN"])
            status, headers, body = reply(self.path)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", tokens
        server.shutdown()


def client_of(url, sleep=None):
    return GitLab(Settings(gitlab_url=url, gitlab_token="the-token"), sleep)


def test_the_token_follows_neither_a_page_link_nor_a_redirect():
    with serving(lambda _: (200, {}, b'{"name": "far"}')) as (other, leaked):

        def reply(path):
            if "moved" in path:
                return 302, {"Location": other}, b""
            if "page=1&" in path:
                return 200, {"Link": f'<{other}/x>; rel="next"'}, b'[{"name": "one"}]'
            return 200, {}, b'[{"name": "two"}]'

        with serving(reply) as (url, _):
            assert [item.name for item in client_of(url).each(Named, "/x")] == ["one", "two"]
            assert client_of(url).get(Named, "/moved").name == "far"
    assert leaked == [None]


def test_a_sign_in_page_in_place_of_the_api_is_explained():
    with (
        serving(lambda _: (200, {}, b"<html>")) as (url, _),
        pytest.raises(GitLabError, match="is GITLAB_URL right"),
    ):
        client_of(url).get(Named, "/x")


def test_a_download_stops_at_its_limit():
    with serving(lambda _: (200, {}, b"x" * 100)) as (url, _), pytest.raises(TooLargeError):
        client_of(url).download("/x", 99)


@pytest.mark.parametrize(("remaining", "waits"), [("10", [60]), ("90", [])])
def test_background_work_leaves_half_of_the_rate_limit(remaining, waits):
    limits = {"RateLimit-Remaining": remaining, "RateLimit-Limit": "100"}
    headers, slept = limits | {"RateLimit-Reset": "99999999999"}, []
    with serving(lambda _: (200, headers, b'{"name": "a"}')) as (url, _):
        gitlab = client_of(url, slept.append)
        gitlab.get(Named, "/x")
    gitlab.leave_headroom()
    assert slept == waits


def test_silence_ends_at_the_time_limit(team, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    fault = team.gitlab.hang("GET", "/projects")
    with pytest.raises(UnavailableError, match="Timeout"):
        Project.find(GitLab(team.settings), team.project.path)
    fault.release()


def test_a_post_that_timed_out_is_not_retried_while_gitlab_may_still_save_it(team, monkeypatch):
    limit = client.TIMEOUT_SECONDS
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.05)
    fault = team.gitlab.hang("POST", "/notes")
    with pytest.raises(UnavailableError) as caught:
        GitLab(team.settings).post(f"/projects/{team.project.id}/merge_requests/1/notes", body="x")
    fault.release()
    assert limit + retry_delay(caught.value, 1) > 60


def test_a_refused_token_is_not_worth_retrying(team):
    with pytest.raises(GitLabError, match="GITLAB_TOKEN") as caught:
        Project.find(client_of(team.gitlab.url), team.project.path)
    assert retry_delay(caught.value, 1) is None
