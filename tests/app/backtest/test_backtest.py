import pytest

from tests.support.models import ModelServer

LOG = 'function {}(x) {{\n  logger.info("seen", {});\n}}\n'


@pytest.fixture
def commits(checkout):
    """A mistake, its fix, a repeat, and an unrelated change."""
    return [
        checkout.commit("Add payments", {"pay.js": LOG.format("pay", "JSON.stringify(x)")}),
        checkout.commit("Fix <b>CPU</b> spike", {"pay.js": LOG.format("pay", "x.id")}),
        checkout.commit("Add refunds", {"refund.js": LOG.format("refund", "JSON.stringify(y)")}),
        checkout.commit("Add a readme", {"README.md": "A shop\n"}),
    ]


def test_it_shows_both_sides_of_each_match_and_writes_a_page(precedent, checkout, commits):
    shown = precedent("backtest", "--html", "report.html").stdout
    page = (checkout.root / "report.html").read_text()
    for text in (shown, page):
        assert "refund.js:2" in text
        assert all(code in text for code in ("JSON.stringify(y)", "JSON.stringify(x)", "x.id"))
    assert "Reviewed 4 changes, 1 with a finding: 25.0 alarms per 100 changes." in shown
    assert "<svg" in page
    assert "<b>" not in page
    assert not (checkout.root / ".precedent").exists()


def test_a_bare_repository_is_reviewed_knowing_only_the_past(precedent, checkout, commits):
    checkout.git("clone", "--quiet", "--bare", ".", "../bare")
    checkout.write({"only": f"{commits[2][:8]} Add refunds\r\n"})
    options = ("--repo", "../bare", "--only", "only", "--diff-only", "--json")
    review = precedent("backtest", *options).json
    assert review["commit"] == commits[2]
    assert [f["precedents"][0]["commit"] for f in review["findings"]] == [commits[1]]
    assert {p["commit"] for p in review["lessons"] + review["history"]} <= set(commits[:2])


def test_a_list_that_names_no_commit_is_an_error(precedent, checkout, commits):
    checkout.write({"only": commits[0]})
    done = precedent("backtest", "--last", "2", "--only", "only", status=2)
    assert "is not among the last 2 commits" in done.stderr


def test_the_model_can_be_measured_without_memory(precedent, checkout, commits):
    checkout.write({"only": commits[2]})
    with ModelServer() as server:
        options = ("--only", "only", "--no-memory", "--json")
        review = precedent("backtest", *options, **server.environment("openai")).json
    assert (review["status"], review["usage"]["calls"]) == ("reviewed", 1)
    assert review["findings"] == review["lessons"] == []


@pytest.mark.parametrize("window", [("--last", 2), ("HEAD~2..",), ("--last", 2, "--only", "only")])
@pytest.mark.parametrize(("before", "findings"), [(0, 0), (1, 1), (1000, 1)])
def test_earlier_commits_are_learned_and_not_reviewed(
    backtest, checkout, commits, window, before, findings
):
    checkout.write({"only": "\n".join(commits[2:])})
    reviews = backtest(*window, "--learn-before", before)
    assert list(reviews) == commits[2:]
    assert len(reviews[commits[2]]["findings"]) == findings


def test_it_learns_no_more_than_it_was_asked_to(backtest, checkout, commits):
    again = checkout.commit("Add fees", {"fee.js": LOG.format("fee", "JSON.stringify(z)")})
    assert backtest("--last", 1, "--learn-before", 2)[again]["findings"] == []
    (finding,) = backtest("--last", 1, "--learn-before", 3)[again]["findings"]
    assert finding["precedents"][0]["commit"] == commits[1]
