"""Merge requests and commits that a query names, such as `!12` or `6c61bf0d`."""

import re
from typing import NamedTuple

import numpy as np

from memory_engine.glyph import Glyph
from memory_engine.holographic.substrate import Substrate
from memory_engine.index.terms import reference_key

_MAX_CHARACTERS = 400
"""A longer query is a log or code, where an id is not what is asked for."""
_REFERENCE = re.compile(
    r"(?<![\w./!-])(?:(?:https?://[^/\s]+/)?(?P<project>[\w./-]*?)(?:!|/(?:-/)?merge_requests/)"
    r"|(?:MR|merge request) ?!?)(?P<iid>\d{1,10})\b(?:[/#?]\S+)?"
    r"|(?:https?://\S+/commit/|\b)(?P<commit>[0-9a-f]{7,64})\b",
    re.I,
)
_HINT = re.compile(r"\d|[a-fA-F]{7}")


class Reference(NamedTuple):
    name: str
    """`!12`, or the start of a commit's id."""
    project: str = ""

    def fits(self, glyph: Glyph) -> bool:
        if glyph.source != self.name:
            return (glyph.commit or "").startswith(self.name)
        return not (self.project and glyph.url) or f"/{self.project}/" in str(glyph.url).lower()


def references_in(query: str) -> list[Reference]:
    if len(query) > _MAX_CHARACTERS or not _HINT.search(query):
        return []
    return [_reference(found) for found in _REFERENCE.finditer(query)]


def as_reference(query: str) -> Reference | None:
    """None unless the query is one reference and nothing more."""
    found = len(query) <= _MAX_CHARACTERS and _REFERENCE.fullmatch(query.strip())
    return _reference(found) if found else None


def referred_to(substrate: Substrate, reference: Reference) -> dict[int, Glyph]:
    """By row, the changes that it names and the lessons drawn from them, retired or not."""
    rows = substrate.terms.find(np.array([reference_key(reference.name)], np.uint32)).row
    return {row: glyph for row, glyph in substrate.glyphs(rows).items() if reference.fits(glyph)}


def _reference(found: re.Match[str]) -> Reference:
    if found["commit"]:
        return Reference(found["commit"].lower())
    return Reference(f"!{found['iid']}", (found["project"] or "").lower())
