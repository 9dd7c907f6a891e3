"""When a merge request is reviewed, and what is read of it."""

import pytest

from app.bot.dispatch import handle
from memory_engine.code.git import Repository
from tests.support.models import Calls, Failure
from tests.support.team import (
    AFTER,
    BEFORE,
    CORRECT,
    DIVISION,
    MISTAKE,
    REASON,
    SUM,
    TITLE,
    numbered,
    refund,
    reviews,
)


def test_a_repeat_gets_one_thread_that_cites_the_fix_until_it_is_corrected(team):
    fix, request = team.fix(), team.open()
    (thread,) = request.threads
    assert (thread.path, thread.line) == ("refund.js", 3)
    assert f"[{TITLE}]({fix.web_url})" in thread.body
    assert thread.body.count(TITLE) == 1
    assert f"> {REASON}" in thread.body
    assert f"- {BEFORE}\n+ {AFTER}" in thread.body
    assert "memory alone" in team.summary(request)

    request.push({"refund.js": "// Refunds.\n" + refund(MISTAKE)})
    team.work()
    assert (request.threads, thread.resolved) == ([thread], False)

    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert (request.threads, thread.resolved) == ([thread], True)
    assert request.head[:8] in team.summary(request)
    assert not team.open({"sum.py": SUM}).threads


def test_an_edit_that_leaves_the_mistake_gets_no_second_thread_and_no_credit(team):
    fix, request = team.fix(), team.open()
    (thread,) = request.threads
    edited = refund(MISTAKE.replace("order", "sale"))
    for files in ({"refund.js": edited}, {"refund.js": None, "refunds.js": edited}):
        request.push(files)
        team.work()
        assert (request.threads, thread.resolved) == ([thread], False)
    request.merge()
    team.work()
    standing = team.space.standing(fix.landed)
    assert (standing.raised, standing.accepted) == (1, 0)


def test_a_change_with_no_merge_request_is_linked_by_its_commit(team):
    commit = team.project.commit(
        {"pay.js": team.project.read("pay.js").replace(BEFORE, AFTER)}, TITLE
    )
    team.space.learn_changes(Repository(team.project.repository.folder).changes())
    assert f"({team.project.web_url}/-/commit/{commit})" in team.open().threads[0].body


def test_one_projects_memory_stays_out_of_anothers_review(team):
    team.fix()
    other = team.gitlab.create_project("shop/other", {"a.js": "a();\n"})
    request = other.open("Log refunds", {"refund.js": refund(MISTAKE)})
    team.work()
    assert not request.threads
    assert TITLE not in team.summary(request)


def test_a_merge_request_from_a_private_fork(team):
    team.fix()
    request = team.open(source=team.project.fork(), by=team.gitlab.stranger)
    assert len(request.threads) == 1


def test_events_that_change_no_code_cost_no_model_call(team, model):
    model.findings = [DIVISION]
    request = team.project.open("Mean", {"sum.py": SUM})
    (task,) = team.tasks()
    team.work(task)
    calls, notes = len(model.requests), len(request.notes)
    handle(task, team.context)
    request.edit(title="Average", labels=["maths"])
    request.close()
    request.reopen()
    team.work()
    assert (len(model.requests), len(request.notes), len(request.threads)) == (calls, notes, 1)


@pytest.mark.parametrize("reads", [3, 12])
def test_it_waits_for_the_diff_of_an_opening_and_of_a_push(team, reads):
    team.fix()
    team.gitlab.diff_delay = reads
    request = team.open()
    assert len(request.threads) == 1
    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert request.threads[0].resolved
    assert len(team.retried) == 2 * (reads > 8)


def test_an_empty_list_of_files_is_read_again(team):
    team.fix()
    request = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})
    team.gitlab.before("GET", "/diffs", lambda: setattr(request, "reads_until_ready", 1))
    team.on_wait = lambda: setattr(request, "reads_until_ready", 0)
    team.work()
    assert (len(team.waits), len(request.threads)) == (1, 1)


def test_a_push_that_a_forced_push_took_back_is_not_waited_for(team):
    request = team.open()
    request.push({"more.js": "more();\n"})
    request.versions.append(request.versions[0])
    team.work()
    assert (team.retried, len(reviews(team))) == ([], 1)


