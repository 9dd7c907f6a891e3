"""Lessons of format 1, which have no state and no rule."""

from app.memory.rules import describe
from memory_engine import Glyph
from tests.support.mind import edit


def test_a_taught_one_is_active_and_one_from_a_thread_is_proposed(mind):
    taught = mind.put(Glyph("lesson-a", "lesson", "No eval", bad="eval(x)"))
    drawn = mind.put(Glyph("lesson-b", "lesson", "No exec", bad="exec(x)", commit="a" * 40))
    found = mind.examine(edit("a.py", "", "eval(\n  a)\nexec(b)"))
    assert [(match.line, match.sure) for match in found.matches] == [(1, True), (3, False)]
    assert "it has a rule" in describe(mind.space, taught).note
    assert describe(mind.space, drawn).state == "proposed"


def test_one_that_fits_no_grammar_is_still_matched_by_tokens(mind):
    lesson = mind.put(Glyph("lesson-a", "lesson", "Sort in SQL", bad=").sortBy("))
    assert mind.sure(edit("a.js", "", "const rows = load(query).sortBy(name);"))
    assert "as before the upgrade" in describe(mind.space, lesson).note


def test_one_that_flagged_unrelated_code_no_longer_does(mind):
    bad = "validates :email"
    mind.put(Glyph("lesson-a", "lesson", "Require it", bad=bad, good=f"{bad}, presence: true"))
    assert not mind.sure(edit("a.py", "", "def total(items):\n    return 1"))
    assert mind.sure(edit("a.rb", "", "validates :name"))
