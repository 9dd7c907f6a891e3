"""Whether a merge request may merge, as its pipelines come and go."""

import time
from dataclasses import replace
from functools import partial

import pytest

from app.bot.catch_up import catch_up_tasks
from app.bot.dispatch import handle
from app.bot.held import release
from app.gitlab.errors import GitLabError
from app.sandbox import Pipeline, Role
from app.sandbox.merge_request import MergeRequest
from tests.support.team import CORRECT, MISTAKE, refund

KINDS = ["branch", "merge-request", "merged-results", "merge-train"]
CI = {".gitlab-ci.yml": "test:\n  script: make test\n"}
REFUSED = "The merge gate could not be set"


@pytest.fixture
def team(team):
    team.fix()
    team.rules("gate: major")
    return team


@pytest.fixture
def minutes_pass(team):
    passed = []
    team.gitlab.clock = team.memory.clock = lambda: time.time() + 60 * sum(passed)
    return passed.append


def propose(team, line=MISTAKE, **options):
    return team.project.open("Log refunds", {"refund.js": refund(line)}, **options)


def catch_up(team):
    """Lose the events, run a round, and give the kinds of its tasks."""
    team.gitlab.take_events()
    (task,) = catch_up_tasks(team.memory, team.memory.clock())
    missed = handle(task, team.context)
    team.work(*missed)
    return [task.kind for task in missed]


def gates(team):
    return [pipeline.jobs.get("precedent") for pipeline in team.project.pipelines]


def break_review(team, status=403):
    """Run the pending events' jobs until a review dies, with no summary."""
    fault = team.gitlab.fail("GET", "/discussions$", status, times=None)
    with pytest.raises(GitLabError):
        team.work()
    fault.release()


def kill_review(team):
    """As when the process is killed and its jobs are lost."""

    def die(step):
        raise KeyboardInterrupt

    team.context = replace(team.context, listeners=[die])
    with pytest.raises(KeyboardInterrupt):
        team.work()
    team.context = replace(team.context, listeners=[])


@pytest.mark.parametrize("kind", KINDS)
def test_a_finding_blocks_each_kind_of_pipeline_until_it_is_fixed(team, kind):
    team.project.commit(CI, "Add CI")
    request = propose(team)
    request.run_pipeline(kind)
    team.work()
    assert not request.may_merge
    request.run_pipeline(kind)
    assert request.may_merge
    team.work()
    assert not request.may_merge

    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert (request.may_merge, gates(team)) == (False, ["failed", "failed"])
    request.run_pipeline(kind)
    team.work()
    assert (request.may_merge, gates(team)) == (True, ["failed", "failed", "success"])


@pytest.mark.parametrize(("line", "may_merge"), [(MISTAKE, False), (CORRECT, True)])
def test_the_gate_joins_the_pipeline_of_another_ci_system(team, line, may_merge):
    team.project.commit(CI, "Add CI")
    request = propose(team, line)
    pipeline = request.run_pipeline("external")
    team.work()
    assert (len(pipeline.jobs), request.may_merge) == (2, may_merge)


@pytest.fixture
def old_hook(team, monkeypatch):
    """As the first release made it."""
    take = team.gitlab.take_events
    monkeypatch.setattr(
        team.gitlab, "take_events", lambda: [each for each in take() if each.kind != "pipeline"]
    )
    team.project.commit(CI, "Add CI")


def ring_timer(team):
    timer = team.timers.pop()
    team.memory.clock = lambda: timer.due
    team.work(timer)


@pytest.mark.parametrize("branch_first", [False, True])
def test_without_events_a_pipeline_just_after_the_review_is_gated(team, old_hook, branch_first):
    request = propose(team)
    if branch_first:
        request.run_pipeline("branch")
    team.work()
    ring_timer(team)
    request.run_pipeline("merged-results")
    assert request.may_merge
    ring_timer(team)
    assert (request.may_merge, team.timers) == (False, [])


def test_without_events_the_looks_end_and_any_job_or_round_mends_the_gate(team, old_hook, caplog):
    request = team.open()
    for _ in range(3):
        ring_timer(team)
    assert team.timers == []
    request.run_pipeline()
    team.say(request, "help")
    assert not request.may_merge
    request.run_pipeline()
    catch_up(team)
    assert not request.may_merge
    assert "Run `precedent connect` again" in caplog.text


