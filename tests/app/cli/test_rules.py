"""Teaching rules, sweeping with them and exporting them, from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from memory_engine import Memory, Rule
from memory_engine.rules import matcher
from tests.support.models import ModelServer

TIMEOUT = ("Give requests a timeout", "--bad=requests.get(u)", "--good=requests.get(u, timeout=5)")
CALL = "requests.get(\n    address,\n)\n"
RULE_FILE = "id: no-eval\nlanguage: Python\nmessage: No eval\nrule:\n  pattern: eval($A)\n"


def places(result):
    return sorted((finding["path"], finding["line"]) for finding in result.json["findings"])


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment("openai").items():
            monkeypatch.setenv(name, value)
        yield server


def test_teaching_shows_what_stands_and_a_sweep_finds_it_again(run, checkout):
    checkout.commit("Add", {"a.py": CALL, "b.py": "requests.get(b, timeout=1)\n"})
    checkout.write({"vendor/c.py": CALL, "new.py": f"\n{CALL}"})
    said = run("learn", *TIMEOUT, "--severity=critical").stdout
    assert "matches 2 places" in said
    assert "a.py:1" in said
    swept = run("sweep", "--json")
    assert places(swept) == [("a.py", 1), ("new.py", 2)]
    assert swept.json["findings"][0]["severity"] == "critical"
    lesson = swept.json["findings"][0]["precedents"][0]["id"]
    run("rules", "mute", lesson)
    assert places(run("sweep", "--json")) == places(run("review", "--json")) == []
    assert len(places(run("sweep", lesson, "--json"))) == 2
    assert "muted" in run("rules").stdout


def test_several_examples_and_a_language_narrow_and_widen_a_rule(run, checkout):
    checkout.commit("Add", {"a.py": "eval(a)\nexec(b)\n", "a.js": "eval(a)\n"})
    run("learn", "Run no text as code", "--bad=eval(x)", "--bad=exec(x)", "--language=Python")
    assert places(run("sweep", "--json")) == [("a.py", 1), ("a.py", 2)]


def test_a_rule_that_matches_much_of_the_tree_is_advice(run, checkout):
    checkout.commit("Add", {f"m{n}.py": "size = len(rows)\n" for n in range(30)})
    assert "too broad" in run("learn", "Count with care", "--bad=len(x)").stdout
    checkout.write({"new.py": "len(names)\n"})
    assert places(run("review", "--json")) == []
    assert "too broad" in run("rules").stdout
    (lesson,) = run("rules", "--json").json["rules"]
    assert "matches 1 place" in run("edit", lesson["id"], "--path=new.py").stdout
    assert "too broad" in run("edit", lesson["id"], "--path=*.py").stdout
    assert "separated by" in run("edit", lesson["id"], "--path=a\\**", status=2).stderr


@pytest.mark.parametrize("glob", ["./src/**", "*.{py,pyi}", "a/**, src/**", " src/**", "src/"])
def test_globs_work_as_people_type_them(run, checkout, glob):
    checkout.commit("Add", {"src/x/a.py": CALL})
    assert "matches 1 place" in run("learn", *TIMEOUT, "--path", glob).stdout


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--path=!tests/**", "no file to include"),
        ("--path=src\\**", "separated by"),
        ("--path=../src/**", "root of the repository"),
        ("--path=*.{py", "braces must close"),
        ("--language=klingon", "is not a language"),
    ],
)
def test_a_lesson_that_could_never_apply_is_refused(run, option, cause):
    assert cause in run("learn", *TIMEOUT, option, status=2).stderr


def test_teaching_says_when_no_file_is_in_reach(run, checkout):
    checkout.commit("Add", {"src/a.py": CALL})
    assert "no file here matches scr/**" in run("learn", *TIMEOUT, "--path=scr/**").stdout


def test_ast_grep_finds_the_same_with_the_exported_rules(run, checkout):
    files = {"src/a.py": CALL, "src/deep/b.py": CALL + "print(a)\n", "c.py": "print(c)\n"}
    files |= {"web/d.ts": "// @ts-ignore\nprint(d);\n", "vendor/e.py": "print(e)\n"}
    checkout.commit("Add", files | {"f.py": "print(f)  # ast-grep-ignore\n"})
    run("learn", *TIMEOUT, "--path=src/*.py")
    run("learn", "Log, and do not print", "--bad=print(x)", "--good=log(x)", "--path=**, !c.py")
    run("learn", "Mend type errors", "--bad=// @ts-ignore")
    ours = places(run("sweep", "--json"))
    run("rules", "export", "lint")
    checkout.write({"sgconfig.yml": "ruleDirs: [lint]\n"})
    command = [Path(sys.executable).with_name("ast-grep"), "scan", "--json", "."]
    scanned = json.loads(subprocess.run(command, cwd=checkout.root, capture_output=True).stdout)
    theirs = sorted(
        (m["file"].removeprefix("./"), m["range"]["start"]["line"] + 1) for m in scanned
    )
    assert (
        ours == theirs == [("src/a.py", 1), ("src/deep/b.py", 4), ("web/d.ts", 1), ("web/d.ts", 2)]
    )
    checkout.write({"g.py": "print(g)\n"})
    assert places(run("review", "--json")) == [("g.py", 1)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_rule_files_and_code_are_read_however_they_were_saved(run, checkout, encoding):
    files = {"sgconfig.yml": "ruleDirs:\n  - ./lint/\n", "lint/a.yaml": RULE_FILE}
    for path, text in (files | {"a.py": "import os\neval(text)\n"}).items():
        (checkout.root / path).parent.mkdir(exist_ok=True)
        (checkout.root / path).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert places(run("sweep", "--json")) == [("a.py", 2)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id: a\nlanguage: cobol\nrule: {pattern: a}", "no grammar"),
        ("id: a\nlanguage: python\nrule: {kind: nonsense}", "The rule a in lint/b.yml was skipped"),
        ("id: a\nlanguage: python\nrule: {regex: '('}", "The rule a in lint/b.yml was skipped"),
        ("id: a\nlanguage: python", "has no `rule`"),
        ("# Later\n", "holds no rule"),
        ("- a\n- b", "name: value"),
        ("rule: &a {not: *a}", "not plain data"),
        ("a: &a [" + "x, " * 200 + "]\nb: [" + "*a, " * 200 + "]", "20,000 characters"),
    ],
)
def test_a_bad_rule_file_is_named_and_the_others_run(run, checkout, text, cause):
    files = {"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": RULE_FILE, "lint/b.yml": text}
    checkout.commit("Lint", files)
    checkout.write({"a.py": "eval(text)\n"})
    reviewed = run("review", "--json")
    assert places(reviewed) == [("a.py", 1)]
    assert cause in reviewed.json["summary"]


def test_with_no_store_a_sweep_still_names_a_broken_rule_file(run, checkout):
    checkout.write({"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": "rule:\n\tpattern: a"})
    assert "lint/a.yml was skipped: line 2" in run("sweep").stderr


def test_a_sweep_offers_no_fix_that_shows_a_secret(run, checkout):
    checkout.commit("Add", {"a.py": 'yaml.load(get("glpat-AbCdEfGhIjKlMnOpQrSt"))\n'})
    run("learn", "Load safely", "--bad=yaml.load(a)", "--good=yaml.safe_load(a)")
    swept = run("sweep", "--json")
    assert (places(swept), "AbCdEf" in swept.stdout) == ([("a.py", 1)], False)


def test_the_scripts_of_a_page_are_checked(run, checkout):
    checkout.commit("Add", {"a.html": "<p>eval(x)</p>\n<script>\neval(x)</script>\n"})
    run("learn", "No eval", "--bad=eval(x)", "--language=js")
    assert places(run("sweep", "--json")) == [("a.html", 3)]


def test_a_branch_cannot_drop_a_rule_and_a_broken_util_stops_only_its_users(run, checkout):
    util = "id: %s\nlanguage: python\nrule: {%s}\n"
    files = {"sgconfig.yml": "ruleDirs: [lint]\nutilDirs: [utils]"}
    files["utils/a.yml"] = "---\n".join(
        [util % ("a", "kind: nope"), util % ("b", "pattern: eval($A)")]
    )
    checkout.commit("Lint", files | {"lint/a.yml": util % ("no-eval", "matches: b")})
    checkout.git("switch", "-c", "work")
    checkout.commit("Evaluate", {"lint/a.yml": None, "a.py": "eval(text)\n"})
    assert places(run("review", "--json")) == [("a.py", 1)]


def test_a_fix_that_needs_rewriters_is_not_offered(run, checkout):
    rule = RULE_FILE + "fix: '{$L}'\nrewriters: [{id: r, rule: {kind: identifier}, fix: b}]\n"
    rule += "transform: {L: {rewrite: {source: $A, rewriters: [r]}}}"
    checkout.write({"sgconfig.yml": "ruleDirs: [lint]", "lint/a.yml": rule, "a.py": "eval(a)\n"})
    assert [each["suggestion"] for each in run("sweep", "--json").json["findings"]] == [None]


def test_a_slow_rule_is_stopped_and_named_and_the_others_run(run, checkout, monkeypatch):
    monkeypatch.setattr(matcher, "RULE_SECONDS", 0.5)
    slow = {"regex": "^never$"}
    for relation in ("has", "inside") * 4:
        slow = {relation: {"any": [slow], "stopBy": "end"}}
    config = json.dumps({"rule": {"kind": "call", "not": slow}})
    with Memory(checkout.root.parent / "m.db") as memory:
        memory.space().learn("Slow", rule=Rule("python", config))
        memory.space().learn("Foreign", rule=Rule("python", '{"rule": {"kind": "nonsense"}}'))
        memory.space().learn("No eval", bad="eval(x)")
    checkout.commit("Start", {"README.md": "Shop\n"})
    checkout.write({"a.py": "eval(" + "f(a, " * 60 + ")" * 61 + "\n"})
    reviewed = run("review", "--db", "../m.db", "--json")
    assert places(reviewed) == [("a.py", 1)]
    assert "(Slow) was skipped: it took over" in reviewed.json["summary"]
    assert "(Foreign) was skipped" in reviewed.json["summary"]


def test_a_model_writes_the_rule_of_a_sentence_and_may_repair_it(run, checkout, server):
    checkout.commit("Add", {"a.py": "os.system(line)\n"})
    reply = {"bad": "os.system(a)", "good": "run([a])"}
    rules = (
        f"language: python\nrule: {{pattern: '{name}($A)'}}" for name in ("popen", "os.system")
    )
    server.script({"lessons": []}, *(reply | {"rule": rule} for rule in rules))
    assert "matches 1 place" in run("learn", "Start no shell").stdout
    assert "does not match the bad example" in server.requests[-1].text
    assert "a written rule in python" in run("rules").stdout
    assert "Kept as advice" in run("learn", "Name things well").stdout


def test_history_distils_the_latest_fixes_once_after_an_estimate(run, checkout, server):
    checkout.commit("Add", {"a.py": "eval(text)\n", "b.py": "limit = 1\n"})
    checkout.commit("Fix the limit", {"b.py": "limit = 2\n"})
    fix = checkout.commit("Fix code injection", {"a.py": "parse(text)\n"})
    server.rule = {"rule": "language: python\nrule: {pattern: eval($A)}", "lesson": "Never eval."}
    assert "Estimate: 1 call" in run("history", "--distil", 1).stderr
    assert run("history", "--distil", 1, "--json").json["distilled"]["fixes"] == 0
    assert len(server.requests) == 1
    (lesson,) = run("rules", "--json").json["rules"]
    assert (lesson["state"], lesson["matching"]) == ("proposed", "written")
    assert run("show", lesson["id"], "--json").json["commit"] == fix
