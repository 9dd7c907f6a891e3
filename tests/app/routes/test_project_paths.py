"""A path names whichever project has it now."""

import httpx
import pytest

from tests.support.service import API_TOKEN

OLD, NEW = "Quinces were peeled by hand", "Quinces are stewed whole"


def teach(service, path, content):
    return service.client.post("/learn", params={"project": path}, json={"content": content})


def call_tool(service, path, name, **arguments):
    parameters = {"name": name, "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters}
    accepts = {"Accept": "application/json, text/event-stream"}
    reply = service.client.post("/mcp", params={"project": path}, json=message, headers=accepts)
    return reply.raise_for_status().json()["result"]


@pytest.fixture
def deleted(service, project):
    teach(service, project.path, OLD).raise_for_status()
    project.delete()
    return project


@pytest.mark.parametrize("way", ["route", "mcp"])
def test_a_project_that_is_made_again_is_the_one_taught(service, gitlab, deleted, recalled, way):
    made = gitlab.create_project(deleted.path, {"a.txt": "a\n"})
    assert recalled("quinces", made.path) == []
    assert OLD not in str(call_tool(service, made.path, "recall", query="quinces"))
    if way == "route":
        assert teach(service, made.path, NEW).json()["space"] == str(made.id)
    else:
        call_tool(service, made.path, "learn", content=NEW)
    found = [recalled("quinces", name) for name in (made.path, made.id, deleted.id)]
    assert found == [[NEW], [NEW], [OLD]]


def test_a_download_from_the_deleted_project_can_be_sent_to_the_new(
    service, gitlab, deleted, recalled
):
    made = gitlab.create_project(deleted.path, {"a.txt": "a\n"})
    store = service.client.get("/sync-memory", params={"project": deleted.id}).content
    reply = service.client.post(
        "/sync-memory", params={"project": made.path}, files={"file": store}
    )
    assert (reply.json()["space"], recalled("quinces", made.id)) == (str(made.id), [OLD])


def test_the_dashboard_tells_the_two_projects_apart(service, gitlab, deleted):
    made = gitlab.create_project(deleted.path, {"a.txt": "a\n"})
    with httpx.Client(base_url=service.url, follow_redirects=True) as browser:
        browser.post("/sign-in", data={"token": API_TOKEN})
        assert browser.get("/", params={"project": made.path}).status_code == 404
        teach(service, made.path, NEW)
        page = browser.get("/", params={"project": made.path}).text
    assert f"{made.path} (earlier, {deleted.id})" in page
    assert f"project={made.id}" in page


def test_a_deleted_project_can_be_read_but_not_taught(service, deleted, recalled):
    assert teach(service, deleted.path, NEW).status_code == 404
    assert call_tool(service, deleted.path, "learn", content=NEW)["isError"]
    assert recalled("quinces", deleted.path) == [OLD]


def test_a_known_path_works_while_gitlab_is_down(service, gitlab, project):
    teach(service, project.path, OLD)
    outage = gitlab.fail("GET", "/projects/", 503, times=None)
    replies = [teach(service, path, NEW) for path in (project.path, "shop/unknown")]
    outage.release()
    assert (replies[0].json()["space"], replies[1].status_code) == (str(project.id), 503)
