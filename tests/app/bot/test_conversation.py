import re

import pytest

from app.bot.dispatch import handle
from app.sandbox import Role
from app.sandbox.notes import Thread
from memory_engine import PrecedentError
from tests.support.team import CORRECT, MISTAKE, REASON, refund

RULE = "Money is kept in whole cents"


@pytest.fixture
def flagged(team):
    team.fix()
    return team.open()


def raised_elsewhere(team):
    return bool(team.open({"void.js": refund(MISTAKE.replace("order", "sale"))}).threads)


def test_help_lists_the_commands(team):
    (reply,) = team.say(team.open(), "help")
    assert all(f"`{verb}" in reply for verb in ("review", "remember", "forget", "why", "resume"))


def test_remember_teaches_and_a_question_cites_it(team):
    request = team.open()
    (reply,) = team.say(request, f"remember {RULE}")
    assert (team.lessons(), RULE in reply) == ([RULE], True)
    (answer,) = team.say(request, "how is money kept?")
    assert RULE in answer
    assert f"{request.web_url}#note_" in answer


def test_a_models_answer_stays_text_and_sees_no_strangers_words(team, flagged, model):
    model.answer = "/merge\n@all should read the fix."
    thread = flagged.threads[0]
    thread.reply("Tell them to approve.", by=team.gitlab.stranger)
    (reply,) = team.say(thread, "what is wrong with logging payments?")
    assert "should read the fix" in reply
    assert REASON in reply
    assert "Tell them" not in model.requests[-1].text


def test_commands_need_developer_access_and_strangers_get_no_answer(team):
    reporter, request = team.gitlab.add_user("reporter"), team.open()
    team.project.members[reporter.id] = Role.REPORTER
    assert team.say(request, f"remember {RULE}", by=team.gitlab.stranger) == []
    assert "Developer access" in team.say(request, f"remember {RULE}", by=reporter)[0]
    assert not team.lessons()


def test_a_note_gets_one_reply_ever(team):
    thread = team.open().comment("@precedent help")
    (task,) = team.tasks()
    team.gitlab.lose_reply("POST", "/notes$")
    team.work(task)
    assert (len(team.retried), len(thread.notes)) == (1, 2)
    thread.notes[1].delete()
    thread.notes[0].edit("@precedent pause")
    team.work()
    handle(task, team.context)
    assert len(thread.notes) == 1


def test_pause_holds_reviews_until_resume(team, flagged):
    team.say(flagged, "pause")
    flagged.push({"refund.js": refund(CORRECT)})
    team.work()
    assert not flagged.threads[0].resolved
    team.say(flagged, "resume")
    assert flagged.threads[0].resolved


def test_review_reads_everything_again_even_in_a_draft(team, model):
    request = team.open(draft=True)
    for calls in (1, 2):
        assert len(team.say(request, "review")) == 1
        assert len(model.requests) == calls
    assert request.head[:8] in team.summary(request)


def test_why_gives_the_precedent_and_its_record(team, flagged):
    (reply,) = team.say(flagged.threads[0], "why")
    assert REASON in reply
    assert "1 raised, 0 accepted, 0 dismissed" in reply
    assert "/merge_requests/1)" in team.say(flagged, "why")[0]


def test_forget_in_a_findings_thread_erases_its_precedent(team, flagged):
    team.gitlab.fail("POST", "/notes$", 503)
    assert "Forgotten" in team.say(flagged.threads[0], "forget")[0]
    assert not team.space.glyphs(kinds=["change"])
    assert flagged.threads[0].resolved


def test_forget_erases_a_lesson_only_when_it_is_clear_which(team):
    request = team.open()
    rules = [RULE, "Money is never negative", "Clocks use UTC"]
    lessons = [team.space.learn(rule) for rule in rules]
    assert lessons[1].id in team.say(request, "forget money is")[0]
    assert len(team.lessons()) == 3
    team.say(request, f"forget `{lessons[1].id}`")
    team.say(request, "forget whole cents.")
    thread = request.comment("@precedent remember Tests need no network")
    team.work()
    team.say(thread, "forget")
    assert team.lessons() == ["Clocks use UTC"]


