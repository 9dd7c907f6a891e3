"""What a run says became of its review, against what the merge request shows."""

import pytest

from app.bot.dispatch import handle
from app.bot.held import discard, held_reviews, release
from app.bot.tasks import CatchUpTask
from app.bot.unshown import shown_outcomes
from app.gitlab.errors import GitLabError
from memory_engine.store.records import SHARED
from tests.support.models import Failure, Silence
from tests.support.team import DIVISION, SUM, reviews

EVAL = {"read.py": "value = eval(text)\nhandle = os.popen(text)\n"}


def fates(team):
    return [run.fate for run in reviews(team)]


@pytest.mark.parametrize(
    ("refused", "fate", "threads"),
    [("/discussions$", "refused", 0), ("/notes$", "partly posted", 1)],
)
def test_only_what_reached_gitlab_counts_as_posted(team, refused, fate, threads):
    team.fix()
    fault = team.gitlab.fail("POST", refused, 403, times=None)
    with pytest.raises(GitLabError):
        team.open()
    request = team.project.merge_requests[-1]
    assert (fates(team)[0], len(request.threads)) == (fate, threads)
    assert "403" in reviews(team)[0].fate_note
    assert len(shown_outcomes(team.space)) == threads

    fault.release()
    team.say(request, "review")
    assert fates(team)[:2] == ["posted", fate]
    assert len(shown_outcomes(team.space)) == len(request.threads) == 1


@pytest.mark.parametrize(
    ("rules", "fate"),
    [("mode: shadow", "shadow"), ("mode: approve", "held"), ("quiet: true", "not posted")],
)
def test_a_review_that_writes_nothing_is_not_called_posted(team, rules, fate):
    team.rules(rules)
    request = team.open({"sum.py": SUM})
    assert (request.notes, fates(team)) == ([], [fate])


def test_a_merge_request_closed_during_its_review_is_named_as_the_reason(team, model):
    request = team.project.open("Mean", {"sum.py": SUM})
    model.script(lambda _: request.close() or {"findings": []})
    team.work()
    (run,) = reviews(team)
    assert (run.title, run.fate, run.fate_note) == ("Mean", "not posted", "!1 was closed.")


def test_a_held_review_says_what_ended_it(team):
    team.rules("mode: approve")
    request = team.open()
    request.push({"more.js": "more();\n"})
    team.work()
    request.close()
    team.work(CatchUpTask(project=team.project.id))
    notes = [run.fate_note for run in reviews(team)]
    assert notes == ["!1 was closed.", "A later review took its place."]


def test_a_release_that_a_draft_overtakes_stays_held(team):
    team.rules("mode: approve")
    request = team.open()
    task = release(team.space, request.iid)
    request.edit(title="Draft: Log refunds")
    team.work(task)
    assert (request.notes, [held.released for held in held_reviews(team.space)]) == ([], [False])
    assert "is a draft" in reviews(team)[0].fate_note


def test_a_discard_that_overtakes_a_release_posts_nothing(team):
    team.rules("mode: approve")
    request = team.open()
    task = release(team.space, request.iid)
    team.gitlab.before("GET", "/diffs$", lambda: discard(team.space, 1, team.context.runs))
    team.work(task)
    assert (request.notes, fates(team)) == ([], ["discarded"])


@pytest.mark.parametrize("owner", ["project", SHARED])
@pytest.mark.parametrize("change", [None, {"retired": "Old"}, {"state": "muted"}])
def test_a_release_leaves_out_what_memory_no_longer_holds(team, owner, change):
    team.rules("mode: approve\ngate: major")
    space = team.memory.space(SHARED) if owner == SHARED else team.space
    lesson = space.learn("Never eval input", bad="eval(text)")
    space.learn("Start no shell", bad="os.popen(text)", severity="minor")
    request = team.open(EVAL)
    assert len(held_reviews(team.space)[0].review.findings) == 2
    space.edit(lesson.id, **change) if change else space.forget([lesson.id])
    team.work(release(team.space, request.iid))
    assert [thread.line for thread in request.threads] == [2]
    assert not any("Never eval" in note.body for note in request.notes)
    assert team.project.statuses[-1]["status"] == "success"


def test_a_release_keeps_the_finding_of_a_rule_file(team):
    rule = "id: no-eval\nlanguage: python\nseverity: error\nmessage: No\nrule: {pattern: eval($X)}"
    team.project.commit({"sgconfig.yml": "ruleDirs: [rules]", "rules/eval.yml": rule}, "Add rules")
    team.rules("mode: approve")
    request = team.open(EVAL)
    team.work(release(team.space, request.iid))
    assert [thread.line for thread in request.threads] == [1]


@pytest.mark.parametrize("during_the_retry", [False, True])
def test_a_discarded_partial_review_comes_back_only_when_asked(team, model, during_the_retry):
    team.rules("mode: approve")
    team.configure(model_retry_seconds=0)
    model.script(Failure(503))
    request = team.open({"sum.py": SUM})
    assert held_reviews(team.space)[0].review.status == "partial"

    def discarding(_=None):
        discard(team.space, request.iid, team.context.runs)
        return {"findings": []}

    model.script(discarding) if during_the_retry else discarding()
    team.work(*team.timers, CatchUpTask(project=team.project.id))
    assert (held_reviews(team.space), set(fates(team))) == ([], {"discarded"})
    assert len(model.requests) == 1 + during_the_retry

    team.say(request, "review")
    assert len(held_reviews(team.space)) == 1


def test_a_call_that_times_out_is_counted_as_unpriced(team, model):
    team.configure(model_timeout_seconds=3)
    model.findings = [DIVISION]
    model.script(Silence)
    team.open({"sum.py": SUM})
    usage = team.context.runs.totals()
    assert (usage.calls, usage.unpriced) == (len(model.requests), 1)
    assert usage.dollars > 0


def test_catch_up_reports_lost_access_without_failing_and_clears_it(team):
    team.open()
    role, problems = team.project.members.pop(team.gitlab.bot.id), team.context.runs.problems
    task = CatchUpTask(project=team.project.id)
    assert handle(task, team.context) == []
    (problem,) = problems.standing()
    assert (problem.kind, problem.space) == ("access", team.space.name)
    team.project.members[team.gitlab.bot.id] = role
    handle(task, team.context)
    assert problems.standing() == []
