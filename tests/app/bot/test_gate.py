"""The commit status, and what a pause does to it."""

import pytest

from app.bot.held import release
from tests.support.models import Failure
from tests.support.team import (
    CORRECT,
    MISTAKE,
    SUM,
    numbered,
    refund,
)


def test_the_gate_is_opt_in_and_follows_the_findings(team):
    team.fix()
    request = team.open()
    assert not team.project.statuses
    team.rules("gate: major")
    for line in (MISTAKE + " ", CORRECT):
        request.push({"refund.js": refund(line)})
        team.work()
    states = [status["status"] for status in team.project.statuses]
    assert states == ["running", "failed", "running", "success"]
    assert team.project.statuses[-1]["sha"] == request.head


def test_the_gate_fails_for_a_model_that_is_down_but_not_for_a_binary_file(team, model):
    team.rules("gate: critical")
    model.always = Failure(400)
    request = team.open({"sum.py": SUM, "logo.png": b"\x89PNG\0"})
    status = team.project.statuses[-1]
    assert (status["status"], status["description"][:18]) == ("failed", "Not fully reviewed")
    assert "`@precedent review` to try again" in team.summary(request)
    model.always = None
    team.say(request, "review")
    status = team.project.statuses[-1]
    assert (status["status"], "unread (binary)" in status["description"]) == ("success", True)


@pytest.mark.parametrize(("line", "state"), [(CORRECT, "skipped"), (MISTAKE, "failed")])
def test_a_pause_gets_past_an_unfinished_review_but_not_past_a_finding(team, model, line, state):
    team.rules("gate: major")
    team.fix()
    model.always = Failure(400)
    request = team.open({"refund.js": refund(line)})
    team.say(request, "pause")
    request.push({"more.js": "more();\n"})
    team.work()
    statuses = team.project.statuses
    assert [status["status"] for status in statuses] == ["running", "failed", state, state]
    assert (statuses[-1]["sha"], "paused" in statuses[-1]["description"]) == (request.head, True)


@pytest.mark.parametrize(
    ("line", "released", "states"),
    [
        (CORRECT, True, ["failed", "skipped"]),
        (MISTAKE, True, ["failed", "failed"]),
        (MISTAKE, False, ["skipped"]),
    ],
)
def test_a_pause_goes_by_what_was_released(team, model, line, released, states):
    team.rules("gate: major\nmode: approve")
    team.fix()
    model.always = Failure(400)
    request = team.open({"refund.js": refund(line)})
    if released:
        team.work(release(team.space, request.iid))
    team.say(request, "pause")
    assert [status["status"] for status in team.project.statuses] == states


def test_unrelated_lines_neither_resolve_a_thread_nor_open_the_gate(team):
    team.rules("gate: major")
    team.fix()
    request = team.open()
    request.push({"refund.js": refund(MISTAKE) + numbered(300), "more.js": numbered(300, "more")})
    team.work()
    assert [thread.resolved for thread in request.threads] == [False]
    assert team.project.statuses[-1]["status"] == "failed"


def test_a_marker_added_to_a_file_does_not_open_the_gate(team):
    team.rules("gate: major")
    team.fix()
    team.project.commit({"refund.js": refund(CORRECT)}, "Add refunds")
    team.open({"refund.js": "// @generated\n" + refund(MISTAKE)})
    assert team.project.statuses[-1]["status"] == "failed"
