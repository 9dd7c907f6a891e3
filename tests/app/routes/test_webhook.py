import http.client
import json

import pytest

from tests.support.service import WEBHOOK_SECRET

SECRET = {"X-Gitlab-Token": WEBHOOK_SECRET}


def test_an_event_sent_twice_is_one_job(service, project):
    request = project.open("Add a cart", {"cart.js": "export const cart = [];\n"})
    first, second = (service.send(request.event.payload) for _ in range(2))
    service.settle()
    assert (first.status_code, first.json()["status"]) == (202, "queued")
    assert first.json() == second.json()
    assert service.log().count(f'"job": "{first.json()["job"]}"') == 1


def test_an_event_that_needs_no_work_says_why(service):
    reply = service.send({"object_kind": "pipeline"})
    assert (reply.status_code, reply.json()["status"]) == (200, "ignored")
    assert reply.json()["reason"]


@pytest.mark.parametrize("headers", [{}, {"X-Gitlab-Token": ""}, {"X-Gitlab-Token": "wrong"}])
def test_a_wrong_secret_is_refused_even_with_the_api_token(service, headers):
    assert service.client.post("/webhook/gitlab", json={}, headers=headers).status_code == 401


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not JSON"),
        (b'{"object_kind": ', "line 1 column 17"),
        (b"[" * 100_000, "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (b"[]", "JSON object"),
        (b'{"object_kind": "merge_request"}', "object_attributes"),
    ],
    ids=["empty", "cut off", "too deep", "binary", "array", "incomplete"],
)
def test_a_malformed_event_gets_its_cause(service, body, cause):
    reply = service.client.post("/webhook/gitlab", content=body, headers=SECRET)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]


def test_a_body_over_the_limit_is_refused_before_it_is_sent(service):
    connection = http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=30)
    connection.request("POST", "/webhook/gitlab", headers={**SECRET, "Content-Length": 26 * 2**20})
    reply = connection.getresponse()
    assert reply.status == 413
    assert "25 MB" in json.load(reply)["detail"]
    connection.close()


def test_a_body_of_unstated_length_is_cut_off_at_the_limit(service):
    chunks = (b" " * 2**20 for _ in range(26))
    assert service.client.post("/webhook/gitlab", content=chunks, headers=SECRET).status_code == 413
