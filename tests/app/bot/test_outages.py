"""Reviews while GitLab fails or refuses."""

import pytest

from app.bot.dispatch import handle
from app.bot.tasks import ReviewTask
from app.gitlab.errors import GitLabError
from app.sandbox import DiffLimits, Role
from tests.support.team import (
    CORRECT,
    DIVISION,
    MISTAKE,
    SUM,
    numbered,
    refund,
)


def test_a_thread_stays_open_while_its_file_cannot_be_read(team):
    team.fix()
    request = team.open()
    team.gitlab.limits = DiffLimits(file_bytes=500)
    team.gitlab.fail("GET", "raw", 404, times=None)
    request.push({"refund.js": refund(MISTAKE) + numbered(100)})
    team.work()
    assert not request.threads[0].resolved


@pytest.mark.parametrize("status", [403, 500])
def test_a_diff_that_cannot_be_read_is_said_to_have_failed_until_it_can(team, status):
    team.rules("gate: critical")
    team.fix()
    request = team.open()
    request.push({"refund.js": refund(CORRECT)})
    fault = team.gitlab.fail("GET", "/(diffs|changes)$", status, times=None)
    (task,) = team.tasks()
    with pytest.raises(GitLabError):
        team.work(task)
    assert all(said in team.summary(request) for said in ("failed to review", f"HTTP {status}"))
    assert (request.threads[0].resolved, team.project.statuses[-1]["status"]) == (False, "failed")
    fault.release()
    handle(task, team.context)
    assert "failed" not in team.summary(request)
    assert (request.threads[0].resolved, team.project.statuses[-1]["status"]) == (True, "success")


@pytest.mark.parametrize("endpoint", ["discussions", "notes"])
def test_a_post_whose_reply_is_lost_is_not_made_twice(team, endpoint):
    team.fix()
    team.gitlab.lose_reply("POST", f"/{endpoint}$")
    request = team.open()
    assert (len(team.retried), len(request.threads), len(request.notes)) == (1, 1, 2)


@pytest.mark.parametrize(
    ("status", "retry_after", "retried", "waits"),
    [(429, 45, [45], []), (429, 1, [], [1]), (500, None, [2], [])],
)
def test_gitlabs_failures_are_retried_when_it_says(team, status, retry_after, retried, waits):
    team.fix()
    team.gitlab.fail("POST", "/discussions$", status, retry_after=retry_after)
    assert len(team.open().notes) == 2
    assert (team.retried, team.waits) == (retried, waits)


def test_a_thread_on_which_gitlab_always_fails_holds_up_nothing_else(team, model):
    team.rules("gate: major")
    model.findings = [
        DIVISION,
        {"path": "sum.py", "line": 1, "message": "Its name shadows an imported function."},
    ]
    team.gitlab.refuse_position("sum.py", 2, status=500)
    request = team.open({"sum.py": SUM})
    assert [thread.line for thread in request.threads] == [1]
    assert "divides by zero" in team.summary(request)
    assert "shadows" not in team.summary(request)
    assert (team.retried, team.project.statuses[-1]["status"]) == ([2, 4], "failed")

    team.gitlab.barred.clear()
    team.say(request, "review")
    assert [thread.line for thread in request.threads] == [1, 2]
    assert "divides by zero" not in request.comments[0].body


def test_a_thread_that_cannot_be_resolved_does_not_keep_the_summary_out_of_date(team):
    team.fix()
    request = team.open()
    team.gitlab.fail("PUT", "/discussions/", 500, times=None)
    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert request.head[:8] in team.summary(request)


def test_a_status_that_cannot_be_set_fails_the_job_only_after_the_review(team):
    team.rules("gate: major")
    team.gitlab.fail("POST", "/statuses/", 500, times=None)
    request = team.project.open("Mean", {"sum.py": SUM})
    with pytest.raises(GitLabError):
        team.work()
    assert request.head[:8] in team.summary(request)


def test_a_retry_does_not_pay_the_model_again(team, model):
    model.findings = [DIVISION]
    team.gitlab.fail("POST", "/discussions$", 502)
    assert len(team.open({"sum.py": SUM}).threads) == 1
    assert [asked.asks_for for asked in model.requests] == ["findings", "verdicts"]


def test_a_project_that_the_bot_cannot_see_is_left_alone(team):
    assert handle(ReviewTask(project=404, iid=1), team.context) == []
    assert not team.memory.spaces()


def test_a_bot_that_may_only_comment_still_reviews(team):
    team.project.members[team.gitlab.bot.id] = Role.REPORTER
    team.rules("gate: major")
    team.fix()
    request = team.open()
    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert request.head[:8] in team.summary(request)
