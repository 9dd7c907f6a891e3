"""What the service's rounds do for a connected group, and no longer for a disconnected one."""

import itertools
import time

import pytest

from app.bot import connecting
from app.bot.connections import Connections
from app.bot.worker import rounds
from app.gitlab.group import Group
from app.sandbox import Role

SERVICE = "https://precedent.example"
START, CHANGE = {"README.md": "# Start\n"}, {"a.py": "a = 1\n"}

_occasions = itertools.count()


@pytest.fixture(autouse=True)
def _maintainer(team):
    team.configure(gitlab_webhook_secret="hook-secret")
    team.gitlab.group("shop").members[team.gitlab.bot.id] = Role.MAINTAINER


def connect(team, path="shop", *, has_hook=False):
    group = Group.find(team.context.gitlab, path)
    team.work(*connecting.connect_group(team.memory, group, SERVICE, has_hook=has_hook))


def disconnect(team, path="shop"):
    group = Group.find(team.context.gitlab, path)
    connecting.disconnect_group(team.memory, group.id, group.path, group.projects())


def run_round(team):
    """No event arrives. Gives the requests that the round made."""
    team.gitlab.take_events()
    team.gitlab.requests.clear()
    team.work(*rounds(team.memory, next(_occasions)))
    return team.gitlab.requests


def hooked(team):
    return [project.path for project in team.gitlab.projects for _ in project.hooks]


def test_only_the_groups_own_live_projects_are_picked_up(team):
    gitlab = team.gitlab
    connect(team)
    gitlab.create_project("shop/old", START).settings["archived"] = True
    gitlab.create_project("shop/doomed", START).settings["marked_for_deletion_on"] = "2030-01-01"
    gitlab.create_project("shopping/lent", START).shared_with[gitlab.group("shop")] = Role.OWNER
    new = gitlab.create_project("shop/mobile/app", START)
    run_round(team)
    assert hooked(team) == [team.project.path, new.path]
    assert sorted(team.memory.projects().values()) == [team.project.path, new.path]
    assert not [request for request in run_round(team) if "/hooks" in request]


def test_a_later_project_is_learned_and_reviewed_even_if_the_bot_may_add_no_hook(team):
    team.gitlab.group("shop").members[team.gitlab.bot.id] = Role.DEVELOPER
    team.configure(warm_start=10)
    moved = team.gitlab.create_project("market/stalls", START)
    team.gitlab.clock = lambda: time.time() - 7 * 86_400
    moved.open("Round the tariff", {"tax.py": "tariff = 2\n"}).merge()
    stale = moved.open("Left open last week", CHANGE)
    team.gitlab.clock = time.time
    team.gitlab.take_events()
    connect(team)
    moved.move("shop/stalls")
    fresh = moved.open("Opened today", CHANGE)
    run_round(team)
    assert (len(fresh.comments), stale.comments, moved.hooks) == (1, [], [])
    assert team.memory.space(str(moved.id)).counts()["change"] == 1

    team.gitlab.group("shop").members[team.gitlab.bot.id] = Role.MAINTAINER
    run_round(team)
    assert moved.path in hooked(team)


def test_a_refused_hook_stops_no_other_and_another_services_hook_stays(team):
    connect(team)
    other = team.gitlab.create_project("shop/other", START)
    other.add_hook("https://staging.example/webhook/gitlab", "x").settings["name"] = "Precedent"
    team.gitlab.fail("POST", f"/projects/{team.project.id}/hooks", 422)
    run_round(team)
    assert hooked(team) == [other.path] * 2
    run_round(team)
    assert team.project.hooks


def test_projects_get_hooks_when_the_licence_for_the_group_hook_ends(team):
    team.gitlab.tier = "premium"
    connect(team, has_hook=True)
    run_round(team)
    assert hooked(team) == []
    team.gitlab.tier = "free"
    run_round(team)
    assert hooked(team) == [team.project.path]


def test_a_renamed_group_stays_connected_and_its_disconnected_subgroup_stays_out(team):
    connect(team)
    disconnect(team, "shop/backend")
    team.gitlab.group("shop").move("mall")
    for path in ("mall/web", "mall/backend/orders"):
        team.gitlab.create_project(path, START)
    run_round(team)
    assert hooked(team) == ["mall/web"]
    team.project.move("mall/payments")
    run_round(team)
    assert hooked(team) == ["mall/payments", "mall/web"]


def test_a_disconnected_group_gets_no_rounds_and_its_waiting_jobs_do_nothing(team):
    connect(team)
    waiting = rounds(team.memory, -1)
    request = team.project.open("Add a", CHANGE)
    disconnect(team)
    team.work(*waiting)
    assert (request.comments, hooked(team), run_round(team)) == ([], [], [])


def test_taking_the_bot_out_of_a_disconnected_group_fails_no_job(team):
    connect(team)
    disconnect(team)
    team.gitlab.group("shop").members.clear()
    del team.project.members[team.gitlab.bot.id]
    assert team.open().comments == []


def test_a_hook_does_not_outlive_a_disconnection_during_the_round(team):
    connect(team)

    def leave():
        Connections(team.memory).choose(team.project.id, "disconnected")

    team.gitlab.before("POST", "/hooks$", leave)
    run_round(team)
    assert hooked(team) == []


def test_what_happened_while_it_was_disconnected_is_not_reviewed_later(team):
    team.gitlab.clock = lambda: time.time() - 7200
    connect(team)
    disconnect(team)
    team.gitlab.clock = lambda: time.time() - 3600
    meanwhile = team.project.open("Add a", CHANGE)
    team.gitlab.take_events()
    team.gitlab.clock = time.time
    connect(team)
    since = team.project.open("Add it again", CHANGE)
    run_round(team)
    assert (len(meanwhile.comments), len(since.comments)) == (0, 1)


def test_a_first_connection_of_the_group_covers_a_project_that_was_tried_and_disconnected(team):
    Connections(team.memory).choose(team.project.id, "disconnected")
    connect(team)
    assert team.open().comments
