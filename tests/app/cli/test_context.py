import re

import pytest

from app.memory.context import context
from memory_engine import Change, parse_diff
from tests.support.repos import change_of, diff_of

PAY = '''"""Takes payments."""
import ledger

def charge(card):
{filler}    retry_with_backoff(card)
'''


@pytest.fixture(autouse=True)
def _project(run, checkout):
    checkout.commit("Start a ledger", {"ledger.py": "def post(entry): ...\n"})
    checkout.commit("Take payments", {"shop/pay.py": PAY.format(filler="    check(card)\n" * 60)})
    run("history")
    run("scan")
    run("learn", "Amounts are cents\n# Orders", "--path", "shop/", "--bad", "x = '```'")
    run("learn", "A card is charged from the queue", "--path", "web/")


def test_a_question_gets_the_lines_that_answer_it(run):
    page = run("context", "where do we retry with backoff", "--json").json
    assert page["paths"][0] == "shop/pay.py"
    assert "retry_with_backoff(card)" in page["context"]
    assert run("context", "zxqv").stdout == ""


def test_a_file_gets_its_lessons_history_links_and_outline(run, checkout, monkeypatch):
    monkeypatch.chdir(checkout.root / "shop")
    page = run("context", "pay.py").stdout
    for expected in ("Amounts are cents", "Take payments", "ledger.py", "4: def charge(card):"):
        assert expected in page
    assert "queue" not in page
    assert "Start a ledger" not in page
    assert "outside the project" in run("context", "--file", "../../x", status=2).stderr


def test_the_project_gets_an_overview_in_which_stored_text_stays_text(run):
    page = run("context").stdout
    assert "shop/pay.py: Takes payments." in page
    assert "> # Orders" in page
    assert "````\nx = '```'\n````" in page


@pytest.mark.parametrize("subject", [[], ["card payments"], ["card", "--file", "shop/pay.py"]])
def test_the_budget_holds(run, subject):
    for tokens in (50, 90, 200):
        page = run("context", *subject, "--tokens", tokens, "--json").json
        assert 0 < len(page["context"]) / 4 <= page["tokens"] <= tokens


def test_shared_lessons_are_given_too(run):
    run("learn", "Zebras are striped", "--space", "shared", "--path", "*")
    assert "Zebras" in run("context", "ledger.py").stdout
    assert "Zebras" in run("context").stdout


def test_a_lesson_with_a_malformed_glob_stops_nothing(run):
    run("learn", "Pages check the session", "--path", "app/[user-id]/**")
    assert "Amounts are cents" in run("context", "shop/pay.py").stdout


def test_a_file_gets_its_own_changes_among_many_with_its_words(space):
    def change(number, path):
        return Change(parse_diff(diff_of(path, "", "x")), f"Step {number}", commit=f"{number:040}")

    space.learn_changes(change(n, f"pay/pay{n}/pay.py") for n in range(1, 220))
    space.learn_changes([change(220, "pay.py")])
    assert context([space], path="pay.py").context.count("Step") == 1


def test_a_file_gets_its_fixes_before_its_chores(space):
    chores = [f"chore: tidy {number}" for number in range(12)]
    titles = ["Fix a crash on refunds", "Fix a leak", "Add coupons", *chores, "Fix a typo"]
    space.learn_changes(
        change_of("pay.py", "", f"x = {n}\n", title, time=1_700_000_000 + n)
        for n, title in enumerate(titles)
    )
    listed = re.findall(
        r"- (.*) \(change \w+ on 2023-11-14", context([space], path="pay.py").context
    )
    assert listed[:4] == ["Fix a leak", "Fix a crash on refunds", "Add coupons", "Fix a typo"]
