"""A real store that must answer the same after a restart, and changes written as text."""

import difflib
import hashlib
from dataclasses import replace
from textwrap import dedent

import pytest

from memory_engine import Change, Memory, parse_diff
from memory_engine.store.records import Contents, Record

NOW = 1_800_000_000.0


def edit(path, before, after):
    """The diff that turns one text of a file into another."""
    old, new = (dedent(text).strip("\n").splitlines() for text in (before, after))
    lines = difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")
    return f"diff --git a/{path} b/{path}\n" + "\n".join(lines) + "\n"


def change(*diffs, title="", description=""):
    commit = hashlib.sha1(repr((diffs, title)).encode()).hexdigest()
    return Change(parse_diff("".join(diffs)), title, description, commit)


class Mind:
    """Each question goes to the open store and to one opened anew, and both must agree."""

    def __init__(self, memory, file):
        self.space = memory.space()
        self._file = file
        self._time = NOW - 100_000

    def put(self, *glyphs):
        self._time += 1
        records = tuple(Record.written(glyph, self._time) for glyph in glyphs)
        self.space.merge(Contents(records=records))
        return glyphs[0]

    def land_all(self, changes):
        timed = []
        for each in changes:
            self._time += 1
            timed.append(replace(each, time=self._time))
        self.space.learn_changes(timed)

    def land(self, *diffs, title="", description=""):
        landed = change(*diffs, title=title, description=description)
        self.land_all([landed])
        return self.space.get(landed.commit)

    def teach(self, text, **fields):
        return self.space.learn(text, **fields)

    def examine(self, *diffs, **message):
        return self._ask(lambda space: space.examine(change(*diffs, **message)))

    def sure(self, *diffs, **message):
        return [match for match in self.examine(*diffs, **message).matches if match.sure]

    def recall(self, query, kinds=()):
        return [found.id for found in self._ask(lambda space: space.recall(query, 10, kinds))]

    def _ask(self, question):
        answer = question(self.space)
        with Memory(self._file, clock=lambda: NOW) as restarted:
            assert question(restarted.space()) == answer
        return answer


@pytest.fixture
def mind(tmp_path):
    file = tmp_path / "mind.db"
    with Memory(file, clock=lambda: NOW) as memory:
        yield Mind(memory, file)
