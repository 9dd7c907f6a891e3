"""A project's review cites its siblings' fixes and rules, and its groups' lessons."""

import re

import pytest

from app.bot.connections import Connections
from app.bot.held import release
from app.sandbox import Role
from tests.support.team import AFTER, MISTAKE, REASON, TITLE, refund

TLS = "remember Never disable TLS checks\nbad: requests.get(url, verify=False)"
INSECURE = {"bank.py": "import requests\n\nreply = requests.get(address, verify=False)\n"}


@pytest.fixture
def sharing(team):
    team.configure(groups={"shop": {"share_fixes": True}})
    return team


def create(team, path, **settings):
    project = team.gitlab.create_project(path, {"README.md": "# Start\n"})
    project.settings |= settings
    return project


def reviewed(team, project, files=None):
    request = project.open("Add a step", files or {"refund.js": refund(MISTAKE)})
    team.work()
    return request


def said(request):
    return "\n".join(note.body for note in request.notes)


def teach(team):
    request = team.open({"notes.md": "Notes\n"})
    return request, re.search(r"lesson-\w+", team.say(request, TLS)[0])[0]


def test_nothing_is_shared_until_an_administrator_says_so(team):
    team.fix()
    teach(team)
    orders = create(team, "shop/orders")
    assert not reviewed(team, orders, INSECURE | {"refund.js": refund(MISTAKE)}).threads


def test_a_siblings_fix_and_rule_are_cited_with_their_project(sharing):
    fix = sharing.fix()
    teach(sharing)
    orders = create(sharing, "shop/orders")
    (thread,) = reviewed(sharing, orders).threads
    assert f"[{TITLE}]({fix.web_url})** (`shop/backend/payments!1`)" in thread.body
    assert "shop/backend/payments!1" in sharing.say(thread, "why")[0]
    assert "not this project's own" in sharing.say(thread, "forget")[0]
    (thread,) = reviewed(sharing, orders, INSECURE).threads
    assert "shop/backend/payments!2" in thread.body


@pytest.mark.parametrize(
    ("theirs", "ours", "is_cited"),
    [
        ({"visibility": "private"}, "public", False),
        ({"visibility": "private"}, "internal", False),
        ({"visibility": "internal"}, "public", False),
        ({"visibility": "public", "repository_access_level": "private"}, "public", False),
        ({"visibility": "public", "merge_requests_access_level": "private"}, "internal", False),
        ({"visibility": None}, "internal", False),
        ({"visibility": "internal"}, "internal", True),
        ({"visibility": "public"}, "private", True),
    ],
)
def test_less_visible_code_is_in_no_comment_prompt_or_answer(
    sharing, model, theirs, ours, is_cited
):
    sharing.project.settings |= theirs
    sharing.fix()
    model.requests.clear()
    request = reviewed(sharing, create(sharing, "shop/sdk", visibility=ours))
    sharing.say(request, "why")
    sharing.say(request, "how should this log?")
    everything = said(request) + "".join(each.text for each in model.requests)
    for secret in (TITLE, REASON, "payment.id", "backend/payments"):
        assert (secret in everything) == is_cited


@pytest.mark.parametrize(
    "event", ["moved", "archived", "disconnected", "made public", "opted out", "forgotten", "muted"]
)
def test_what_is_shared_changes_at_once(sharing, event):
    fix, orders = sharing.fix(), create(sharing, "shop/orders")
    assert reviewed(sharing, orders).threads
    if event == "moved":
        sharing.project.move("market/payments")
    elif event == "archived":
        sharing.project.settings["archived"] = True
    elif event == "disconnected":
        Connections(sharing.memory).choose(sharing.project.id, "disconnected")
    elif event == "made public":
        orders.settings["visibility"] = "public"
    elif event == "opted out":
        groups = {"shop": {"share_fixes": True}, "shop/backend": {"share_fixes": False}}
        sharing.configure(groups=groups)
    elif event == "forgotten":
        sharing.space.forget([fix.landed])
    else:
        sharing.say(sharing.open().threads[0], "never")
    assert TITLE not in said(reviewed(sharing, orders))


def test_a_held_review_drops_what_is_no_longer_shared(sharing):
    sharing.fix()
    orders = create(sharing, "shop/orders")
    orders.commit({".precedent.yml": "mode: approve"}, "Hold reviews")
    request = reviewed(sharing, orders)
    orders.settings["visibility"] = "public"
    sharing.work(release(sharing.memory.space(str(orders.id)), request.iid))
    assert "Withdrawn since" in said(request)
    assert TITLE not in said(request)


def test_rejections_mute_a_siblings_fix_only_where_they_were_made(sharing):
    sharing.fix()
    orders = create(sharing, "shop/orders")
    for path in ("a.js", "b.js"):
        request = reviewed(sharing, orders, {path: refund(MISTAKE)})
        sharing.say(request.threads[0], "reject")
    assert not reviewed(sharing, orders).threads
    assert sharing.open().threads


def test_a_line_that_has_the_siblings_fix_gets_nothing(sharing):
    sharing.fix()
    assert not reviewed(sharing, create(sharing, "shop/orders"), {"a.js": refund(AFTER)}).threads


def test_a_promoted_lesson_reaches_its_group_but_nothing_more_visible(team):
    request, lesson = teach(team)
    assert "needs a Maintainer of `shop`" in team.say(request, f"promote {lesson} to shop")[0]
    team.gitlab.group("shop").members[team.gitlab.maintainer.id] = Role.MAINTAINER
    assert "not in a group market" in team.say(request, f"promote {lesson} to market")[0]
    assert "the private projects of shop" in team.say(request, f"promote {lesson} to shop")[0]

    orders = create(team, "shop/orders")
    others = [create(team, "shop/sdk", visibility="public"), create(team, "market/stalls")]
    cited = [
        bool(reviewed(team, each, INSECURE).threads) for each in (team.project, orders, *others)
    ]
    assert (cited, team.lessons()) == ([True, True, False, False], [])

    team.gitlab.group("shop").move("mall")
    assert reviewed(team, orders, INSECURE).threads
    orders.move("market/orders")
    assert not reviewed(team, orders, INSECURE).threads


@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_rule_that_a_public_sibling_has_too_stops_naming_the_private_one(
    sharing, model, is_pushed
):
    teach(sharing)
    orders = create(sharing, "shop/orders")
    orders.commit({".precedent.yml": "mode: approve"}, "Hold reviews")
    claim = {"path": "bank.py", "line": 3, "message": "backend/payments forbids this too."}
    model.findings = [claim | {"precedents": ["Never disable TLS"]}]
    request = reviewed(sharing, orders, INSECURE)
    model.findings = []
    sharing.say(reviewed(sharing, create(sharing, "shop/sdk", visibility="public")), TLS)
    orders.settings["visibility"] = "public"
    if is_pushed:
        request.push({"notes.md": "Notes\n"})
        sharing.work()
    sharing.work(release(sharing.memory.space(str(orders.id)), request.iid))
    assert ("shop/sdk!1" if is_pushed else "Withdrawn since") in said(request)
    assert "backend/payments" not in said(request)
