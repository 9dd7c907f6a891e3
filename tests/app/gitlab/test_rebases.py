import time

import pytest

from app.bot.progress import Progress
from app.bot.tasks import WarmStartTask
from app.gitlab import rebases
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import whole_change
from app.gitlab.project import Project
from tests.support.team import AFTER, REASON, TITLE, payment


def rebased_fix(team, method="rebase"):
    """Gives the merge request, and the titles of the commits that it landed by their ids."""
    request = team.project.open(TITLE, {"pay.js": payment(AFTER)}, REASON)
    request.push({"a.py": "a = 1\n"}, "More")
    before = team.project.commit({"b.py": "b = 1\n"}, "More")
    request.merge(method)
    commits = team.project.repository.log(f"{before}..main")
    return request, {commit.id: commit.title for commit in commits}


def learned(team):
    return {change.id: change.text for change in team.space.glyphs(kinds=["change"])}


@pytest.mark.parametrize("by_warm_start", [False, True])
@pytest.mark.parametrize(("method", "commits"), [("rebase", 2), ("rebase-squash", 1)])
def test_a_rebased_merge_is_learned_under_the_commits_that_landed(
    team, by_warm_start, method, commits
):
    request, landed = rebased_fix(team, method)
    team.project.commit({"c.py": "c = 1\n"}, "Later")
    if by_warm_start:
        team.gitlab.take_events()
        team.configure(warm_start=5)
        team.work(WarmStartTask(project=team.project.id))
    team.work()
    assert (learned(team), len(landed)) == (landed, commits)
    found = MergeRequest.find(Project.find(team.context.gitlab, team.project.id), request.iid)
    assert whole_change(found).commit == request.landed != request.head


def test_the_copies_are_found_behind_many_later_commits(team, monkeypatch):
    monkeypatch.setattr(rebases, "SEARCHED_COMMITS", 1)
    _, landed = rebased_fix(team)
    team.gitlab.clock = lambda: time.time() + 3600
    team.project.commit({"c.py": "c = 1\n"}, "Later")
    team.work()
    assert learned(team) == landed


def test_a_head_that_is_dated_after_its_merge_is_no_rebase(team):
    request = team.project.open(TITLE, {"pay.js": payment(AFTER)}, REASON)
    first = request.head
    team.gitlab.clock = lambda: time.time() + 3600
    request.push({"a.py": "a = 1\n"}, "More")
    team.gitlab.clock = time.time
    request.merge("fast-forward")
    team.work()
    assert learned(team) == {first: TITLE, request.head: "More"}


def test_a_finding_after_a_rebased_fix_cites_the_commit_that_landed(team):
    request, landed = rebased_fix(team)
    team.work()
    (thread,) = team.open().threads
    assert request.web_url in thread.body
    (finding,) = Progress.load(team.space, request.iid + 1).review.findings
    assert landed[finding.precedents[0].id] == TITLE
