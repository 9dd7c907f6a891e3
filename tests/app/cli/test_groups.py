"""`connect`, `doctor` and `disconnect` of a group, against the real service."""

import json

import pytest

from app.sandbox import Role
from tests.support.groups import company, service_variables
from tests.support.long import LONG
from tests.support.servers import wait_for

__all__ = ["company", "service_variables"]

WITHOUT_CATCH_UP = pytest.mark.parametrize("service_variables", [{"PRECEDENT_CATCH_UP_SECONDS": 0}])
"""With warm starts. Only hooks bring events, so no round at the start races the test."""


def hook_counts(*owners):
    return [len(owner.hooks) for owner in owners]


@WITHOUT_CATCH_UP
def test_premium_gets_one_group_hook_and_no_event_is_handled_twice(company):
    gitlab, service, web = company.gitlab, company.service, company.web
    gitlab.tier = "premium"
    web.add_hook(service.webhook_url, "an old secret")
    assert "Created the group hook" in company.run("connect", company.group.web_url)
    said = company.run("connect", "Shop/")
    assert "Updated the group hook" in said
    assert "shop/backend/payments connected By the group hook." in said
    assert hook_counts(company.group, web, company.payments) == [1, 1, 0]

    request = company.open(web)
    opened = request.event
    service.settle()
    assert service.log().count('"job": "review-') == 1
    thread = request.comment("@precedent help")
    service.settle()
    assert opened.statuses == [202, 202]
    assert len(thread.notes) == 2
    assert service.log().count('"job": "note-') == 1
    assert company.is_reviewed(company.create("shop/backend/later"))

    for path in ("shop", company.payments.path):
        assert "failed" not in company.run("doctor", path)
    assert "only an Owner can see" in company.run("doctor", "shop", GITLAB_TOKEN=gitlab.token)
    assert "Only an Owner can update" in company.run("connect", "shop", GITLAB_TOKEN=gitlab.token)
    company.group.hooks.clear()
    assert "Run `precedent connect shop`" in company.run("doctor", "shop", status=2)


@pytest.mark.parametrize(
    ("tier", "role", "cause"),
    [
        ("free", Role.OWNER, "take GitLab Premium"),
        ("community", Role.OWNER, "take GitLab Premium"),
        ("premium", Role.MAINTAINER, "takes the Owner role"),
    ],
)
def test_otherwise_each_project_gets_a_hook(company, tier, role, cause):
    company.gitlab.tier, company.group.members[company.owner.id] = tier, role
    assert "shop is not connected" in company.run("doctor", "shop", status=2)
    said = company.run("connect", "shop")
    assert cause in said
    assert "only if precedent is a Maintainer" in said
    assert "shop/web connected Hook updated." in company.run("connect", "shop")
    assert hook_counts(company.group, company.web, company.payments) == [0, 1, 1]
    assert company.is_reviewed(company.payments)
    company.web.commit({".precedent.yml": "mode: shadow\n"}, "Try it quietly")
    rows = "shop/backend/payments ok ok ok ok off comment shop/web ok ok ok ok off shadow"
    assert rows in company.run("doctor", "shop")
    assert "2 unhooked" in company.run("disconnect", "shop")


def test_what_cannot_be_connected_is_named_and_the_rest_go_on(company):
    gitlab, owner = company.gitlab, company.owner
    company.group.members = {owner.id: Role.DEVELOPER}
    names = ("shop/archived", "shop/botless", "shop/broken", "shop/guarded", "market/lent")
    archived, botless, broken, _, lent = map(company.create, names)
    for project in (company.web, company.payments, archived, botless, broken, lent):
        project.members[owner.id] = Role.MAINTAINER
    archived.settings["archived"] = True
    botless.members[gitlab.bot.id] = Role.REPORTER
    lent.shared_with[company.group] = Role.DEVELOPER
    gitlab.fail("POST", f"/projects/{broken.id}/hooks")
    gitlab.fail("POST", f"/projects/{company.web.id}/hooks", 429, retry_after=3)
    gitlab.group("unshared").members[owner.id] = Role.OWNER

    said = company.run("connect", "shpo", "unshared", "..", "shop", status=2)
    for expected in (
        "has no project shpo that GITLAB_TOKEN may see. Nor does it see such a group.",
        "the service's account, precedent, no group unshared",
        "`..` names no project or group",
        "market/lent skipped It is only shared into the group.",
        "shop/archived skipped It is archived.",
        "shop/botless failed The service's account, precedent, needs the Developer role",
        "shop/broken failed GitLab answered POST",
        "shop/guarded failed No hook. Managing its hooks takes the Maintainer role",
        "Waiting 3 s for GitLab's rate limit",
        "2 skipped, 2 connected, 3 failed.",
    ):
        assert expected in said
    assert {each for each in gitlab.projects if each.hooks} == {company.web, company.payments}

    checked = json.loads(company.run("doctor", "shop", "--json", status=2))["projects"]
    faults = {
        project["path"]: [
            f"{c['name']} {c['status']}" for c in project["checks"] if c["status"] != "ok"
        ]
        for project in checked
    }
    assert faults == {
        "market/lent": ["project skipped"],
        "shop/archived": ["project skipped"],
        "shop/backend/payments": [],
        "shop/botless": ["role failed"],
        "shop/broken": ["hook failed"],
        "shop/guarded": ["hook warning"],
        "shop/web": [],
    }
    company.run("doctor", "shop", status=2)


