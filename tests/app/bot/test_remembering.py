"""`remember` with examples, and what its rule then does in reviews."""

import pytest

from tests.support.models import Failure
from tests.support.team import numbered

SENTENCE = "remember: Parse with the safe loader"
RULE = "id: no-eval\nlanguage: python\nseverity: error\nmessage: No eval\nrule:\n  pattern: %s\n"


@pytest.mark.parametrize(
    "examples",
    [
        "bad: yaml.load(text)\ngood: yaml.safe_load(text)",
        "- **Bad:** `yaml.load(text)`\r\n- **Good:** `yaml.safe_load(text)`",
        "bad:\n```python\nyaml.load(text)\n```\ngood:\n\n```\nyaml.safe_load(text)\n```",
        "bad:\n    yaml.load(text)\ngood:\n    yaml.safe_load(text)",
        "bad: `yaml.load(text)` (unsafe)\ngood: `yaml.safe_load(text)`\npath: `a/**`, `*.py`",
        "```diff\n-yaml.load(text)\n+yaml.safe_load(text)\n```",
        "```diff\n@@ -1 +1 @@\n- yaml.load(text)\n+ yaml.safe_load(text)\n```",
    ],
)
def test_examples_give_a_rule_whose_fix_can_be_applied(team, examples):
    team.project.commit({"old.py": "import yaml\nrules = yaml.load(file)\n"}, "Read rules")
    (reply,) = team.say(team.open({"a.txt": "a\n"}), f"{SENTENCE}\n{examples}")
    assert "matches 1 place" in reply
    assert "`old.py:2`" in reply
    assert team.lessons() == ["Parse with the safe loader"]
    request = team.open({"new.py": "config = yaml.load(\n    path.read_text()\n)\n"})
    (thread,) = request.threads
    head = request.apply_suggestion(thread)
    assert (
        team.project.read("new.py", head) == "config = yaml.safe_load(\n    path.read_text()\n)\n"
    )


@pytest.mark.parametrize(
    ("examples", "said"),
    [
        ("bad: load(a)\ngood: load(a)", "Kept as advice"),
        ("bad: load(a)\nlanguage: klingon", "is not a language"),
        ("bad: load(a)\nseverity: huge", "A severity is one of"),
    ],
)
def test_whoever_teaches_is_told_what_is_wrong(team, examples, said):
    (reply,) = team.say(team.open(), f"{SENTENCE}\n{examples}")
    assert said in reply


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("No eval. bad: eval(x) good: parse(x)", ("No eval.", "eval(x)", "parse(x)")),
        ("No eval bad: `eval(x)`, good: `parse(x)`", ("No eval", "eval(x)", "parse(x)")),
        ("No eval. Bad: eval(x)", ("No eval.", "eval(x)", "")),
        ("Floats are bad: use cents", ("Floats are bad: use cents", "", "")),
    ],
)
def test_a_lesson_may_stand_on_one_line(team, said, kept):
    team.say(team.open(), f"remember: {said}")
    (lesson,) = team.space.glyphs(kinds=["lesson"])
    assert (lesson.text, lesson.bad, lesson.good) == kept


def test_a_models_failure_is_said(team, model):
    request = team.open()
    model.always = Failure(400)
    (reply,) = team.say(request, "remember: Never use eval")
    assert "The model could not help" in reply


def test_a_rule_sees_the_whole_file_and_reports_only_the_change(team):
    start = "import time\ntime.sleep(1)\nasync def poll():\n    time.sleep(2)\n"
    body = "".join(f"    {line}" for line in numbered(20).splitlines(True))
    team.project.commit({"poll.py": start + body}, "Poll")
    bad, good = ("async def f():\n    " + call for call in ("time.sleep(1)", "await pause(1)"))
    team.space.learn("No time.sleep in async code", bad=bad, good=good)
    request = team.open({"poll.py": f"{start}{body}    time.sleep(3)\ntime.sleep(4)\n"})
    assert [thread.line for thread in request.threads] == [25]


def test_rules_of_the_repository_come_from_the_target_branch(team):
    files = {"sgconfig.yml": "ruleDirs: [lint]\n", "lint/python/eval.yml": RULE % "eval($A)"}
    team.project.commit(files | {"lint/broken.yml": "language: cobol\nrule: {kind: a}"}, "Lint")
    request = team.open({"a.py": "eval(text)\n", "lint/python/eval.yml": RULE % "exec($A)"})
    (thread,) = request.threads
    assert thread.path == "a.py"
    assert "**Major:**" in thread.notes[0].body
    assert "broken.yml was skipped" in team.summary(request)
