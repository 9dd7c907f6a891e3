"""Whose words count: people's, other bots', and those of the bot's own accounts."""

import pytest

from app.sandbox import Role
from tests.support.team import CORRECT, refund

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