@WITHOUT_CATCH_UP
def test_disconnect_removes_only_our_hooks_and_keeps_the_memory(company):
    service, web, backend = company.service, company.web, company.gitlab.group("shop/backend")
    web.open("Round the harbour tariff", {"tax.py": "tariff = round(1.5)\n"}).merge()
    theirs = web.add_hook("https://chat.example/hook", "theirs")
    company.run("connect", "shop")
    company.gitlab.tier = "premium"
    company.run("connect", backend.path)
    company.run("connect", "shop")
    service.settle()
    assert "shop/web ok ok ok ok done" in company.run("doctor", "shop")
    assert hook_counts(company.group, backend, web, company.payments) == [1, 1, 2, 1]

    assert "4 unhooked." in company.run("disconnect", "shop")
    assert (hook_counts(company.group, backend, company.payments), web.hooks) == ([0] * 3, [theirs])
    assert "2 without a hook." in company.run("disconnect", "shop")
    recalled = service.client.post("/recall?project=shop/web", json={"query": "harbour tariff"})
    assert "Round the harbour tariff" in recalled.text
    assert "disconnected" in company.run("doctor", web.path, status=2)

    company.run("connect", "shop")
    assert company.is_reviewed(web)


def test_a_project_or_subgroup_can_leave_a_group_that_has_a_hook(company):
    web, payments, kept = company.web, company.payments, company.create("shop/backend-tools")
    company.gitlab.tier = "premium"
    company.run("connect", "shop")
    company.run("disconnect", web.path, "shop/backend")
    said = company.run("connect", "shop")
    assert "shop/web skipped It was disconnected. `precedent connect shop/web`" in said
    assert "`precedent connect shop/backend` brings it back" in said
    later = company.create("shop/backend/later")
    assert list(map(company.is_reviewed, (web, payments, later, kept))) == [False] * 3 + [True]

    company.run("connect", web.path, later.path, GITLAB_TOKEN=company.gitlab.token)
    company.run("connect", "shop")
    assert list(map(company.is_reviewed, (web, payments, later))) == [True, False, True]
    company.run("connect", "shop/backend")
    assert company.is_reviewed(payments)


def test_disconnect_does_what_it_can_and_names_the_rest(company):
    gitlab, web = company.gitlab, company.web
    gitlab.tier = "premium"
    company.run("connect", "shop")
    assert "has no project shpo" in company.run("disconnect", "shpo", status=2)
    said = company.run("disconnect", "shop", status=2, GITLAB_TOKEN=gitlab.token)
    assert "shop failed Managing its hooks takes the Owner role" in said
    assert company.group.hooks
    assert not company.is_reviewed(web)

    company.run("connect", "shop")
    stranger = gitlab.add_token(gitlab.stranger)
    said = company.run("disconnect", company.group.id, status=2, GITLAB_TOKEN=stranger)
    assert "Name a group by its path" in said
    assert company.is_reviewed(web)
    assert "no hook was removed" in company.run(
        "disconnect", "shop", status=2, GITLAB_TOKEN=stranger
    )

    web.add_hook("https://staging.example/webhook/gitlab", "other").settings["name"] = "Precedent"
    company.service.stop()
    said = company.run("disconnect", "shop", status=2)
    assert "The service was not told to stop" in said
    assert "A hook that calls https://staging.example/webhook/gitlab stays" in said
    assert hook_counts(company.group, web) == [0, 1]


@pytest.mark.parametrize(
    "service_variables", [{"PRECEDENT_CATCH_UP_SECONDS": 1, "PRECEDENT_WARM_START": 0}]
)
def test_the_running_service_picks_up_later_projects(company):
    gitlab = company.gitlab
    company.group.members[gitlab.bot.id] = Role.MAINTAINER
    moved = company.create("market/stalls")
    assert "every 1 s, and gives each a hook" in company.run("connect", "shop")
    company.service.stop()
    created = company.create("shop/mobile/app")
    early = company.open(created)
    moved.move("shop/backend/stalls")
    company.service.start()
    wait_for(lambda: early.comments and moved.hooks, "the new projects to be picked up")
    assert company.open(moved).event.statuses == [202]
    assert hook_counts(created, moved, company.web, company.payments) == [1] * 4


@WITHOUT_CATCH_UP
def test_a_live_review_passes_a_whole_groups_warm_starts(company):
    count = 60 if LONG else 12
    gitlab, service = company.gitlab, company.service
    for number in range(count - 2):
        gitlab.create_project(f"shop/team-{number % 4}/service-{number}")
    stuck = gitlab.hang("GET", rf"/projects/{company.payments.id}/merge_requests$")
    assert f"{count} connected." in company.run("connect", "shop")
    assert stuck.reached.wait(60)
    request = company.open(company.web)
    wait_for(lambda: request.comments, "the review")
    assert service.stats()["jobs"]["pending"] >= count - 1
    stuck.release()
    service.settle()
    checked = json.loads(company.run("doctor", "shop", "--json"))["projects"]
    assert [project["warm_start"] for project in checked] == ["done"] * count
