"""The findings that memory is sure enough of to raise with no model."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from app.reviewer.case import Case
from app.reviewer.findings import Finding, Suggestion
from app.reviewer.places import Place, fingerprint, places
from memory_engine import Match
from memory_engine.code.secrets import REDACTED
from memory_engine.glyph import Fix

MAX_PRECEDENTS = 3
MAX_REPEATS = 3
"""Findings from one precedent. Its other lines are only listed."""


def remembered_findings(case: Case) -> list[Finding]:
    """Best first, one for each line, with each mistake said once in a hunk."""
    raised = {finding.fingerprint for finding in case.earlier}
    by_precedent: dict[str, list[tuple[Finding, Place]]] = defaultdict(list)
    for finding, place in _sure_findings(case):
        by_precedent[finding.precedents[0].id].append((finding, place))

    chosen: list[tuple[int, Finding]] = []
    for group in by_precedent.values():
        # A finding that is already shown keeps its place, however the scores have moved.
        group.sort(key=lambda pair: fingerprint(pair[0]) not in raised)
        chosen += enumerate(_without_repeats(group))
    return [finding for _, finding in sorted(chosen, key=lambda pair: pair[0])]


def _sure_findings(case: Case) -> Iterator[tuple[Finding, Place]]:
    files = {file.path: file for file in case.change.files}

    @cache
    def lines(path: str) -> dict[tuple[str, int], Place]:
        return {(p.side, p.line): p for p in places(files[path])} if path in files else {}

    for match in case.recollection.matches:
        sure = match.sure and match.precedents
        if sure and (place := lines(match.path).pop((match.side, match.line), None)):
            yield _finding(match, place), place


def _finding(match: Match, place: Place) -> Finding:
    return Finding(
        path=place.path,
        line=place.line,
        side=place.side,
        severity=match.severity or ("major" if match.grave else "minor"),
        message=match.message,
        origin="memory",
        precedents=list(match.precedents[:MAX_PRECEDENTS]),
        code=place.code,
        suggestion=suggestion_of(match.fix),
        neighbours=place.neighbours,
    )


def suggestion_of(fix: Fix | None) -> Suggestion | None:
    if not fix or REDACTED in fix.code:
        return None
    return Suggestion(first=fix.first, last=fix.last, code=fix.code)


def _without_repeats(group: list[tuple[Finding, Place]]) -> list[Finding]:
    kept: list[tuple[Finding, Place]] = []
    for finding, place in group:
        twin = next((first for first, there in kept if _together(place, there)), None)
        if not twin and len(kept) < MAX_REPEATS:
            kept.append((finding, place))
        elif place.side == "new":
            (twin or kept[0][0]).add_place(finding)
    return [finding for finding, _ in kept]


def _together(one: Place, other: Place) -> bool:
    return one.path == other.path and (one.hunk is other.hunk or one.code == other.code)
