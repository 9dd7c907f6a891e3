"""The modes `shadow` and `approve`."""

from app.bot.held import discard, held_reviews, release
from tests.support.team import reviews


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