def test_with_events_no_timer_is_needed(team):
    team.project.commit(CI, "Add CI")
    request = propose(team)
    request.run_pipeline("branch")
    team.work(*reversed(team.tasks()))
    assert (request.may_merge, team.timers) == (False, [])


@pytest.mark.parametrize("kind", ["branch", "merged-results"])
def test_catch_up_follows_pipelines_for_a_hook_without_their_events(team, kind, minutes_pass):
    request = team.open()
    minutes_pass(60)
    catch_up(team)
    for _ in range(2):
        request.run_pipeline(kind)
        assert (catch_up(team), request.may_merge) == (["gate"], False)
    assert catch_up(team) == []
    request.threads[0].reply("False positive.")
    team.work()
    assert request.may_merge
    request.merge()
    team.work()
    assert not team.space.marks("gate:")


def test_catch_up_gates_a_review_of_which_it_has_no_status(team):
    team.rules("gate: off")
    request = team.open()
    request.run_pipeline("merged-results")
    team.work()
    assert request.may_merge
    team.rules("gate: major")
    catch_up(team)
    assert (request.may_merge, len(request.threads)) == (False, 1)


@pytest.mark.parametrize(("line", "may_merge"), [(MISTAKE, False), (CORRECT, True)])
def test_a_pipeline_that_starts_during_the_review_is_held_at_once(team, line, may_merge):
    team.project.commit(CI, "Add CI")
    request, meanwhile = propose(team, line), []

    def start_pipeline():
        request.run_pipeline("merged-results")
        (task,) = team.tasks()
        assert task.partition != f"{team.project.id}!{request.iid}"
        handle(task, team.context)
        meanwhile.append(request.may_merge)

    team.gitlab.before("POST", "/notes$", start_pipeline)
    team.work()
    assert (meanwhile, request.may_merge) == ([False], may_merge)


def test_a_late_running_status_does_not_overwrite_the_result(team):
    request = propose(team, CORRECT)
    request.run_pipeline()
    review, gate = team.tasks()
    team.gitlab.before("POST", "/statuses/", lambda: handle(review, team.context))
    handle(gate, team.context)
    assert request.may_merge


def test_a_head_that_leaves_and_returns_does_not_pass_on_the_other_heads_diff(team):
    request = propose(team)
    first = request.head
    request.run_pipeline()
    team.gitlab.before("GET", "/diffs$", partial(request.push, {"refund.js": refund(CORRECT)}))
    team.gitlab.before("GET", "/versions$", partial(request.force_push, first))
    team.work()
    assert (request.head, len(request.threads), request.may_merge) == (first, 1, False)


def test_a_released_review_follows_the_pipeline_and_a_held_one_does_not(team):
    team.rules("gate: major\nmode: approve")
    request = team.open()
    request.run_pipeline()
    team.work()
    assert gates(team) == [None]
    team.work(release(team.space, request.iid))
    request.run_pipeline()
    team.work()
    assert (gates(team), request.may_merge) == (["failed", "failed"], False)


@pytest.mark.parametrize("settings", ["gate: off", "gate: major\nmode: shadow"])
def test_a_gate_that_is_switched_off_follows_no_pipeline(team, settings):
    request = team.open()
    team.rules(settings)
    request.run_pipeline()
    team.work()
    assert request.may_merge


def test_a_drafts_pipeline_gets_no_status(team):
    team.open(draft=True).run_pipeline()
    team.work()
    assert (catch_up(team), gates(team)) == ([], [None])


@pytest.mark.parametrize("sign", ["file", "path", "auto devops", "pipeline", "other system"])
def test_a_clean_review_waits_for_the_projects_tests(team, sign):
    project = team.project
    if sign == "file":
        project.commit(CI, "Add CI")
    elif sign == "path":
        project.settings["ci_config_path"] = "ci.yml@platform/templates"
    elif sign == "auto devops":
        project.settings["auto_devops_enabled"] = True
    else:
        kind = "branch" if sign == "pipeline" else "external"
        Pipeline(project, kind, "main", project.head(), project.head(), jobs={"test": "success"})
    request = team.open({"refund.js": refund(CORRECT)})
    assert (request.may_merge, project.statuses) == (False, [])
    pipeline = request.run_pipeline(tests="running")
    team.work()
    assert (pipeline.jobs["precedent"], request.may_merge) == ("success", False)
    pipeline.report("test", "success")
    assert request.may_merge


