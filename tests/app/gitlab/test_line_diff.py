import random

import pytest

from app.gitlab import line_diff
from app.gitlab.line_diff import unified_diff
from memory_engine import TooLargeError
from memory_engine.code.diff import file_diff


def patched(old, diff):
    lines, done = [], 0
    for hunk in file_diff("a.py", "a.py", "modified", diff).hunks:
        lines += old[done : hunk.old_start - 1]
        assert hunk.new_start == len(lines) + 1
        before = [row[1:] for row in hunk.rows if row[0] != "+"]
        done = hunk.old_start - 1 + len(before)
        assert old[hunk.old_start - 1 : done] == before
        lines += [row[1:] for row in hunk.rows if row[0] != "-"]
    return lines + old[done:]


def test_the_diff_turns_the_old_lines_into_the_new():
    chance = random.Random(0)
    words = ["", "}", "a", "b", "-- c", "++ d", "@@ -1 +1 @@"]
    for _ in range(500):
        old = chance.choices(words, k=chance.randrange(40))
        new = list(old)
        for _ in range(chance.randrange(5)):
            at = chance.randint(0, len(new))
            new[at : at + chance.randrange(4)] = chance.choices(
                [*words, "e"], k=chance.randrange(4)
            )
        assert patched(old, unified_diff(old, new)) == new


def test_a_file_of_repeated_lines_shows_only_what_changed():
    old = ["{", '  "on": true', "},"] * 3_000
    new = list(old)
    new[1::30] = ['  "on": false'] * 300
    marks = [row[0] for row in unified_diff(old, new).split("\n")]
    assert (marks.count("-"), marks.count("+")) == (300, 300)


def test_versions_that_share_too_many_lines_are_refused(monkeypatch):
    monkeypatch.setattr(line_diff, "MAX_SHARED_LINES", 3)
    assert unified_diff(list("abcde"), list("vwxye"))
    with pytest.raises(TooLargeError):
        unified_diff(list("abcde"), list("edcba"))
