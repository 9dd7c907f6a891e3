import pytest

RULE = "language: python\nrule: {pattern: eval($A)}"
RULE_FILES = {"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": f"id: no-eval\n{RULE}"}


def flagged(reviews):
    return [finding["path"] for review in reviews.values() for finding in review["findings"]]


@pytest.mark.parametrize("only", [False, True])
def test_rule_files_and_settings_apply_as_they_stood_before_each_commit(backtest, checkout, only):
    first = checkout.commit("Start", {"early.py": "eval(a)\n"})
    checkout.commit("Lint", RULE_FILES | {"with_the_rule.py": "eval(b)\n"})
    second = checkout.commit("Add", {"caught.py": "eval(c)\n"})
    checkout.commit("Configure", {".precedent.yml": "ignore: old/"})
    third = checkout.commit("Add more", {"old/ignored.py": "eval(d)\n"})
    checkout.commit("Stop linting", dict.fromkeys([*RULE_FILES, ".precedent.yml"]))
    last = checkout.commit("Add the rest", {"late.py": "eval(e)\n"})
    checkout.write({"only": "\n".join([first, second, third, last])})
    assert flagged(backtest(*(["--only", "only"] if only else []))) == ["caught.py"]


@pytest.fixture
def fix(checkout, server):
    rule = "language: python\nrule: {any: [{pattern: eval($A)}, {pattern: exec($A)}]}"
    server.rule = {"rule": rule, "lesson": "Never eval."}
    checkout.commit("Add", {"old/a.py": "eval(text)\n"})
    return lambda: checkout.commit("Fix code injection", {"old/a.py": "parse(text)\n"})


def test_the_rule_of_a_reviewed_fix_serves_later_reviews(backtest, checkout, server, fix):
    fixed = fix()
    repeat = checkout.commit("Add sums", {"b.py": "exec(form)\n"})
    remark = {"message": "Anyone can run code through this.", "precedents": ["Never eval"]}
    server.findings = [{"path": "b.py", "line": 1, **remark}]
    reviews = backtest()
    (finding,) = reviews[repeat]["findings"]
    cited = finding["precedents"][0]
    assert (cited["kind"], cited["text"], cited["commit"]) == ("lesson", "Never eval.", fixed)
    assert reviews[fixed]["lessons"] == []


def test_ignored_files_teach_the_model_nothing(backtest, checkout, server, fix):
    checkout.commit("Configure", {".precedent.yml": "ignore: old/"})
    fix()
    assert len(backtest("--last", 1)) == 1
    assert server.requests == []


def test_commits_that_are_only_learned_cost_no_call(backtest, checkout, server, fix):
    fixed = fix()
    checkout.write({"only": checkout.commit("Add sums", {"b.py": "eval(text)\n"})})
    (review,) = backtest("--only", "only").values()
    assert [(p["kind"], p["commit"]) for p in review["lessons"]] == [("change", fixed)]
    assert "rule" not in [request.asks_for for request in server.requests]