@pytest.mark.parametrize("skip_ci", [False, True])
def test_rejecting_a_finding_does_not_stand_in_for_tests(team, skip_ci):
    team.project.commit(CI, "Add CI")
    request = propose(team)
    if skip_ci:
        request.run_pipeline(tests=None)
    team.work()
    assert gates(team) == ["failed"]
    request.threads[0].reply("False positive.")
    team.work()
    assert (gates(team), request.may_merge) == (["canceled"], False)
    request.run_pipeline()
    team.work()
    assert request.may_merge


def test_removing_the_ci_file_does_not_pass_without_tests(team):
    team.project.commit(CI, "Add CI")
    assert not team.open(dict.fromkeys(CI)).may_merge


def test_a_project_with_no_ci_gets_its_status_at_once(team):
    assert [team.open({"refund.js": refund(line)}).may_merge for line in (CORRECT, MISTAKE)] == [
        True,
        False,
    ]
    team.project.commit(CI, "Add CI")
    team.project.settings["builds_access_level"] = "disabled"
    assert team.open({"refund.js": refund(CORRECT)}).may_merge


@pytest.mark.parametrize("is_tested", [False, True])
def test_ci_that_never_runs_for_merge_requests_is_not_waited_for(team, minutes_pass, is_tested):
    team.project.commit(CI, "Add CI")
    earlier = team.open({"a.js": "a();\n"})
    if is_tested:
        earlier.run_pipeline()
    earlier.merge()
    request = team.open({"refund.js": refund(CORRECT)})
    catch_up(team)
    assert not request.may_merge
    minutes_pass(11)
    catch_up(team)
    assert request.may_merge is not is_tested


def test_the_summary_says_that_a_forks_pipeline_cannot_be_gated(team):
    team.project.commit(CI, "Add CI")
    request = propose(team, source=team.project.fork())
    request.run_pipeline()
    team.work()
    assert all(said in team.summary(request) for said in (REFUSED, "fork", "1 finding"))
    team.say(request, "review")
    assert team.summary(request).count(REFUSED) == 1
    request.run_pipeline(project=team.project)
    team.work()
    assert (request.may_merge, REFUSED in team.summary(request)) == (False, False)


def test_a_forks_late_pipeline_is_reported_even_when_quiet(team):
    team.rules("gate: major\nquiet: true")
    team.project.commit(CI, "Add CI")
    request = team.open({"refund.js": refund(CORRECT)}, source=team.project.fork())
    assert not request.notes
    request.run_pipeline()
    catch_up(team)
    assert REFUSED in team.summary(request)


@pytest.mark.parametrize("role", [Role.NONE, Role.MAINTAINER])
def test_a_forks_main_is_not_our_main(team, role):
    fork = team.project.fork()
    fork.members[team.gitlab.bot.id] = role
    request = team.open(source=fork, branch="main")
    assert (team.project.pipelines, request.may_merge) == ([], False)
    assert [pipeline.status for pipeline in fork.pipelines] == (["failed"] if role else [])
    assert (REFUSED in team.summary(request)) is not bool(role)


def test_the_summary_says_that_a_protected_branch_cannot_be_gated(team):
    team.project.protected.add("release/*")
    request = propose(team, branch="release/2")
    request.run_pipeline()
    team.work()
    assert all(said in team.summary(request) for said in (REFUSED, "protected"))
    team.project.members[team.gitlab.bot.id] = Role.MAINTAINER
    team.say(request, "review")
    assert (request.may_merge, REFUSED in team.summary(request)) == (False, False)


@pytest.mark.parametrize("status", [403, 500])
def test_a_review_that_dies_fails_the_gate_until_a_pause(team, status):
    request = team.open({"refund.js": refund(CORRECT)})
    request.push({"more.js": "more();\n"})
    pipeline = request.run_pipeline()
    break_review(team, status)
    assert (pipeline.jobs["precedent"], request.may_merge) == ("failed", False)
    team.say(request, "pause")
    assert (pipeline.jobs["precedent"], request.may_merge) == ("skipped", True)