def test_a_draft_is_reviewed_once_when_one_event_readies_it_and_adds_commits(team):
    team.fix()
    request = team.open(draft=True)
    assert not request.notes
    request.push({"more.js": "more();\n"}, ready=True)
    team.work()
    assert (len(reviews(team)), len(request.threads)) == (1, 1)


def test_quick_pushes_collapse_into_one_review(team):
    team.configure(settle_seconds=30)
    request = team.open({"a.py": "a = 0\n"})
    pushes = [{"a.py": "a = 3\n"}, {"a.py": "a = 2\n"}]
    team.on_wait = lambda: pushes and request.push(pushes.pop())
    request.push({"a.py": "a = 1\n"})
    team.work()
    assert (len(reviews(team)), len(team.waits)) == (2, 3)
    assert request.head[:8] in team.summary(request)


def test_a_review_that_a_push_overtakes_is_not_posted(team, model):
    model.findings = [DIVISION]
    request = team.project.open("Mean", {"sum.py": SUM})

    def overtaken(asked):
        request.push({"sum.py": "mean = None\n"})
        team.gitlab.take_events()
        return model.usual(asked)

    model.script(overtaken)
    team.work()
    assert not request.threads
    assert request.head[:8] in team.summary(request)


def test_after_a_push_the_model_reads_only_what_changed(team, model):
    model.findings = [DIVISION]
    request = team.open({"sum.py": SUM})
    model.requests.clear()
    request.push({"other.py": "other = 1\n"})
    team.work()
    (asked,) = model.requests
    assert "other = 1" in asked.text
    assert "return sum" not in asked.text
    assert [thread.resolved for thread in request.threads] == [False]


def test_the_models_tools_read_and_search_the_head(team, model):
    model.script(
        Calls(("read_file", {"path": "pay.js"}), ("search_project", {"text": "finish(pay"}))
    )
    team.open({"sum.py": SUM})
    assert "prepare(payment)" in model.requests[1].text
    assert "pay.js:4" in model.requests[1].text


def test_a_suggestion_without_its_indentation_applies_cleanly(team, model):
    fix = "if not values:\n    return 0\nreturn sum(values) / len(values)"
    model.findings = [DIVISION | {"fix": {"first_line": 2, "last_line": 2, "code": fix}}]
    request = team.open({"sum.py": SUM})
    request.apply_suggestion(request.threads[0])
    guard = "    if not values:\n        return 0\n"
    assert team.project.read("sum.py", request.head) == SUM.replace("\n", f"\n{guard}", 1)


def test_with_the_model_down_memory_still_speaks_and_resolves(team, model):
    team.fix()
    model.always = Failure(400)
    request = team.open()
    assert "partly reviewed" in team.summary(request)
    assert "memory alone" in team.summary(request)
    request.push({"refund.js": refund(CORRECT)})
    team.work()
    assert [thread.resolved for thread in request.threads] == [True]


def test_at_the_daily_cap_memory_goes_on_and_the_summary_says_so(team, model):
    team.configure(daily_tokens=0)
    team.fix()
    request = team.open()
    assert (len(request.threads), model.requests) == (1, [])
    assert all(said in team.summary(request) for said in ("daily cap", "memory alone"))


def test_asking_again_reads_the_rest_of_a_change_that_was_too_large(team, model, monkeypatch):
    monkeypatch.setattr("app.reviewer.reviewing.MAX_PARTS", 1)
    request = team.open({"a.py": numbered(300, "a"), "b.py": numbered(300, "b")})
    assert "partly reviewed" in team.summary(request)
    team.say(request, "review")
    assert ("partly" not in team.summary(request), len(model.requests)) == (True, 2)


def test_a_job_that_waits_for_gitlab_holds_up_no_other(team):
    team.fix()
    slow = team.project.open("Slow", {"slow.js": "slow();\n"})
    waiting = team.tasks()
    other = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})
    (task,), meanwhile = team.tasks(), []

    def review_the_other():
        handle(task, team.context)
        meanwhile.append((len(slow.notes), len(other.threads)))

    team.gitlab.before("GET", "precedent.yml", review_the_other)
    team.work(*waiting)
    assert (meanwhile, team.retried) == ([(0, 1)], [])