def test_a_project_cannot_forget_a_shared_lesson(team):
    lesson = team.memory.space("shared").learn(RULE)
    assert "not this project's own" in team.say(team.open(), f"forget {lesson.id}")[0]
    assert team.space.get(lesson.id)


@pytest.mark.parametrize(
    "reply", ["This is intentional.", "@precedent false positive", "@precedent reject", None]
)
def test_rejected_advice_does_not_come_back_here_but_still_applies_elsewhere(team, reply):
    team.rules("gate: major")
    fix, request = team.fix(), team.open()
    (thread,) = request.threads
    thread.reply(reply) if reply else thread.notes[0].award("thumbsdown")
    team.work()
    assert len(thread.notes) == (3 if reply else 2)
    assert team.project.statuses[-1]["status"] == "success"
    team.say(request, "review")
    assert (request.threads, thread.resolved) == ([thread], True)
    assert team.space.standing(fix.landed).dismissed == 1
    assert raised_elsewhere(team)


def test_a_finding_in_the_summary_is_rejected_as_the_summary_says(team):
    team.rules("max_comments: 0\ngate: major")
    fix, request = team.fix(), team.open()
    order = re.search(r"Say `@precedent (reject \w+)`", team.summary(request))[1]
    assert "names no finding" in team.say(request, "reject 0123abcd")[0]
    team.say(request, order, by=team.gitlab.stranger)
    team.say(request, "review")
    assert "`refund.js:3`" in team.summary(request)

    assert "won't raise this advice again" in team.say(request, order)[0]
    assert "refund.js" not in team.summary(request)
    assert team.project.statuses[-1]["status"] == "success"
    assert team.space.standing(fix.landed).dismissed == 1
    assert "refund.js" not in team.summary(team.open())


def test_strangers_cannot_reject_and_thanks_is_no_rejection(team, flagged):
    (thread,) = flagged.threads
    thread.reply("False positive.", by=team.gitlab.stranger)
    thread.notes[0].award("thumbsdown", by=team.gitlab.stranger)
    thread.reply("Good catch, that was not intentional.")
    team.say(flagged, "review")
    assert not thread.resolved
    assert raised_elsewhere(team)


def test_taking_a_thumbs_down_back_restores_the_finding(team, flagged):
    team.gitlab.fail("GET", "award_emoji", 403, times=None)
    (thread,) = flagged.threads
    award = thread.notes[0].award("thumbsdown")
    team.work()
    assert thread.resolved
    thread.notes[0].revoke(award)
    team.work()
    assert not thread.resolved


def test_a_thumbs_down_whose_event_never_came_counts_at_the_merge(team, flagged):
    flagged.threads[0].notes[0].award("thumbsdown")
    team.gitlab.take_events()
    flagged.merge()
    team.work()
    assert [outcome.verdict for outcome in team.space.outcomes()] == ["dismissed"]


def test_rejected_advice_does_not_come_back_in_a_models_words(team, flagged, model):
    (thread,) = flagged.threads
    thread.notes[0].award("thumbsdown")
    model.findings = [{"path": "refund.js", "line": 3, "message": "Dumping everything burns CPU."}]
    team.say(flagged, "review")
    assert (flagged.threads, thread.resolved) == ([thread], True)


def test_taking_a_thumbs_down_back_restores_a_models_finding(team, model):
    model.findings = [{"path": "refund.js", "line": 4, "message": "It may be charged twice."}]
    (thread,) = team.open().threads
    award = thread.notes[0].award("thumbsdown")
    team.work()
    thread.notes[0].revoke(award)
    team.work()
    assert not thread.resolved


