"""Who may see and change what, checked for every route that the dashboard has."""

import time
from itertools import product

import httpx
import pytest
from itsdangerous import TimestampSigner, URLSafeTimedSerializer
from starlette.routing import Route

from app import dashboard
from app.dashboard.sessions import COOKIE, SESSION_SECONDS
from tests.support.service import API_TOKEN, READ_TOKEN

ROUTES = [r for r in dashboard.routes if isinstance(r, Route) and "/sign-" not in r.path]
PAGES = [route.path for route in ROUTES if "GET" in route.methods]
FORMS = [route.path for route in ROUTES if "POST" in route.methods]
WRITES = [path for path in FORMS if path != "/try"]


@pytest.fixture
def stranger(service):
    with httpx.Client(base_url=service.url, trust_env=False, timeout=90) as client:
        yield client


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_a_stranger_is_sent_to_sign_in_and_a_wrong_token_is_refused(stranger):
    for method, paths in (("GET", PAGES), ("POST", FORMS)):
        for path in paths:
            reply = stranger.request(method, path)
            assert (reply.status_code, reply.next_request.url.path) == (303, "/sign-in"), path
            assert stranger.request(method, path, headers=bearer("wrong")).status_code == 401, path


def test_the_read_token_looks_but_changes_nothing(sign_in, stranger, project, taught, recalled):
    where = {"project": project.id, "id": taught("Close every cursor")}
    reader = sign_in(READ_TOKEN)
    page = reader.get("/glyph", params=where).text
    assert "Close every cursor" in page
    assert "Forget" not in page
    for path in WRITES:
        form = {"csrf": reader.csrf, "text": "Leave every cursor open"}
        assert reader.post(path, params=where, data=form).status_code == 403, path
        by_header = stranger.post(path, params=where, data=form, headers=bearer(READ_TOKEN))
        assert by_header.status_code == 403, path
    assert recalled("cursor", project.id) == ["Close every cursor"]


def test_a_form_needs_its_own_sessions_token_and_its_own_site(sign_in, project, taught, recalled):
    where = {"project": project.id, "id": taught("Close every cursor")}
    client, other = sign_in(API_TOKEN), sign_in(API_TOKEN)
    for path in FORMS:
        for csrf in ("", other.csrf, "é"):
            assert client.post(path, params=where, data={"csrf": csrf}).status_code == 403, path
    form = {"csrf": client.csrf, **where}
    for site in ("cross-site", "same-site"):
        reply = client.post("/forget", data=form, headers={"Sec-Fetch-Site": site})
        assert reply.status_code == 403
    assert recalled("cursor", project.id) == ["Close every cursor"]
    assert client.post("/forget", data=form).status_code == 303
    assert recalled("cursor", project.id) == []


@pytest.mark.parametrize(
    ("token", "age", "status"),
    [(API_TOKEN, 0, 200), (API_TOKEN, SESSION_SECONDS + 60, 303), ("an earlier token", 0, 303)],
)
def test_a_session_ends_with_time_and_with_its_token(stranger, token, age, status):
    class Aged(TimestampSigner):
        def get_timestamp(self):
            return int(time.time() - age)

    cookie = URLSafeTimedSerializer(token, salt=COOKIE, signer=Aged).dumps("nonce")
    assert stranger.get("/try", headers={"Cookie": f"{COOKIE}={cookie}"}).status_code == status


def test_the_cookie_hides_the_token_and_is_secure_behind_tls(stranger):
    form, proxied = {"token": API_TOKEN}, {"X-Forwarded-Proto": "https"}
    cookie = stranger.post("/sign-in", data=form, headers=proxied).headers["set-cookie"]
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(cookie.split("; "))
    assert API_TOKEN not in cookie


def test_another_site_cannot_sign_anyone_out(sign_in, stranger):
    client = sign_in(API_TOKEN)
    assert client.post("/sign-out", headers={"Sec-Fetch-Site": "same-site"}).status_code == 403
    assert client.get("/try").status_code == 200
    assert "set-cookie" not in stranger.post("/sign-out").headers


def test_a_session_does_not_open_the_api(sign_in):
    assert sign_in(API_TOKEN).post("/learn", json={"content": "Anything"}).status_code == 401


@pytest.mark.parametrize("wanted", ["//example.test", "https://example.test", "/\\example.test"])
def test_signing_in_never_leads_to_another_site(stranger, service, wanted):
    reply = stranger.post("/sign-in", data={"token": API_TOKEN, "next": wanted})
    assert str(reply.next_request.url).startswith(f"{service.url}/")
    assert reply.headers["location"].count("/") == 1


def test_every_answer_forbids_scripts_frames_and_caches(service, stranger):
    for reply in (stranger.get("/sign-in"), *map(service.client.get, PAGES)):
        policy = reply.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert reply.headers["cache-control"] == "no-store"


def test_a_form_over_the_limit_is_refused(service):
    reply = service.client.post("/try", data={"diff": "x" * 6_000_000})
    assert (reply.status_code, "5 MB" in reply.text) == (413, True)


def test_odd_values_get_a_page_and_never_a_crash(service, project, taught):
    taught("Close every cursor")
    fields = {
        ("GET", "/memory"): ("project", "page", "q", "show", "view", "done"),
        ("GET", "/glyph"): ("id",),
        ("GET", "/reviews"): ("page", "before", "q", "kind", "status", "fate"),
        ("GET", "/run"): ("id",),
        ("GET", "/failures"): ("page",),
        ("POST", "/release"): ("iid",),
        ("POST", "/discard"): ("iid",),
        ("POST", "/retry"): ("job",),
        ("POST", "/dismiss-job"): ("job",),
        ("POST", "/dismiss-problem"): ("problem",),
        ("POST", "/forget"): ("project", "id"),
    }
    for (method, path), names in fields.items():
        for name, value in product(names, ["\0", "-1", "9" * 15, "9" * 5000, "²", "<xss-probe>"]):
            where = {"project": project.id, name: value}
            reply = service.client.request(method, path, params=where)
            assert reply.status_code < 500, (path, name, value[:20])
            assert "<xss-probe>" not in reply.text


def test_the_pages_are_not_in_the_schema(service):
    assert not {*PAGES, *FORMS} & service.client.get("/openapi.json").json()["paths"].keys()
