import gzip
from pathlib import Path

import pytest

from app.learner.lessons import Draft, keep
from memory_engine import Memory, Outcome

FORMAT_1 = Path(__file__).parents[2] / "compatibility/formats/1.db.gz"


@pytest.fixture
def store(space, tmp_path):
    return tmp_path / "store" / "memory.db"


@pytest.fixture
def commits(checkout):
    return [checkout.commit(f"Add {name}", {f"{name}.py": f"eval({name})\n"}) for name in "abc"]


def flagged(reviews):
    return [finding["path"] for review in reviews.values() for finding in review["findings"]]


def test_a_taught_lesson_applies_throughout_but_only_when_asked_for(run, backtest, commits):
    run("learn", "Never eval", "--bad=eval(x)")
    assert flagged(backtest()) == []
    assert flagged(backtest("--db", ".precedent/memory.db")) == ["a.py", "b.py", "c.py"]


@pytest.mark.parametrize("window", [(), ("--last", 1), ("--only", "only")])
def test_a_lesson_from_a_commit_applies_only_after_it(
    backtest, checkout, commits, space, store, window
):
    space.learn("Never eval", bad="eval(x)", commit=commits[1])
    checkout.write({"only": f"{commits[0]}\n{commits[2]}"})
    reviews = backtest("--db", store, *window)
    assert flagged(reviews) == ["c.py"]
    assert [commit for commit, review in reviews.items() if review["lessons"]] == commits[2:]


def test_a_lesson_from_a_branch_waits_for_its_merge(backtest, checkout, commits, space, store):
    checkout.git("switch", "-c", "work", commits[0])
    space.learn("Never eval", bad="eval(x)", commit=checkout.commit("Work", {"w.py": "w = 1\n"}))
    checkout.git("switch", "main")
    checkout.git("merge", "work")
    checkout.commit("Add d", {"d.py": "eval(d)\n"})
    assert flagged(backtest("--db", store)) == ["d.py"]


def test_an_example_that_a_later_commit_filled_in_waits_for_it(backtest, commits, space, store):
    keep(Draft(text="Never eval", commit=commits[0]), space)
    keep(Draft(text="Never eval", bad="eval(x)", commit=commits[1]), space)
    assert flagged(backtest("--db", store)) == ["c.py"]


def test_the_report_counts_the_lessons_in_force(run, checkout, commits, memory, space, store):
    memory.space("shared").learn("Never eval", bad="eval(x)")
    space.learn("From the last commit", commit=commits[2])
    space.learn("From another project", commit="f" * 40)
    space.learn("Muted", state="muted")
    space.edit(space.learn("Retired").id, retired="Wrong")
    space.record([Outcome("1:a", "dismissed", 1.0, (space.learn("Rejected").id,))])
    shown = run("backtest", "--db", store, "--html", "page.html")
    for report in (shown.stdout, (checkout.root / "page.html").read_text()):
        assert "Used 1 lesson of the store. Left out 2 lessons" in report
    assert "3 with a finding" in shown.stdout


def test_a_lesson_that_the_team_has_confirmed_raises_findings(backtest, commits, space, store):
    lesson = space.learn("Never eval", bad="eval(x)", state="proposed")
    assert flagged(backtest("--db", store)) == []
    space.record([Outcome(f"{n}:a", "accepted", 1.0, (lesson.id,)) for n in range(2)])
    assert len(flagged(backtest("--db", store))) == 3


def test_a_space_is_chosen_by_its_project(backtest, commits, memory, store):
    memory.space("7").describe("shop/api", "https://gitlab.example.test/shop/api")
    memory.space("7").learn("Never eval", bad="eval(x)")
    assert flagged(backtest("--db", store)) == []
    assert len(flagged(backtest("--db", store, "--space", "shop/api"))) == 3


def test_a_store_of_an_older_format_stays_as_it_is(run, checkout, commits):
    old = gzip.decompress(FORMAT_1.read_bytes())
    checkout.write({"old/memory.db": old})
    run("backtest", "--db", "old/memory.db")
    assert [file.read_bytes() for file in (checkout.root / "old").iterdir()] == [old]


def test_a_capped_model_writes_nothing_to_the_store(
    backtest, checkout, commits, server, monkeypatch
):
    monkeypatch.setenv("PRECEDENT_DAILY_TOKENS", "1000000")
    file = checkout.root / ".precedent/memory.db"
    with Memory(file) as memory:
        memory.space().learn("Never eval", bad="eval(x)")
    before = file.read_bytes()
    assert flagged(backtest("--db", file, "--last", 1)) == ["c.py"]
    assert server.requests
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--db", "missing.db"), "Can't read missing.db"),
        (("--db", "a.py"), "export"),
        (("--db", "../store/memory.db", "--space", "nope"), "no space `nope`"),
        (("--space", "shared"), "--space needs --db"),
        (("--no-memory", "--learn-before", 5), "--no-memory can't go with"),
        (("--no-memory",), "--no-memory needs a model"),
    ],
)
def test_bad_options_are_named(run, commits, store, options, cause):
    assert cause in run("backtest", *options, status=2).stderr