@pytest.mark.parametrize(("then", "state"), [("pause", "skipped"), ("close", "canceled")])
def test_the_status_of_a_lost_job_is_ended(team, then, state):
    request = propose(team, CORRECT)
    pipeline = request.run_pipeline()
    kill_review(team)
    assert pipeline.jobs["precedent"] == "running"
    if then == "pause":
        team.say(request, "pause")
    else:
        request.close()
        catch_up(team)
    assert (pipeline.jobs["precedent"], request.may_merge) == (state, then == "pause")


@pytest.mark.parametrize("minutes_ahead", [0, 24 * 60])
def test_a_review_that_is_killed_each_time_fails_the_gate(team, minutes_pass, minutes_ahead):
    minutes_pass(minutes_ahead)
    pipeline = propose(team, CORRECT).run_pipeline()
    kill_review(team)
    minutes_pass(31 - minutes_ahead)
    (task,) = catch_up_tasks(team.memory, 0)
    team.work(*(task for task in handle(task, team.context) if task.kind == "gate"))
    assert pipeline.jobs["precedent"] == "failed"


@pytest.mark.parametrize("act", ["close", "merge", "push"])
def test_a_review_that_is_overtaken_leaves_nothing_running(team, act):
    request = propose(team, CORRECT)
    pipeline = request.run_pipeline()
    action = getattr(request, act)
    if act == "push":
        action = partial(action, {"more.js": "more();\n"})
    team.gitlab.before("POST", "/statuses/", action)
    team.work()
    assert pipeline.jobs["precedent"] == "canceled"
    assert "running" not in gates(team)


def test_auto_devops_that_never_runs_is_waited_for_only_once(team, minutes_pass):
    team.project.settings["auto_devops_enabled"] = True
    first = team.open({"refund.js": refund(CORRECT)})
    minutes_pass(11)
    catch_up(team)
    assert first.may_merge
    assert team.open({"refund.js": refund(CORRECT)}).may_merge


def test_a_job_that_saw_the_earlier_head_leaves_the_next_review_running(team):
    request = team.open({"refund.js": refund(CORRECT)})
    request.run_pipeline()
    (late,) = team.tasks()

    def push_and_start():
        request.push({"more.js": "more();\n"})
        request.run_pipeline()
        handle(team.tasks()[-1], team.context)

    team.gitlab.before("GET", "precedent.yml", push_and_start)
    handle(late, team.context)
    assert request.head_pipeline.jobs["precedent"] == "running"


@pytest.fixture
def twins(team):
    """Two merge requests from one branch. The second's target has the mistake already."""
    flagged, project = propose(team), team.project
    project.repository.git("branch", "stacked", flagged.head)
    flagged.push({"more.js": "more();\n"})
    clean = MergeRequest(
        project, project, flagged.source_branch, "stacked", "More", "", flagged.author
    )
    return flagged, clean.open()


@pytest.mark.parametrize("has_pipeline", [False, True])
@pytest.mark.parametrize("order", [list, reversed])
def test_a_clean_review_does_not_pass_another_from_its_branch(team, twins, has_pipeline, order):
    flagged, clean = twins
    if has_pipeline:
        flagged.run_pipeline("branch")
    team.work(*order(team.tasks()))
    team.say(clean, "review")
    assert (flagged.may_merge, len(flagged.threads), clean.threads) == (False, 1, [])
    assert f"!{flagged.iid}, from the same branch" in team.project.statuses[-1]["description"]
    flagged.run_pipeline("branch")
    team.work()
    assert not flagged.may_merge

    flagged.close()
    team.say(clean, "review")
    assert clean.may_merge


def test_a_rejection_passes_both_merge_requests_of_a_branch(team, twins):
    twins[0].run_pipeline("branch")
    team.work()
    twins[0].threads[0].reply("False positive.")
    team.work()
    assert [request.may_merge for request in twins] == [True, True]


def test_merge_requests_of_one_branch_with_their_own_pipelines_are_gated_apart(team, twins):
    for request in twins:
        request.run_pipeline()
    team.work()
    assert [request.may_merge for request in twins] == [False, True]
