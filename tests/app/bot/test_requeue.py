"""Reviews that find the model unavailable."""

import time

import pytest

from app.bot.progress import MAX_MODEL_ATTEMPTS
from tests.support.models import Failure
from tests.support.team import DIVISION, SUM


@pytest.fixture
def missed(team, model):
    """A merge request whose first review the model missed. The model is still down."""
    team.configure(model_retry_seconds=0)
    now = time.time()
    team.memory.clock = lambda: now
    model.always, model.findings = Failure(429), [DIVISION]
    return team.open({"sum.py": SUM})


def ring(team):
    """Run the timers that are set, and give the seconds that each would have waited."""
    timers, team.timers = team.timers, []
    team.work(*timers)
    return [timer.due - team.memory.clock() for timer in timers]


def test_it_is_completed_half_a_minute_later(team, model, missed):
    assert "partly reviewed" in team.summary(missed)
    model.always = None
    assert ring(team) == [pytest.approx(30, rel=0.25)]
    assert "partly reviewed" not in team.summary(missed)
    assert (len(missed.threads), team.timers) == (1, [])


def test_the_waits_grow_and_end(team, model, missed):
    waits = [wait for _ in range(10) for wait in ring(team)]
    assert waits == pytest.approx([30, 60, 120, 240, 480], rel=0.25)
    assert len(model.requests) == MAX_MODEL_ATTEMPTS
    assert "HTTP 429" in team.summary(missed)


@pytest.mark.parametrize("restart", ["push", "command"])
def test_a_push_or_a_command_brings_new_tries(team, model, missed, restart):
    while ring(team):
        pass
    if restart == "push":
        missed.push({"more.py": "more = 1\n"})
        team.work()
    else:
        team.say(missed, "review")
    model.always = None
    assert ring(team) == [pytest.approx(30, rel=0.25)]
    assert len(missed.threads) == 1


def test_earlier_whole_reviews_use_up_no_tries(team, model, missed):
    model.always = None
    for _ in range(MAX_MODEL_ATTEMPTS):
        team.say(missed, "review")
    model.always, team.timers = Failure(503), []
    team.say(missed, "review")
    assert len(team.timers) == 1


@pytest.mark.parametrize(("asked", "waited"), [(200, 200), (86_400, 600)])
def test_retry_after_is_honoured_within_a_limit(team, model, missed, asked, waited):
    model.always = Failure(429, retry_after=asked)
    ring(team)
    assert ring(team) == [pytest.approx(waited)]


def test_only_the_latest_timer_counts(team, model, missed):
    missed.push({"more.py": "more = 1\n"})
    team.work()
    team.say(missed, "help")
    model.requests.clear()
    ring(team)
    assert len(model.requests) == 1


@pytest.mark.parametrize("ending", ["pause", "close"])
def test_a_pause_or_a_close_ends_it(team, model, missed, ending):
    if ending == "pause":
        team.say(missed, "pause")
    else:
        missed.close()
    model.requests.clear()
    ring(team)
    assert (model.requests, team.timers) == ([], [])


def test_a_refusal_is_not_requeued(team, model):
    model.always = Failure(403)
    assert "partly reviewed" in team.summary(team.open({"sum.py": SUM}))
    assert team.timers == []


def test_a_job_sits_through_an_outage_once_however_many_replies_wait(team, model):
    team.configure(model_retry_seconds=0)
    model.findings = [DIVISION]
    request = team.open({"sum.py": SUM})
    for reply in ("Wirklich?", "Das ist Absicht.", "Siehe oben."):
        request.threads[0].reply(reply)
    team.tasks()
    model.always = Failure(503)
    model.requests.clear()
    request.push({"more.py": "more = 1\n"})
    team.work()
    assert (len(model.requests), len(team.timers)) == (1, 1)
