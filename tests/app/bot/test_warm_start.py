import pytest

from app.bot import warm_start
from app.bot.catch_up import catch_up_tasks
from app.bot.dispatch import handle
from app.bot.tasks import WarmStartTask
from app.gitlab.errors import UnavailableError
from memory_engine.scanner.stored import scanned
from tests.support.team import AFTER, TITLE, payment


@pytest.fixture
def earlier(team, monkeypatch):
    """Five merges from before the service, of which the last is the fix."""
    monkeypatch.setattr(warm_start, "BATCH", 2)
    team.configure(warm_start=4)
    team.gitlab.clock, now = lambda: 1e9 + len(team.gitlab.events), team.gitlab.clock
    for number in range(4):
        team.project.open(f"Add {number}", {f"m{number}.py": f"def f{number}(): ...\n"}).merge()
    team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    team.project.create_branch("scratch")
    team.project.open("Unvetted", {"x.py": "x = 1\n"}, target="scratch").merge()
    team.gitlab.take_events()
    team.gitlab.clock = now
    return WarmStartTask(project=team.project.id, occasion="connect")


def learned(team):
    return sorted(glyph.source for glyph in team.space.glyphs(kinds=["change"]))


def test_a_project_first_seen_through_any_hook_is_learned_behind_its_review(team, earlier):
    team.open({"a.py": "a = 1\n"})
    first, *rest = team.done.values()
    assert all(task.priority > first.priority for task in rest)
    assert learned(team) == ["!2", "!3", "!4", "!5"]
    assert len(scanned(team.space)) == 5
    assert team.space.project == team.project.path
    assert len(team.open().threads) == 1
    assert [task.kind for task in team.done.values()].count("warm-start") == 2
    assert not team.project.merge_requests[0].notes


def test_it_resumes_where_it_stopped_even_if_its_job_is_lost(team, earlier):
    team.gitlab.fail("GET", "/merge_requests/3$", 429, retry_after=60)
    with pytest.raises(UnavailableError):
        handle(earlier, team.context)
    team.gitlab.requests.clear()
    team.work(*catch_up_tasks(team.memory, 0))
    assert learned(team) == ["!2", "!3", "!4", "!5"]
    assert len(scanned(team.space)) == 5
    assert "GET /projects/1/merge_requests/2" not in team.gitlab.requests


def test_a_broken_merge_request_does_not_hold_up_the_rest(team, earlier):
    team.gitlab.fail("GET", "/merge_requests/2$", 500)
    team.gitlab.fail("GET", "/merge_requests/3$", 500, times=None)
    team.work(earlier)
    assert learned(team) == ["!2", "!4", "!5"]


def test_an_empty_project_starts_warm_at_once(team):
    team.configure(warm_start=500)
    empty = team.gitlab.create_project("shop/empty")
    team.work(WarmStartTask(project=empty.id))
    assert warm_start.is_warm(team.memory.space(str(empty.id)))
