import time
from dataclasses import replace

import pytest

from app.bot import history_share, old_threads, warm_start
from app.bot.catch_up import catch_up_tasks
from app.bot.configuration import last_read
from app.bot.dispatch import handle
from app.bot.tasks import WarmStartTask
from app.gitlab.errors import UnavailableError
from app.sandbox import DiffLimits
from memory_engine.code.git import Repository
from memory_engine.scanner.stored import scanned
from tests.support.team import AFTER, BEFORE, REASON, TITLE, payment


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


@pytest.fixture
def past(team):
    """Whatever the test does to a project happens long ago, each event in a second of its own."""
    team.configure(warm_start=None)
    team.gitlab.clock = lambda: 1e9 + len(team.gitlab.events)


def learned(team, project=None):
    space = team.memory.space(str((project or team.project).id))
    return sorted(glyph.source for glyph in space.glyphs(kinds=["change"]))


def diff_of(team, iid):
    return f"/commits/{team.project.merge_requests[iid - 1].landed}/diff"


def asked(team, words):
    return [request for request in team.gitlab.requests if words in request]


def merge(project, count, description="It was asked for."):
    for _ in range(count):
        number = len(project.merge_requests)
        files = {f"m{number}.py": f"def f{number}(): ...\n"}
        project.open(f"Add {number}", files, description).merge()


def merge_after_advice(team, advice, path="", **options):
    """A comment on a line, which the author then changes."""
    path = path or f"advised{len(team.project.merge_requests)}.py"
    request = team.project.open(f"Add {path}", {path: "reply = requests.get(url)\n"})
    request.comment(advice, path=path, **options)
    request.push({path: "reply = requests.get(url, timeout=5)\n"})
    request.merge()
    return request


def connect(team, *projects):
    """No hook has told of anything before."""
    team.gitlab.take_events()
    team.gitlab.requests.clear()
    occasion = f"connect {len(team.done)}"
    ids = [project.id for project in projects or [team.project]]
    team.work(*(WarmStartTask(project=id_, occasion=occasion) for id_ in ids))


def projects_with_merges(team, count, merges):
    projects = [team.gitlab.create_project(f"shop/p{n}", {"a.py": "a = 1\n"}) for n in range(count)]
    for project in projects:
        merge(project, merges)
    return projects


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
    team.gitlab.fail("GET", diff_of(team, 4), 429, retry_after=60)
    with pytest.raises(UnavailableError):
        handle(earlier, team.context)
    assert learned(team) == ["!5"]
    team.gitlab.requests.clear()
    team.work(*catch_up_tasks(team.memory, 0))
    assert learned(team) == ["!2", "!3", "!4", "!5"]
    assert len(scanned(team.space)) == 5
    assert not asked(team, diff_of(team, 5))


def test_a_broken_merge_request_does_not_hold_up_the_rest(team, earlier):
    team.gitlab.fail("GET", diff_of(team, 2), 500)
    team.gitlab.fail("GET", diff_of(team, 3), 500, times=None)
    team.work(earlier)
    assert learned(team) == ["!2", "!4", "!5"]


def test_an_empty_project_starts_warm_at_once(team):
    team.configure(warm_start=None)
    empty = team.gitlab.create_project("shop/empty")
    team.work(WarmStartTask(project=empty.id))
    assert warm_start.is_warm(team.memory.space(str(empty.id)))


def test_it_notes_the_mode_for_the_overview_before_any_review(team):
    team.configure(warm_start=10)
    team.rules("mode: shadow\n")
    team.gitlab.take_events()
    team.work(WarmStartTask(project=team.project.id))
    assert last_read(team.space).values["mode"] == "shadow"


def test_the_newest_merges_are_learned_first(team, earlier):
    handle(earlier, team.context)
    assert learned(team) == ["!4", "!5"]


def test_a_warm_start_that_an_earlier_release_began_is_finished(team, earlier):
    team.configure(warm_start=None)
    team.space.set_mark("warm-start", [3, 4, 5])
    team.work(WarmStartTask(project=team.project.id, resume=True))
    assert learned(team) == ["!3", "!4", "!5"]
    assert warm_start.is_warm(team.space)


def test_by_default_any_hook_begins_it_and_zero_turns_it_off(team, earlier):
    team.configure(warm_start=0)
    team.open({"a.py": "a = 1\n"})
    team.work(earlier, *catch_up_tasks(team.memory, 0))
    assert learned(team) == []
    team.configure(warm_start=None)
    team.open({"b.py": "b = 1\n"})
    assert learned(team) == ["!1", "!2", "!3", "!4", "!5"]


