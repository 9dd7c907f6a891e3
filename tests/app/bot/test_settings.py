"""A project's settings and rule files."""

from tests.support.team import MISTAKE, SUM, refund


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
