"""Carries a model's findings from the previous review over to the lines they now stand on."""

from collections.abc import Iterator

from app.reviewer.case import Case
from app.reviewer.findings import Finding, Suggestion
from app.reviewer.parts import pieces
from app.reviewer.places import Place, hunk_digest, nearest, places
from memory_engine import FileDiff


def standing_findings(case: Case) -> Iterator[Finding]:
    """A finding whose line has left the diff is fixed. Memory raises its own again by itself."""
    files = {file.path: file for file in case.change.files}
    for finding in case.earlier:
        if finding.origin != "model" or not (file := files.get(finding.path)):
            continue
        same = (place for place in places(file) if place.holds(finding.side, finding.code))
        if place := nearest(same, finding.line or 0):
            fix = _moved(finding, place) if _is_untouched(file, case) else None
            yield finding.model_copy(update={"line": place.line, "suggestion": fix})


def _is_untouched(file: FileDiff, case: Case) -> bool:
    return {hunk_digest(file.path, hunk) for hunk in pieces(file)} <= set(case.judged)


def _moved(finding: Finding, place: Place) -> Suggestion | None:
    if not (fix := finding.suggestion):
        return None
    shift = place.line - (finding.line or 0)
    return Suggestion(first=fix.first + shift, last=fix.last + shift, code=fix.code)
