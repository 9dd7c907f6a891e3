"""A substrate over a dictionary of glyphs, and changes written as text."""

import difflib
import hashlib
from textwrap import dedent

from memory_engine.code.change import Change
from memory_engine.code.diff import parse_diff
from memory_engine.code.footprint import footprint
from memory_engine.glyph import Glyph
from memory_engine.holographic.encoder import encode
from memory_engine.holographic.entry import Entry
from memory_engine.holographic.resonance import examine, recall
from memory_engine.holographic.substrate import Substrate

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
    def __init__(self, name="local"):
        self.glyphs = {}
        self.substrate = Substrate(name, lambda ids: {i: self.glyphs[i] for i in ids})

    def put(self, *glyphs):
        self.glyphs.update((glyph.id, glyph) for glyph in glyphs)
        entries = [
            Entry(g.id, g.kind, g.path, g.created, g.used, g.pinned, not g.retired, pattern)
            for g, pattern in zip(glyphs, encode(glyphs), strict=True)
        ]
        self.substrate.update(entries, [])
        return glyphs[0]

    def glyph_of(self, landed):
        return Glyph(
            landed.commit,
            "change",
            landed.title,
            reason=landed.description,
            commit=landed.commit,
            footprint=footprint(landed),
            created=NOW - 10_000 + len(self.glyphs),
        )

    def land(self, *diffs, title="", description=""):
        return self.put(self.glyph_of(change(*diffs, title=title, description=description)))

    def teach(self, text, **fields):
        return self.put(Glyph(f"lesson-{len(self.glyphs)}", "lesson", text, created=NOW, **fields))

    def examine(self, *diffs):
        return examine([self.substrate], change(*diffs), 10, NOW)

    def sure(self, *diffs):
        return [match for match in self.examine(*diffs).matches if match.sure]

    def recall(self, query, kinds=()):
        return [precedent.id for precedent in recall([self.substrate], query, 10, kinds, NOW)]
