import re

import pytest

TOKEN = "glpat-AbCdEfGhIjKlMnOpQrSt"
RULE = "id: no-eval\nlanguage: python\nrule: {pattern: eval($A)}"


@pytest.fixture
def mend(checkout):
    checkout.commit("Lint", {"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": RULE})
    for name in ("mended", "standing", "gone"):
        checkout.commit("Add a sum", {f"{name}.py": f"total = eval({name})\n"})
    checkout.commit("Drop a sum", {"gone.py": None})
    checkout.commit("Move", {"standing.py": None, "sums.py": "\ntotal = eval(standing)\n"})
    code = f'total = parse(mended, "<i>{TOKEN}")\n'
    return checkout.commit(f"Fix <script> injection for {TOKEN}", {"mended.py": code})


def test_both_reports_lead_with_what_was_mended_and_what_stands(run, checkout, mend):
    shown = run("backtest", "--html", "page.html").stdout
    page = (checkout.root / "page.html").read_text()
    assert shown.startswith("Of 3 findings, the team later mended 1. Still standing: 1. Gone: 1.")
    for report in (shown, re.sub(r"<[^>]*>", "", page)):
        order = ["mended.py:1", f"Mended within a day in {mend[:10]}", "total = parse(mended"]
        order += ["standing.py:1", "Stands at sums.py:2", "gone.py:1", "Drop a sum", "per 100"]
        assert re.search(".*".join(map(re.escape, order)), report, re.DOTALL)
        assert "may be a defect or a false alarm" in report
        assert TOKEN not in report
    assert not re.search("<script|<i>", page)


def test_a_quiet_history_says_so(run, checkout):
    for name in "abc":
        checkout.commit("Add", {f"{name}.py": "a = 1\n"})
    shown = run("backtest", "--last", 1, "--learn-before", 9, "--html", "page.html").stdout
    for report in (shown, (checkout.root / "page.html").read_text()):
        assert "Nothing would have been flagged." in report
        assert "It also learned 2 changes" in report


def test_a_walk_that_fails_still_reports_what_it_reviewed(run, checkout, mend):
    blob = checkout.git("rev-parse", "HEAD:mended.py")
    (checkout.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    (checkout.root / "mended.py").unlink()
    done = run("backtest", status=2)
    assert "Stands at sums.py:2" in done.stdout
    assert "1 finding could not be followed. git says" in done.stdout
    assert "It stopped before reviewing all 7." in done.stdout
    assert blob in done.stderr
