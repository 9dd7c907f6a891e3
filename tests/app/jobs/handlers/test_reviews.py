import pytest

from app.gitlab.errors import GitLabError
from app.jobs.handlers.dispatch import handle
from app.jobs.handlers.held import discard, held_reviews, release
from app.jobs.handlers.tasks import ReviewTask
from app.sandbox import DiffLimits, Role
from memory_engine.code.git import Repository
from tests.support.models import Calls, Failure
from tests.support.team import AFTER, BEFORE, CORRECT, MISTAKE, REASON, TITLE, numbered, refund

DIVISION = {"path": "sum.py", "line": 2, "message": "This divides by zero for an empty list."}
SUM = "def mean(values):\n    return sum(values) / len(values)\n"


def reviews(team):
    return [run for run in team.context.runs.page() if run.kind == "review"]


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


def test_settings_come_from_the_target_branch_and_not_the_change(team):
    team.fix()
    request = team.open({"refund.js": refund(MISTAKE), ".precedent.yml": "ignore: ['*']"})
    assert len(request.threads) == 1
    team.rules("drafts: true\nmax_comments: 0")
    draft = team.open(draft=True)
    assert not draft.threads
    assert "`refund.js:3`" in team.summary(draft)


def test_rule_files_reach_the_model(team, model):
    team.project.commit({"lib/AGENTS.md": "Never divide."}, "Add rules")
    team.open({"lib/sum.py": SUM, "AGENTS.md": ""})
    assert "Never divide." in model.requests[0].text


def test_a_broken_settings_file_is_named_in_the_summary(team):
    proposal = team.summary(team.open({".precedent.yml": "gate: loud\n"}))
    assert "After this change, .precedent.yml could not be used: gate" in proposal
    team.rules("max_comments: lots")
    assert "max_comments" in team.summary(team.open())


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


def test_asking_again_reads_the_rest_of_a_change_that_was_too_large(team, model, monkeypatch):
    monkeypatch.setattr("app.reviewer.reviewing.MAX_PARTS", 1)
    request = team.open({"a.py": numbered(300, "a"), "b.py": numbered(300, "b")})
    assert "partly reviewed" in team.summary(request)
    team.say(request, "review")
    assert ("partly" not in team.summary(request), len(model.requests)) == (True, 2)


def test_shadow_mode_records_and_writes_nothing(team):
    team.rules("mode: shadow\ngate: major")
    team.fix()
    assert team.say(team.open(), "review") == []
    assert not [asked for asked in team.gitlab.requests if not asked.startswith("GET")]
    assert "1 finding" in reviews(team)[0].summary
    assert not team.space.outcomes()


def test_in_shadow_mode_a_rejection_counts_but_is_not_answered(team):
    fix, (thread,) = team.fix(), team.open().threads
    team.rules("mode: shadow")
    thread.reply("False positive.")
    team.work()
    assert (len(thread.notes), thread.resolved) == (2, False)
    assert team.space.standing(fix.landed).dismissed == 1


def test_a_held_review_appears_only_once_it_is_released(team):
    team.rules("mode: approve")
    team.fix()
    released, discarded = team.open(), team.open()
    assert [held.iid for held in held_reviews(team.space)] == [released.iid, discarded.iid]
    assert not released.notes
    assert discard(team.space, discarded.iid)
    assert release(team.space, discarded.iid) is None
    team.work(release(team.space, released.iid))
    assert (len(released.threads), discarded.notes, held_reviews(team.space)) == (1, [], [])


def test_a_release_does_not_post_a_later_review_that_nobody_has_seen(team):
    team.rules("mode: approve")
    request = team.open()
    task = release(team.space, request.iid)
    request.push({"more.js": "more();\n"})
    team.work()
    team.work(task)
    assert (request.notes, len(held_reviews(team.space))) == ([], 1)
    request.merge()
    team.work()
    assert not held_reviews(team.space)
