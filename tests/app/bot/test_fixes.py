"""A fix's rule: written in its review, swept over the tree, and kept at the merge."""

import pytest

from app.bot.catch_up import catch_up_tasks
from app.bot.tasks import OldFixesTask
from tests.support.models import Failure
from tests.support.team import AFTER, BEFORE, CORRECT, MISTAKE, REASON, TITLE, payment, refund

LESSON = "Log an object's id, and never its JSON."
RULE = {"rule": "language: javascript\nrule:\n  pattern: JSON.stringify($A)", "lesson": LESSON}
HEADING = "This fix may also apply here"


@pytest.fixture
def fix(team, model):
    standing = {"refund.js": refund(MISTAKE), "api.js": "send(JSON.stringify(body));\n"}
    team.project.commit(standing | {"void.js": refund(MISTAKE)}, "Add refunds")
    model.rule, model.refuted = RULE, ["send("]
    return lambda: team.open({"pay.js": payment(AFTER)}, TITLE, description=REASON)


def asked(model, what):
    return [request for request in model.requests if request.asks_for == what]


def archives(team):
    return [call for call in team.gitlab.requests if "archive" in call]


def test_the_summary_links_the_confirmed_places_and_nothing_blocks(team, model, fix):
    team.rules("gate: info")
    request = fix()
    summary = team.summary(request)
    assert HEADING in summary
    assert f"/-/blob/{request.head}/refund.js#L3" in summary
    assert "api.js" not in summary
    assert request.threads == []
    assert team.project.statuses[-1]["status"] == "success"
    assert "function refund(order)" in asked(model, "places")[0].text


def test_it_shrinks_as_places_are_mended_and_nothing_is_paid_twice(team, model, fix):
    request = fix()
    request.push({"refund.js": refund(CORRECT), "void.js": "// Voids.\n" + refund(MISTAKE)})
    team.work()
    assert "refund.js" not in team.summary(request)
    assert "void.js#L4" in team.summary(request)
    request.push({"void.js": refund(CORRECT)})
    team.work()
    assert HEADING not in team.summary(request)
    assert [len(each) for each in (asked(model, "rule"), asked(model, "places"))] == [1, 1]
    assert len(archives(team)) == 1

    paid = len(model.requests)
    commit = request.merge()
    team.work()
    (lesson,) = team.space.glyphs(kinds=["lesson"])
    assert (lesson.text, lesson.state, lesson.commit) == (LESSON, "proposed", commit)
    assert (lesson.url, len(model.requests)) == (request.web_url, paid)


def test_a_proposed_rule_gives_the_model_a_candidate_and_raises_nothing_itself(team, model, fix):
    fix().merge()
    team.work()
    request = team.open({"cache.js": "const key = JSON.stringify(filters);\n"}, "Cache searches")
    assert request.threads == []
    assert LESSON in asked(model, "findings")[-1].text


def test_ignored_files_are_neither_sent_nor_listed(team, model, fix):
    team.rules("ignore: [void.js]")
    summary = team.summary(fix())
    assert ("refund.js" in summary, "void.js" in summary) == (True, False)
    assert "void.js" not in asked(model, "places")[0].text


def test_a_push_that_undoes_the_fix_ends_its_sweep_and_its_rule(team, model, fix):
    request = fix()
    request.push({"pay.js": payment(BEFORE.replace("info", "debug"))})
    team.work()
    assert HEADING not in team.summary(request)
    request.merge()
    team.work()
    assert team.lessons() == []


def test_a_project_turns_it_off(team, model, fix):
    team.rules("sweep: false")
    assert HEADING not in team.summary(fix())
    assert asked(model, "rule") == []


@pytest.mark.parametrize(
    ("rule", "flaw"),
    [
        ("language: javascript\nrule:\n  pattern: logger.info($$$)", "after the fix"),
        ("language: javascript\nrule:\n  pattern: eval($A)", "matches none"),
        ("language: javascript\nrule:\n  kind: no_such_kind", "can't run"),
        ("language: cobol\nrule:\n  pattern: a", "no grammar"),
        ("rule: [", "not YAML"),
    ],
)
def test_a_rule_that_fails_its_check_gets_one_repair(team, model, fix, rule, flaw):
    model.rule = RULE | {"rule": rule}
    request = fix()
    request.merge()
    team.work()
    _, repair = asked(model, "rule")
    assert flaw in repair.text
    assert HEADING not in team.summary(request)
    assert team.lessons() == []


def test_an_outage_costs_the_section_only_until_the_next_push(team, model, fix):
    model.always = lambda asks: Failure(400) if asks.asks_for == "places" else model.usual(asks)
    request = fix()
    assert HEADING not in team.summary(request)
    model.always = None
    request.push({"notes.txt": "Logging\n"})
    team.work()
    assert HEADING in team.summary(request)
    assert len(asked(model, "rule")) == 1


def test_earlier_fixes_get_rules_and_the_daily_cap_only_puts_it_off(team, model):
    team.configure(provider="none")
    team.fix()
    assert BEFORE not in team.project.read("pay.js")
    model.rule = RULE
    team.configure(provider="vertex", daily_tokens=10)
    team.work(OldFixesTask(project=team.project.id, last=5))
    assert team.lessons() == []
    team.configure(daily_tokens=None)
    team.work(*catch_up_tasks(team.memory, 0))
    team.work(OldFixesTask(project=team.project.id, last=5, occasion="again"))
    assert (team.lessons(), len(asked(model, "rule"))) == ([LESSON], 1)


def test_an_earlier_fix_that_gitlab_cannot_show_holds_up_no_other(team, model):
    team.configure(provider="none")
    team.fix()
    broken = team.open({"a.py": "a = 1\n"}, "Fix the count")
    broken.merge()
    team.work()
    model.rule = RULE
    team.configure(provider="vertex")
    team.gitlab.fail("GET", f"/merge_requests/{broken.iid}$", times=None)
    team.work(OldFixesTask(project=team.project.id, last=5))
    assert (team.lessons(), len(team.retried)) == ([LESSON], 2)
