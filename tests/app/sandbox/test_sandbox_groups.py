"""Groups in the sandbox behave as GitLab's do."""

import httpx
import pytest

from app.sandbox import Role, Sandbox

UNCALLED = "https://precedent.example/webhook/gitlab"


@pytest.fixture
def gitlab():
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def api(gitlab):
    headers = {"PRIVATE-TOKEN": gitlab.token}
    with httpx.Client(base_url=f"{gitlab.url}/api/v4", headers=headers) as client:
        yield client


def test_a_role_in_a_group_reaches_all_that_is_below_it(gitlab, api):
    project = gitlab.create_project("shop/backend/payments")
    project.members.clear()
    assert api.get("/groups/shop").status_code == 404
    gitlab.group("shop").members[gitlab.bot.id] = Role.REPORTER
    for holder in ("/groups/shop%2Fbackend", f"/projects/{project.id}"):
        assert api.get(f"{holder}/members/all/{gitlab.bot.id}").json()["access_level"] == 20
        assert api.get(f"{holder}/members/{gitlab.bot.id}").status_code == 404
    gitlab.group("shop").move("mall")
    assert api.get("/projects/mall%2Fbackend%2Fpayments").is_success
    project.move("market/payments")
    assert api.get(f"/projects/{project.id}").status_code == 404


def test_a_groups_list_has_shared_projects_and_no_subgroups_unless_asked(gitlab, api):
    def listed(**query):
        return [each["path"] for each in api.get("/groups/shop/projects", params=query).json()]

    gitlab.create_project("shop/web").members[gitlab.bot.id] = Role.MAINTAINER
    gitlab.create_project("shop/backend/payments")
    gitlab.create_project("shop/secret").members.clear()
    gitlab.create_project("shopping/lent").shared_with[gitlab.group("shop")] = Role.DEVELOPER
    assert listed() == ["web", "lent"]
    assert listed(include_subgroups=True, with_shared=False) == ["web", "payments"]
    assert listed(min_access_level=40) == ["web"]


@pytest.mark.parametrize(
    ("tier", "role", "status", "deliveries"),
    [
        ("premium", Role.OWNER, 201, 1),
        ("premium", Role.MAINTAINER, 403, 0),
        ("free", Role.OWNER, 201, 0),
        ("community", Role.OWNER, 404, 0),
    ],
)
def test_a_group_hook_takes_an_owner_and_premium(gitlab, api, tier, role, status, deliveries):
    gitlab.tier = tier
    gitlab.group("shop").members[gitlab.bot.id] = role
    assert api.post("/groups/shop/hooks", json={"url": UNCALLED}).status_code == status
    gitlab.create_project("shop/backend/payments").commit({"a": "b"}, "Start")
    assert len(gitlab.events[-1].statuses) == deliveries
