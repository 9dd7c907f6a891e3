import time

import pytest

from app.bot.catch_up import EMOJI_TURNS, catch_up_tasks
from app.bot.dispatch import handle
from app.bot.held import held_reviews, release
from app.gitlab.errors import GitLabError
from tests.support.models import Failure
from tests.support.team import AFTER, CORRECT, MISTAKE, TITLE, payment, refund


@pytest.fixture
def hours_pass(team):
    """From the start of an hour, so that no round's turn or key ends by chance."""
    passed = [-time.time() / 3600 % 1]
    team.gitlab.clock = team.memory.clock = lambda: time.time() + 3600 * sum(passed)
    return passed.append


def missed_work(team):
    """Lose the events, and run a round."""
    team.gitlab.take_events()
    (task,) = catch_up_tasks(team.memory, team.memory.clock())
    return handle(task, team.context)


def test_missed_merges_pushes_and_mentions_are_made_up_for(team, hours_pass):
    pushed, readied = team.open({"refund.js": refund(CORRECT)}), team.open(draft=True)
    hours_pass(1)
    pushed.push({"refund.js": refund(MISTAKE)})
    readied.ready()
    team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    opened = team.project.open("Another", {"refund.js": refund(MISTAKE)})
    asked = opened.comment("@precedent help")
    opened.comment("@precedent help", by=team.gitlab.stranger)
    hours_pass(48)
    team.work(*missed_work(team))
    assert [len(request.threads) for request in (pushed, readied, opened)] == [1, 1, 1]
    assert len(asked.notes) == 2
    assert missed_work(team) == []


def test_a_missed_thumbs_down_and_its_removal_are_made_up_for(team, hours_pass):
    team.fix()
    (thread,) = team.open().threads
    thread.notes[0].award("thumbsdown", by=team.gitlab.stranger)
    hours_pass(1)
    assert missed_work(team) == []
    award = thread.notes[0].award("thumbsdown")
    team.work(*missed_work(team))
    assert thread.resolved

    for status in (403, 500):
        team.gitlab.fail("GET", "award_emoji", status)
        assert missed_work(team) == []
    for each in [award, *thread.notes[0].awards[:1]]:
        thread.notes[0].revoke(each)
    team.work(*missed_work(team))
    assert (thread.resolved, missed_work(team)) == (False, [])


def test_merge_requests_take_turns_to_have_their_emoji_read(team, hours_pass):
    team.fix()
    requests = [team.open() for _ in range(EMOJI_TURNS + 1)]
    hours_pass(1)
    missed_work(team)
    for request in requests:
        request.threads[0].notes[0].award("thumbsdown")
    rounds = []
    for _ in range(2):
        hours_pass(team.settings.catch_up_seconds / 3600)
        team.gitlab.requests.clear()
        rounds += [task.iid for task in missed_work(team)]
        assert len(team.gitlab.requests) <= 2 + 3 * EMOJI_TURNS
    assert sorted(rounds) == [request.iid for request in requests]


def test_a_release_whose_job_was_lost_is_posted(team, hours_pass):
    team.rules("mode: approve")
    team.fix()
    released, waiting = team.open(), team.open()
    release(team.space, released.iid)
    hours_pass(1)
    team.work(*missed_work(team))
    assert (len(released.threads), waiting.notes) == (1, [])
    assert [held.iid for held in held_reviews(team.space)] == [waiting.iid]


def test_the_mark_waits_for_work_to_finish(team, hours_pass):
    request = team.open()
    hours_pass(1)
    request.comment("@precedent help")
    hours_pass(1)
    request.merge()
    for _ in range(3):  # Each round's jobs are lost with their instance.
        hours_pass(5)
        lost = missed_work(team)
        assert [task.kind for task in lost] == ["merge", "note"]
    handle(lost[0], team.context)
    assert [task.kind for task in missed_work(team)] == ["note", "distil"]
    team.work(*missed_work(team))
    hours_pass(1)
    assert missed_work(team) == []

    revision = team.space.revision()
    team.gitlab.requests.clear()
    hours_pass(1)
    assert missed_work(team) == []
    assert (len(team.gitlab.requests), team.space.revision()) == (2, revision)


def test_what_was_there_before_the_project_was_first_seen_is_left_alone(team, hours_pass):
    old = team.project.open("Old", {"a.py": "a = 1\n"})
    old.comment("@precedent help")
    team.gitlab.take_events()
    hours_pass(1)
    team.open()
    assert missed_work(team) == []


def test_drafts_and_paused_merge_requests_are_not_asked_for_again(team):
    team.open(draft=True)
    paused = team.open()
    team.say(paused, "pause")
    paused.push({"a.py": "a = 1\n"})
    team.work()
    assert missed_work(team) == []


def test_a_review_that_the_model_missed_is_completed_later(team, model):
    model.always = Failure(503, retry_after=3600)
    request = team.open()
    assert "partly reviewed" in team.summary(request)
    model.always = None
    team.configure()
    team.work(*missed_work(team))
    assert "partly reviewed" not in team.summary(request)
    assert missed_work(team) == []