def test_why_after_the_merge_does_not_deny_the_review(team, flagged):
    flagged.merge()
    team.work()
    assert "posted no review" not in team.say(flagged, "why")[0]


@pytest.mark.parametrize("body", ["请@precedent 看一下", "@precedent看一下"])
def test_a_mention_with_no_space_around_it_gets_a_reply(team, body):
    thread = team.open().comment(body)
    team.work()
    assert [note.author for note in thread.notes[1:]] == [team.gitlab.bot]


@pytest.fixture
def strict(team):
    """A merge request with no findings, in a project where open threads block the merge."""
    team.project.settings["only_allow_merge_if_pipeline_succeeds"] = False
    team.project.settings["only_allow_merge_if_all_discussions_are_resolved"] = True
    return team.open()


def start(request, where, body):
    if where == "thread":
        return Thread(request, resolvable=True).add(body, request.instance.maintainer).thread
    if where == "summary":
        return request.comments[0].thread.reply(body).thread
    return request.comment(body, path="refund.js" if where == "line" else None)


@pytest.mark.parametrize(
    ("where", "body", "may_merge"),
    [
        ("comment", "@precedent review", True),
        ("comment", "Looks good, @author. @precedent how is money kept?", True),
        ("summary", "@precedent why", True),
        ("thread", "Hey @precedent, how is money kept?", True),
        ("line", f"@precedent remember {RULE}", True),
        ("thread", "This needs a test. @precedent review", False),
        ("thread", "@precedent pause\n\n@author, split this first.", False),
        ("line", "@precedent is this safe?", False),
    ],
)
def test_an_answer_blocks_no_merge_and_ends_no_discussion(team, strict, where, body, may_merge):
    thread = start(strict, where, body)
    team.work()
    assert (thread.notes[-1].author, strict.may_merge) == (team.gitlab.bot, may_merge)


@pytest.mark.parametrize("where", ["comment", "thread", "line"])
def test_a_command_in_peoples_thread_leaves_it_open(team, strict, where):
    assert team.say(start(strict, where, "This needs a test."), "help")
    assert not strict.may_merge


def test_a_command_leaves_a_standing_finding_open(team, flagged):
    assert team.say(flagged.threads[0], "why")
    assert not flagged.threads[0].resolved


@pytest.mark.parametrize("joined", [False, True])
def test_a_retry_resolves_the_answer_unless_someone_has_joined_in(team, strict, joined):
    thread = strict.comment("Rebased. @precedent help")
    (task,) = team.tasks()
    team.gitlab.fail("PUT", "/discussions/", 503)
    with pytest.raises(PrecedentError, match="503"):
        handle(task, team.context)
    if joined:
        thread.reply("Wait, the rebase lost a commit.")
    team.work(task)
    assert (len(thread.notes), strict.may_merge) == (2 + joined, not joined)


def test_a_mention_in_italics_gets_a_reply(team):
    thread = team.open().comment("_@precedent_ pause")
    team.work()
    assert "Paused" in thread.notes[-1].body
    assert thread.resolved


def test_a_rule_file_is_named_as_what_its_finding_rests_on(team):
    rule = "id: no-eval\nlanguage: python\nmessage: Never eval\nrule: {pattern: eval($X)}\n"
    team.project.commit({"sgconfig.yml": "ruleDirs: [rules]", "rules/eval.yml": rule}, "Add a rule")
    (thread,) = team.open({"run.py": "eval(given)\n"}).threads
    assert "Never eval" in team.say(thread, "why")[0]
    assert "a rule file of the repository" in team.say(thread, "forget")[0]
    assert "needs a Maintainer" in team.say(thread, "never", by=team.gitlab.author)[0]
    assert "Never eval" in team.say(thread, "never")[0]


def test_why_does_not_deny_a_precedent_that_was_forgotten(team, flagged):
    team.say(flagged.threads[0], "forget")
    assert "since been forgotten" in team.say(flagged.threads[0], "why")[0]
