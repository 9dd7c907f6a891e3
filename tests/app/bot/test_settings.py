"""A project's settings and rule files."""

import pytest

from app.bot.tasks import GateTask
from memory_engine import PrecedentError
from tests.support.team import MISTAKE, SUM, refund, reviews

FILE = r"\.precedent\.yml/raw"
BAD_MODES = [
    "mode: shadwo",
    "mode: !!bool maybe",
    "mode: [shadow]",
    "mode: off",
    "mode:",
    "mdoe: shadow",
    "Mode: shadwo",
    "review_mode: shadow",
    "shadow: true",
    "precedent:\n  mode: shadow",
    "mode:shadow",
    "mode: shadow\nmode: comment",
    "mode: shadow\nignore: [a",
    "mode: shadow\n#" + "x" * 3_000_000,
]
BAD_GATES = [
    "gate: high",
    "gate: true",
    "gaet: major",
    "fail_on: major",
    "gate: major\n\tdrafts: true",
]


def short(value):
    return repr(value)[:30]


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
    assert "In the proposed .precedent.yml, gate on line 1 is not used" in proposal
    team.rules("max_comments: lots")
    assert "max_comments" in team.summary(team.open())


@pytest.mark.parametrize("line", ["max_coments: 3", "drafts: !!bool maybe", "model: gemini"])
def test_a_mistake_in_another_key_leaves_the_mode_and_the_gate(team, line):
    team.fix()
    team.rules(f"gate: major\n{line}")
    request = team.open()
    assert (len(request.threads), team.project.statuses[-1]["status"]) == (1, "failed")
    team.rules(f"mode: shadow\n{line}")
    assert not team.open().notes


@pytest.mark.parametrize("text", BAD_MODES, ids=short)
def test_a_bad_mode_keeps_the_last_good_one(team, text):
    team.rules("mode: shadow")
    team.open()
    team.rules(text)
    assert not team.open().notes
    assert "The last good value is kept for mode." in reviews(team)[0].summary


@pytest.mark.parametrize("text", BAD_GATES, ids=short)
def test_a_bad_gate_keeps_the_last_good_one(team, text):
    team.fix()
    team.rules("gate: major")
    team.open()
    team.rules(text)
    request = team.open()
    assert request.head_pipeline.jobs["precedent"] == "failed"
    assert "The last good value is kept for gate." in team.summary(request)


@pytest.mark.parametrize("text", BAD_MODES + BAD_GATES, ids=short)
def test_with_no_good_value_nothing_is_posted(team, text):
    team.open()
    team.rules(text)
    with pytest.raises(PrecedentError, match=r"Nothing is posted.*\.precedent\.yml"):
        team.open()
    request = team.project.merge_requests[-1]
    assert team.say(request, "help") == []
    team.work(GateTask(project=team.project.id, iid=request.iid))
    assert (len(request.notes), team.project.statuses) == (1, [])
    assert reviews(team)[0].status == "failed"


def test_a_key_that_an_earlier_file_left_out_keeps_its_default(team):
    team.rules("gate: major")
    team.open()
    team.rules("gate: major\nmode: loud")
    assert "mode on line 2 is not used" in team.summary(team.open())


def test_a_shadow_review_needs_no_gate(team):
    team.rules("mode: shadow\ngate: high")
    assert not team.open().notes
    assert "gate on line 2 is not used" in reviews(team)[0].summary


@pytest.mark.parametrize("status", [403, 400, 500])
def test_a_file_that_gitlab_does_not_give_keeps_its_last_good_values(team, status):
    team.fix()
    team.rules("gate: major\nmax_comments: 0")
    team.open()
    team.gitlab.fail("GET", FILE, status, times=None)
    request = team.open()
    assert (request.head_pipeline.jobs["precedent"], request.threads) == ("failed", [])
    assert f"could not be read: GitLab answered {status}" in team.summary(request)


def test_a_refusal_posts_nothing_until_the_file_has_been_read_or_found_missing(team):
    team.gitlab.fail("GET", FILE, 403)
    with pytest.raises(PrecedentError, match="GitLab answered 403"):
        team.open()
    assert not team.project.merge_requests[0].notes
    team.open()
    team.gitlab.fail("GET", FILE, 403)
    assert "403" in team.summary(team.open())


def test_a_passing_fault_does_not_bring_back_an_old_mode(team):
    team.rules("mode: comment")
    team.open()
    team.rules("mode: shadow")
    team.gitlab.fail("GET", FILE, 502)
    assert not team.open().notes


def test_another_branch_does_not_set_the_last_good_value(team):
    team.rules("mode: shadow")
    team.open()
    team.project.create_branch("mine")
    team.project.commit({".precedent.yml": "mode: comment"}, "Try comments", "mine")
    assert team.open(target="mine").notes
    team.rules("mode: shadwo")
    assert not team.open().notes


def test_deleting_the_file_brings_back_the_defaults(team):
    team.rules("mode: shadow")
    team.open()
    team.rules(None)
    assert team.open().notes
