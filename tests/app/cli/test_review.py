"""`review`, `runs` and `replay`."""

import gzip
import json
import subprocess

import pytest

from memory_engine import Memory
from memory_engine.code.git import Repository
from tests.support.models import Calls, ModelServer
from tests.support.repos import diff_of
from tests.support.reviews import DIVISION, FIX_TITLE, QUICK, REPEAT, SLOW, TOTALS, handler


@pytest.fixture
def fix(checkout):
    checkout.commit("Log payments", {"payments.js": handler("payment", SLOW)})
    commit = checkout.commit(FIX_TITLE, {"payments.js": handler("payment", QUICK)})
    checkout.write({".precedent/.gitignore": "*\n"})
    with Memory(checkout.root / ".precedent/memory.db") as memory:
        memory.space().learn_changes(Repository(checkout.root).changes())
    checkout.git("switch", "--quiet", "--create", "refunds")
    return commit


def test_uncommitted_work_is_reviewed(run, checkout, fix):
    checkout.write({"refunds.js": handler("refund", REPEAT + " // [red]\x1b[2J")})
    shown = run("review", "--fail-on", "critical").stdout
    assert all(part in shown for part in ("refunds.js:2", FIX_TITLE, QUICK.strip(), "[red]"))
    assert "\x1b" not in shown


@pytest.mark.parametrize("span", [(), ("HEAD",), ("main..HEAD",)])
def test_past_the_limit_files_are_named_and_ignored_ones_take_no_room(run, checkout, fix, span):
    checkout.git("switch", "--quiet", "main")
    checkout.commit("Set up reviews", {".precedent.yml": "ignore: [copied/]"})
    checkout.git("switch", "--quiet", "--force-create", "refunds")
    files = {"copied/a.js": "a();\n" * 49_999, "huge.js": "b();\n" * 50_001}
    checkout.commit("Add refunds", files | {"refunds.js": handler("refund", REPEAT)})
    result = run("review", *span, "--json").json
    assert (result["status"], [f["path"] for f in result["findings"]]) == (
        "partial",
        ["refunds.js"],
    )
    assert {gap["path"]: gap["reason"][:14] for gap in result["not_reviewed"]} == {
        "copied/a.js": "ignored in .pr",
        "huge.js": "past the limit",
    }


@pytest.mark.parametrize("span", [(), ("HEAD",), ("main..HEAD",)])
def test_a_huge_text_file_is_not_passed_over_as_binary(run, checkout, fix, span):
    files = {"huge.js": "next_step();\n" * 850_000, "film.bin": b"\0" * 9_000_000, "dot.gif": b"\0"}
    checkout.commit("Add much", files)
    result = run("review", *span, "--json").json
    reasons = {gap["path"]: gap["reason"] for gap in result["not_reviewed"]}
    assert reasons == {"huge.js": "too large", "film.bin": "binary", "dot.gif": "binary"}
    assert result["status"] == "partial"


def test_a_range_fails_the_gate_and_cannot_exempt_itself(precedent, checkout, fix, tmp_path):
    files = {"refunds.js": handler("refund", REPEAT), ".precedent.yml": "ignore: ['*']"}
    checkout.commit("Add refunds", files)
    report = tmp_path / "quality.json"
    options = ("--json", "--fail-on", "major", "--code-quality", report)
    (finding,) = precedent("review", "main..HEAD", *options, status=1).json["findings"]
    assert finding["precedents"][0]["commit"] == fix
    assert json.loads(report.read_text())[0]["fingerprint"] == finding["fingerprint"]


def test_gzip_and_latin_1_spoil_nothing_even_in_an_ascii_locale(precedent, checkout, fix):
    latin = handler("refund", f"{REPEAT} // café").encode("latin-1")
    checkout.commit("Créditer", {"crédit.js": latin, "data.gz": gzip.compress(latin)})
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = precedent("review", "main..HEAD", "--json", **locale).json
    assert [(f["path"], f["line"]) for f in result["findings"]] == [("crédit.js", 2)]
    assert result["not_reviewed"] == [{"path": "data.gz", "reason": "binary"}]
    assert "dit.js:2" in precedent("review", **locale).stdout


def test_a_diff_is_reviewed_with_no_store_and_makes_none(run, checkout):
    diff = diff_of("totals.py", "", TOTALS).encode()
    done = run("review", "--diff", "-", "--json", stdin=diff)
    assert "memory is empty" in done.json["summary"]
    assert "precedent history" in done.stderr
    assert not (checkout.root / ".precedent").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--diff", "missing.diff"], "missing.diff"), (["--mr", "--diff", "-"], "only one of")],
)
def test_bad_arguments_are_named(run, arguments, cause):
    assert cause in run("review", *arguments, status=2).stderr


def test_a_review_with_a_model_is_streamed_shown_and_replayed(run, checkout, fix, monkeypatch):
    checkout.write({"totals.py": TOTALS})
    with ModelServer() as server:
        server.findings = [DIVISION]
        server.script(Calls(("read_file", {"path": "payments.js"})))
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        done = run("review", "--verbose", "--json")
    assert "read_file" in done.stderr
    assert done.json["usage"]["calls"] == 3

    (listed,) = run("runs", "--json").json["runs"]
    shown = run("runs", listed["id"], "--full").stdout
    assert all(part in shown for part in ("tech lead", QUICK, DIVISION["message"], "3,300 tokens"))
    replayed = run("replay", listed["id"], "--json").json
    assert (replayed["findings"], replayed["same_as_recorded"]) == (done.json["findings"], True)


def test_with_no_runs_there_is_nothing_to_list_or_replay(run, checkout):
    assert "No runs" in run("runs").stdout
    assert "no run 7" in run("replay", 7, status=2).stderr
    assert not (checkout.root / ".precedent").exists()


@pytest.mark.parametrize(
    "command",
    [
        "git diff",
        "git -c diff.relative=true diff",
        "git clone -q .. ../../v1/checkout; diff -ru -x '.*' ../../v1/checkout {root}",
    ],
)
def test_a_diffs_paths_are_read_from_the_repositorys_root(precedent, checkout, command):
    checkout.commit("Start", {"src/pay.py": "pay()\n"})
    precedent("learn", "No eval", "--bad", "eval(text)", "--good", "int(text)", "--path", "src/**")
    checkout.write({"src/pay.py": "pay()\neval(text)\n"})
    command, folder = command.format(root=checkout.root), checkout.root / "src"
    diff = subprocess.run(command, shell=True, cwd=folder, capture_output=True).stdout
    review = precedent("review", "--diff", "-", "--repo", folder, "--json", stdin=diff).json
    assert [finding["path"] for finding in review["findings"]] == ["src/pay.py"]