def test_a_model_reads_rejections_in_any_words_once(team, model):
    team.fix()
    (thread,) = team.open().threads
    thread.reply("Die Revision verlangt hier den ganzen Auftrag.")
    model.script({"rejects": True})
    team.work(*missed_work(team))
    assert thread.resolved
    assert missed_work(team) == []


def test_a_project_known_only_from_an_upload_is_not_watched(team):
    team.space.learn("Money is kept in whole cents")
    assert catch_up_tasks(team.memory, 0) == []


def test_a_rejection_that_came_while_the_model_was_down_is_read_later(team, model):
    team.fix()
    (thread,) = team.open().threads
    thread.reply("Die Revision verlangt hier den ganzen Auftrag.")
    model.script(Failure(503, retry_after=3600), {"rejects": True})
    team.work(*missed_work(team))
    assert not thread.resolved
    handle(*missed_work(team), team.context)
    assert thread.resolved


def test_work_that_always_fails_is_given_up_after_days_of_asking(team, hours_pass):
    request = team.open()
    hours_pass(1)
    request.comment("@precedent help")
    for hours in (30 * 24, 48, 48):  # The days that the service was down don't count.
        hours_pass(hours)
        assert [task.kind for task in missed_work(team)] == ["note"]
    assert missed_work(team) == []


def test_a_closed_merge_request_keeps_no_review_and_is_reviewed_if_reopened(team):
    team.fix()
    request = team.open()
    request.close()
    assert missed_work(team) == []
    assert team.space.marks("progress:") == {}
    request.reopen()
    team.work(*missed_work(team))
    assert [thread.resolved for thread in request.threads] == [False]
    assert team.space.marks("progress:")


@pytest.mark.parametrize("whose", ["ours", "GitLab's", "both"])
@pytest.mark.parametrize("from_the_start", [False, True])
def test_events_are_found_after_a_clock_that_ran_ahead_is_put_right(team, whose, from_the_start):
    if not from_the_start:
        team.fix()
    if whose != "GitLab's":
        team.memory.clock = lambda: time.time() + 86_400
    if whose != "ours":
        team.gitlab.clock = lambda: time.time() + 86_400
    earlier = team.open()
    meanwhile = earlier.comment("@precedent help")
    team.work(*missed_work(team))
    assert len(meanwhile.notes) == 2
    assert missed_work(team) == []

    team.gitlab.clock = team.memory.clock = time.time
    request = team.project.open("Later", {"a.py": "a = 1\n"})
    asked = earlier.comment("@precedent help")
    team.work(*missed_work(team))
    assert [len(each.notes) for each in (request, asked, meanwhile)] == [1, 2, 2]
    assert missed_work(team) == []


def test_a_clock_that_was_put_right_does_not_stir_up_what_came_before_the_bot(team, hours_pass):
    team.project.open("Old", {"a.py": "a = 1\n"}).comment("@precedent help")
    team.gitlab.take_events()
    hours_pass(1)
    request = team.open()
    hours_pass(24)
    missed_work(team)
    hours_pass(-23)
    request.comment("@precedent help")
    assert [task.iid for task in missed_work(team)] == [request.iid]


@pytest.mark.parametrize("failure", [400, 403, 500, 502, "no reply"])
def test_one_merge_requests_broken_discussions_hold_up_no_other(team, hours_pass, failure):
    first, broken, last = (team.open() for _ in range(3))
    hours_pass(1)
    asked = [request.comment("@precedent help") for request in (first, broken, last)]
    merged = team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    hours_pass(1)
    path = f"/{broken.iid}/discussions$"
    if failure == "no reply":
        fault = team.gitlab.lose_reply("GET", path, times=None)
    else:
        fault = team.gitlab.fail("GET", path, failure, times=None)
    for _ in range(2):
        team.work(*missed_work(team))
        hours_pass(1)
    assert [len(thread.notes) for thread in asked] == [2, 1, 2]
    assert team.space.get(merged)
    fault.release()
    team.work(*missed_work(team))
    assert len(asked[1].notes) == 2


def test_discussions_that_stay_broken_are_given_up(team, hours_pass):
    team.open()
    team.gitlab.fail("GET", "/discussions$", times=None)
    for _ in range(3):
        hours_pass(48)
        missed_work(team)
    team.gitlab.requests.clear()
    missed_work(team)
    assert not [asked for asked in team.gitlab.requests if "discussions" in asked]


def test_a_merge_whose_discussions_are_broken_is_finished(team):
    request = team.open({"pay.js": payment(AFTER)}, TITLE)
    team.gitlab.fail("GET", "/discussions$", times=None)
    request.merge()
    (merge,) = team.tasks()
    for _ in range(2):
        with pytest.raises(GitLabError):
            handle(merge, team.context)
    assert [task.kind for task in handle(merge, team.context)] == ["distil", "scan"]