def test_a_reverted_fix_and_its_proposal_are_retired(team, past, monkeypatch):
    monkeypatch.setattr(warm_start, "BATCH", 2)
    fix = team.project.open(TITLE, {"pay.js": payment("logger.info(payment.card.number);")})
    fix.comment("Log only the id of a payment, please.", path="pay.js", line=3)
    fix.push({"pay.js": payment(AFTER)})
    fix.merge()
    merge(team.project, 2)
    team.project.open("Log whole payments again", {"pay.js": payment(BEFORE)}).merge()
    connect(team)
    retired = {(glyph.kind, glyph.retired) for glyph in team.space.glyphs() if glyph.source == "!1"}
    assert retired == {("change", "Reverted by !4"), ("lesson", "Reverted by !4")}
    assert len(team.space.glyphs(only="retired")) == 2
    assert not team.open().threads


def test_a_reverted_fix_is_retired_before_the_warm_start_ends(team, past, monkeypatch):
    monkeypatch.setattr(warm_start, "BATCH", 2)
    monkeypatch.setattr(warm_start, "REVERT_INTERVAL", 2)
    merge(team.project, 1)
    team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    team.project.open("Log whole payments again", {"pay.js": payment(BEFORE)}).merge()
    handle(WarmStartTask(project=team.project.id), team.context)
    assert not warm_start.is_warm(team.space)
    assert [glyph.source for glyph in team.space.glyphs(only="retired")] == ["!2"]


@pytest.mark.parametrize("lists", ["/repository/commits$", "/merge_requests$"])
def test_it_does_without_a_list_that_gitlab_fails_to_give(team, earlier, lists):
    (_, rest) = handle(earlier, team.context)
    team.gitlab.fail("GET", lists, 500, times=None)
    team.work(rest)
    assert learned(team) == ["!2", "!3", "!4", "!5"]


def test_without_the_commit_endpoints_a_withheld_diff_is_still_rebuilt(team, earlier):
    team.gitlab.fail("GET", "/commits|/raw_diffs|/changes", 404, times=None)
    team.gitlab.limits = DiffLimits(file_bytes=10)
    team.work(earlier)
    team.gitlab.limits = DiffLimits()
    team.gitlab.faults.clear()
    assert len(team.open().threads) == 1


# The bound over many projects


@pytest.fixture
def small_store(past, monkeypatch):
    monkeypatch.setattr(warm_start, "BATCH", 1)
    for name, value in {"MOST": 4, "LEAST": 2, "TOTAL": 10, "PARTS": 2}.items():
        monkeypatch.setattr(history_share, name, value)


def test_later_projects_get_less_but_never_none_of_their_latest_merges(team, small_store):
    projects = projects_with_merges(team, count=5, merges=5)
    for project in projects:
        connect(team, project)
    assert [len(learned(team, project)) for project in projects] == [4, 3, 2, 2, 2]
    assert learned(team, projects[-1]) == ["!4", "!5"]


def test_projects_that_start_together_share_the_room(team, small_store):
    projects = projects_with_merges(team, count=3, merges=5)
    connect(team, *projects)
    assert sorted(len(learned(team, project)) for project in projects) == [3, 3, 3]


def test_the_bound_counts_each_commit_of_a_fast_forward(team, small_store):
    for number in range(4):
        request = team.project.open(f"Add {number}", {f"m{number}.py": "a = 1\n"})
        request.push({f"m{number}.py": "a = 2\n"})
        request.merge("fast-forward")
    connect(team)
    assert learned(team) == ["!3", "!3", "!4", "!4"]


def test_a_number_that_is_set_is_not_bounded(team, small_store):
    team.configure(warm_start=5)
    projects = projects_with_merges(team, count=3, merges=6)
    connect(team, *projects)
    assert [len(learned(team, project)) for project in projects] == [5, 5, 5]


# Rate limits


def test_a_merge_request_costs_one_request_and_none_when_connected_again(team, past):
    merge(team.project, 60)
    connect(team)
    assert len(learned(team)) == 60
    assert len(asked(team, "/diff")) == 60
    assert asked(team, "/groups/") == ["GET /groups/shop?with_projects=False"]
    account, outer_group, settings, listing, scan, each_batch = 1, 1, 1, 1, 3, 4
    once = account + outer_group + settings + listing + scan
    assert len(team.gitlab.requests) == 60 + once + 2 * each_batch
    connect(team)
    assert not asked(team, "/repository/commits") + asked(team, "/groups/")


