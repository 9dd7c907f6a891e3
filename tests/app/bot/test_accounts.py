"""Whose words count: people's, other bots', and those of the bot's own accounts."""

import re

import pytest

from app.bot.tasks import CatchUpTask
from app.sandbox import Role
from tests.support.team import CORRECT, MISTAKE, refund

ADVICE = "Always name the currency when you log an amount."


def member(team, name, bot):
    user = team.gitlab.add_user(name, bot=bot)
    team.project.members[user.id] = Role.DEVELOPER
    return user


@pytest.mark.parametrize(
    ("name", "bot"), [("ai-review-shop", True), ("service_account_manager", False)]
)
def test_only_a_person_teaches_and_commands_whatever_the_name(team, name, bot):
    user, request = member(team, name, bot), team.open()
    request.comment(ADVICE, by=user, path="refund.js", line=3)
    replies = team.say(request, "remember Clocks use UTC", by=user)
    request.push({"refund.js": refund(CORRECT)})
    request.merge()
    team.work()
    assert (len(replies), len(team.lessons())) == ((0, 0) if bot else (1, 2))


def test_a_service_account_cannot_reject(team):
    team.fix()
    robot, request = member(team, "triage", bot=True), team.open()
    (thread,) = request.threads
    thread.reply("False positive.", by=robot)
    thread.notes[0].award("thumbsdown", by=robot)
    team.say(request, "review")
    assert not thread.resolved


def test_an_outage_does_not_make_a_person_of_a_service_account(team):
    robot = member(team, "triage", bot=True)
    team.gitlab.fail("GET", "/users/", 503)
    assert team.say(team.open(), "remember Clocks use UTC", by=robot) == []
    assert (len(team.retried), team.lessons()) == (1, [])


def test_people_are_heard_where_users_cannot_be_looked_up(team):
    team.gitlab.fail("GET", "/users/", 403, times=None)
    assert team.say(team.open(), "help")


def move_token(team, user):
    team.gitlab.bot, team.gitlab.token = user, team.gitlab.add_token(user)
    team.configure()


def test_a_new_account_carries_on_the_threads_of_the_old_one(team):
    team.fix()
    request = team.open()
    (thread,) = request.threads
    move_token(team, member(team, "precedent-2", bot=True))
    team.say(request, "review")
    assert (request.threads, len(summaries(request))) == ([thread], 1)

    for line, is_fixed in [(CORRECT, True), (MISTAKE, False)]:
        request.push({"refund.js": refund(line)})
        team.work()
        assert (request.threads, thread.resolved) == ([thread], is_fixed)
    # A Developer can't edit the old account's summary.
    assert len(summaries(request)) == 2
    assert request.head[:8] in team.summary(request)

    thread.reply("@precedent reject")
    team.work()
    assert (thread.resolved, thread.notes[-1].author) == (True, team.gitlab.bot)


def test_a_gate_that_cannot_be_set_is_noted_in_the_new_accounts_summary(team):
    team.fix()
    team.rules("gate: major")
    request = team.open(branch="release/2")
    move_token(team, member(team, "precedent-2", bot=True))
    request.push({"more.js": "more();\n"})
    team.work()
    team.project.protected.add("release/*")
    request.run_pipeline()
    team.work()
    assert ["could not be set" in note.body for note in summaries(request)] == [False, True]


def summaries(request):
    return [note for note in request.comments if "**Precedent**" in note.body]


def test_comments_from_before_any_account_was_recorded_stay_ours(team):
    team.fix()
    request = team.open()
    for name in [*team.space.marks("account:"), *team.space.marks("threads:")]:
        team.space.set_mark(name, None)
    summaries(request)[0].body = re.sub(r"\n<!-- threads.*", "", team.summary(request))
    team.work(CatchUpTask(project=team.project.id))
    move_token(team, member(team, "precedent-2", bot=True))
    team.say(request, "review")
    assert (len(request.threads), len(summaries(request))) == (1, 1)


def test_markers_of_another_bot_count_for_nothing(team):
    team.fix()
    robot, first = member(team, "echo", bot=True), team.open()
    request = team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})
    request.comment(first.threads[0].body, by=robot, path="refund.js", line=3)
    request.comment(team.summary(first), by=robot)
    team.work()
    assert [thread.notes[0].author for thread in request.threads] == [robot, team.gitlab.bot]


def test_a_person_who_once_lent_their_token_is_a_person_again(team):
    bot, person = team.gitlab.bot, team.gitlab.maintainer
    move_token(team, person)
    team.fix()
    request = team.open()
    move_token(team, bot)
    assert team.say(request, "review", by=person)
    assert len(request.threads) == 1
    aside = request.comment(f"@{person.username} help", by=team.gitlab.author)
    team.work()
    assert len(aside.notes) == 1


@pytest.mark.parametrize("summary_too", [False, True])
def test_a_deleted_thread_stays_deleted_and_its_finding_can_be_rejected(team, summary_too):
    team.rules("gate: major")
    team.fix()
    request = team.open()
    request.threads[0].notes[0].delete()
    if summary_too:
        summaries(request)[0].delete()
    request.push({"notes.txt": "More to come.\n"})
    team.work()
    summary = team.summary(request)
    assert (request.threads, team.project.statuses[-1]["status"]) == ([], "failed")
    assert "`refund.js:3`" in summary
    assert "JSON.stringify" not in summary
    team.say(request, re.search(r"Say `@precedent (reject \w+)`", summary)[1])
    assert team.project.statuses[-1]["status"] == "success"
