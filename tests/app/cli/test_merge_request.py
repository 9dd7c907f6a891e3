from dataclasses import replace

import pytest

from app.cli.merge_request import review_merge_request
from app.settings import load_settings
from memory_engine import PrecedentError
from tests.support.team import AFTER, BEFORE, MISTAKE, TITLE, payment, refund, team

__all__ = ["team"]


@pytest.fixture
def repeat(team):
    team.project.open(TITLE, {"pay.js": payment(AFTER)}).merge()
    return team.project.open("Log refunds", {"refund.js": refund(MISTAKE)})


def review(team, url, store="pipeline", post=True):
    space = team.memory.space(store)
    space.learn("Log ids only", bad=BEFORE, good=AFTER)
    return review_merge_request(url, space, team.context, post=post)


def test_nothing_is_written_without_post_or_in_shadow_mode(team, repeat):
    assert review(team, f"{repeat.web_url}/diffs?view=inline", post=False).findings
    team.rules("mode: shadow")
    assert review(team, repeat.web_url).findings
    assert not repeat.notes


def test_a_draft_gets_nothing_unless_the_project_wants_drafts_reviewed(team):
    team.rules("gate: major")
    draft = team.project.open("Draft: Log refunds", {"refund.js": refund(MISTAKE)})
    result = review(team, draft.web_url)
    assert (result.status, draft.notes, team.project.statuses) == ("skipped", [], [])
    assert "is a draft" in result.summary
    assert review(team, draft.web_url, post=False).findings
    team.rules("gate: major\ndrafts: true")
    review(team, draft.web_url)
    assert len(draft.threads) == 1


def test_a_lost_reply_and_a_second_pipeline_repeat_nothing(team, repeat):
    team.configure(retry_seconds=0.01)
    team.gitlab.lose_reply("POST", "/discussions$")
    for store in ("first", "second"):
        review(team, repeat.web_url, store)
    assert len(repeat.notes) == 2


def test_a_deleted_thread_stays_deleted_when_the_cache_is_lost(team, repeat):
    review(team, repeat.web_url)
    repeat.threads[0].notes[0].delete()
    for store in ("second", "third"):
        assert review(team, repeat.web_url, store).findings
    assert not repeat.threads


def test_a_rejection_holds_even_when_the_cache_is_lost(team, repeat):
    review(team, repeat.web_url)
    repeat.threads[0].reply("Won't fix.")
    for store in ("second", "third"):
        assert not review(team, repeat.web_url, store).findings
    assert (repeat.threads[0].resolved, len(repeat.threads[0].notes)) == (True, 3)
    assert "only as long as the pipeline's cache" in repeat.threads[0].notes[-1].body
    assert not any("in this project" in n.body or "raised again" in n.body for n in repeat.notes)


def test_removing_a_thumbs_down_counts_from_the_next_pipeline(team, repeat):
    team.rules("gate: major")
    review(team, repeat.web_url)
    (thread,) = repeat.threads
    award = thread.notes[0].award("thumbsdown")
    assert not review(team, repeat.web_url).findings
    assert "remove the 👎" in thread.notes[-1].body
    thread.notes[0].revoke(award)
    assert review(team, repeat.web_url).findings
    assert (thread.resolved, team.project.statuses[-1]["status"]) == (False, "failed")


def test_a_thumbs_down_after_a_lift_counts_in_a_pipeline(team, repeat):
    review(team, repeat.web_url)
    (thread,) = repeat.threads
    thread.reply("Won't fix.")
    thread.reply("@precedent lift")
    assert review(team, repeat.web_url).findings
    thread.notes[0].award("thumbsdown")
    assert not review(team, repeat.web_url).findings


def test_a_lift_whose_reply_is_retried_says_what_it_lifted(team, repeat):
    team.configure(retry_seconds=0.01)
    review(team, repeat.web_url)
    (thread,) = repeat.threads
    thread.reply("Won't fix.")
    review(team, repeat.web_url)
    thread.reply("@precedent lift")
    team.gitlab.fail("POST", "/notes$", 503)
    assert review(team, repeat.web_url).findings
    assert "Lifted" in thread.notes[-1].body


def test_a_finding_in_the_summary_can_be_rejected_with_no_service(team, repeat):
    team.rules("max_comments: 0")
    (finding,) = review(team, repeat.web_url).findings
    repeat.comment(f"@precedent reject {finding.fingerprint[:8]}")
    assert not review(team, repeat.web_url, "second").findings
    assert "refund.js" not in team.summary(repeat)


def test_a_finding_that_an_old_cache_never_saw_can_be_rejected(team):
    team.rules("max_comments: 0")
    request = team.project.open("Log refunds", {"refund.js": refund("begin();")})
    review(team, request.web_url, "old")
    request.push({"refund.js": refund(MISTAKE)})
    (finding,) = review(team, request.web_url, "new").findings
    request.comment(f"@precedent reject {finding.fingerprint[:8]}")
    assert not review(team, request.web_url, "old").findings


def test_a_pipeline_that_fails_leaves_no_running_gate(team, repeat):
    team.rules("gate: major")
    team.gitlab.fail("POST", "/notes$", 403)
    with pytest.raises(PrecedentError, match="403"):
        review(team, repeat.web_url)
    assert team.project.statuses == []


def test_a_pipeline_in_approve_mode_writes_nothing(team, repeat):
    review(team, repeat.web_url)
    repeat.threads[0].reply("Won't fix.")
    team.rules("mode: approve")
    review(team, repeat.web_url)
    assert (repeat.threads[0].resolved, len(repeat.threads[0].notes)) == (False, 2)


def test_a_rejection_is_not_lost_when_its_acknowledgement_is_retried(team, repeat):
    team.configure(retry_seconds=0.01)
    review(team, repeat.web_url)
    repeat.threads[0].reply("Won't fix.")
    team.gitlab.fail("POST", "/notes$", 503)
    assert not review(team, repeat.web_url).findings


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://other.example/a/b/-/merge_requests/1", "only place that GITLAB_TOKEN is sent"),
        ("{gitlab}.example/a/b/-/merge_requests/1", "only place that GITLAB_TOKEN is sent"),
        ("{gitlab}/a/b/-/issues/1", "not a merge request's URL"),
        ("{gitlab}/shop/backend/payments/-/merge_requests/9", "no merge request !9"),
        ("", "needs the merge request's URL"),
    ],
)
def test_a_wrong_address_is_explained(team, url, cause):
    with pytest.raises(PrecedentError, match=cause):
        review(team, url.format(gitlab=team.gitlab.url))


@pytest.mark.parametrize("variables", [{}, {"GITLAB_URL": ""}])
def test_a_pipeline_elsewhere_never_falls_back_on_gitlab_com(team, monkeypatch, variables):
    given = {"GITLAB_TOKEN": "private", "CI_SERVER_URL": team.gitlab.url, **variables}
    for name, value in (given | {"CI_OPEN_MERGE_REQUESTS": "shop/web!1"}).items():
        monkeypatch.setenv(name, value)
    context = replace(team.context, settings=load_settings())
    with pytest.raises(PrecedentError, match="Set GITLAB_URL"):
        review_merge_request(None, team.space, context, post=True)