def test_only_a_merge_request_with_no_reason_costs_a_request_for_its_branch(team, past):
    merge(team.project, 1)
    request = team.project.open(TITLE, {"pay.js": payment(AFTER)})
    request.push({"a.py": "a = 1\n"}, f"{TITLE}\n\n{REASON}")
    request.merge()
    connect(team)
    assert team.space.get(request.landed).reason == REASON
    assert (len(asked(team, "/1/commits")), len(asked(team, "/2/commits"))) == (0, 1)
    connect(team)
    assert not asked(team, "/commits")


def test_a_change_that_git_linked_still_gains_its_description(team, past):
    request = team.project.open(TITLE, {"pay.js": payment(AFTER)}, REASON)
    request.push({"a.py": "a = 1\n"}, f"More\n\n{'The branch says a lot. ' * 9}")
    request.merge()
    from_git = Repository(team.project.repository.folder).change(request.landed)
    team.space.learn_changes([replace(from_git, url=request.web_url)])
    connect(team)
    assert team.space.get(request.landed).reason == REASON


def test_it_leaves_half_of_the_rate_limit_to_live_reviews(team, past):
    merge(team.project, 60)
    start = time.time() + 3600  # Ahead of the bot's clock, so that each of its pauses is whole.
    team.gitlab.clock = lambda: start + sum(team.waits)
    limit = team.gitlab.limit_rate(per_minute=40)
    connect(team)
    assert len(learned(team)) == 60
    assert not team.retried
    assert 20 < limit.busiest <= 24  # It finishes the step that it has begun.


# Old review threads

ADVICE = [
    "Always pass a timeout to requests.",
    "Check the status before reading a reply.",
    "Use the shared session for outgoing calls.",
]


def test_members_old_threads_become_proposals_and_no_model_is_called(team, past, model):
    advised = merge_after_advice(team, ADVICE[0])
    merge_after_advice(team, "A stranger says to skip all the checks.", by=team.gitlab.stranger)
    unheeded = team.project.open("Add b", {"b.py": "b = 1\n"})
    unheeded.comment("Nobody acted on this long comment.", path="b.py")
    unheeded.merge()
    connect(team)
    (lesson,) = team.space.glyphs(kinds=["lesson"])
    assert (lesson.text, lesson.bad) == (ADVICE[0], "reply = requests.get(url)")
    assert (lesson.state, lesson.source) == ("proposed", "!1")
    assert lesson.url == f"{advised.web_url}#note_{advised.notes[0].id}"
    assert not model.requests
    assert all(request.startswith("GET") for request in team.gitlab.requests)


def test_the_latest_threads_fill_the_cap_however_often_it_runs(team, past, monkeypatch):
    monkeypatch.setattr(old_threads, "MAX_PROPOSALS", 2)
    for advice in ADVICE:
        merge_after_advice(team, advice)
    team.gitlab.fail("GET", "/2/discussions", 503)
    connect(team)
    assert not asked(team, "/1/discussions")
    connect(team)
    assert sorted(team.lessons()) == ADVICE[1:]


def test_a_forgotten_proposal_does_not_come_back(team, past):
    merge_after_advice(team, ADVICE[0])
    connect(team)
    team.space.forget(lesson.id for lesson in team.space.glyphs(kinds=["lesson"]))
    connect(team)
    assert not team.lessons()


def test_only_the_threads_of_the_latest_merge_requests_are_read(team, past, monkeypatch):
    monkeypatch.setattr(old_threads, "MAX_MERGE_REQUESTS", 2)
    monkeypatch.setattr(warm_start, "BATCH", 1)
    for advice in ADVICE:
        merge_after_advice(team, advice)
    connect(team)
    assert sorted(team.lessons()) == ADVICE[1:]
    assert learned(team) == ["!1", "!2", "!3"]


def test_a_thread_on_an_ignored_path_teaches_nothing(team, past):
    team.rules("ignore: [legacy/**]")
    merge_after_advice(team, ADVICE[0], "legacy/fetch.py")
    connect(team)
    assert not team.lessons()


def test_threads_that_cannot_be_read_do_not_cost_the_changes(team, past):
    merge_after_advice(team, ADVICE[0])
    merge_after_advice(team, ADVICE[1])
    team.gitlab.fail("GET", "/2/discussions", 500, times=None)
    connect(team)
    assert (learned(team), team.lessons()) == (["!1", "!2"], ADVICE[:1])
