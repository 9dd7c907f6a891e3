import pytest

from app.main import app
from tests.support.service import API_TOKEN, READ_TOKEN, WEBHOOK_SECRET

OPEN = {"/health", "/webhook/gitlab"}
OPERATIONS = [
    (method.upper(), path.format(project_id=1, iid=1, lesson="a"))
    for path, methods in app.openapi()["paths"].items()
    for method in methods
    if path not in OPEN
]
WRITES = [(method, path) for method, path in OPERATIONS if method != "GET" and path != "/recall"]
WRITES.append(("GET", "/projects/1/distil"))  # It names the model and its price.
WRITES += [("GET", "/projects/1/connection"), ("GET", "/groups/connection")]
MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


def call(service, method, path, token, **options):
    headers = {**MCP_HEADERS, "Authorization": f"Bearer {token}".strip().encode()}
    return service.client.request(method, path, headers=headers, **options)


@pytest.mark.parametrize("token", ["", "wrong", "pässword", API_TOKEN[:-1], WEBHOOK_SECRET])
def test_every_other_route_needs_a_token(service, token):
    for method, path in [*OPERATIONS, ("POST", "/mcp"), ("GET", "/openapi.json")]:
        reply = call(service, method, path, token)
        assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_health_needs_none(service):
    assert call(service, "GET", "/health", "").json() == {"status": "ok"}


def test_the_read_token_reads_and_cannot_write(service, project):
    for method, path in OPERATIONS:
        reply = call(service, method, path, READ_TOKEN, json={"query": "a", "content": "b"})
        assert reply.status_code == (403 if (method, path) in WRITES else 200), path


def test_only_the_administrator_teaches_over_mcp(service, recalled):
    def teach(token, content):
        parameters = {"name": "learn", "arguments": {"content": content}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
        call(service, "POST", "/mcp", token, json=message).raise_for_status()

    teach(READ_TOKEN, "Marmalade is spread by the reader")
    teach(API_TOKEN, "Marmalade is spread by the administrator")
    assert recalled("marmalade") == ["Marmalade is spread by the administrator"]
