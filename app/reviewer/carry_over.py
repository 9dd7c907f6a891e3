"""What a review takes over from the one before it."""

from collections.abc import Iterator

from app.reviewer.case import Case
from app.reviewer.findings import Finding, Suggestion
from app.reviewer.parts import digests
from app.reviewer.places import Place, fingerprint, nearest, places
from app.reviewer.remembered import remembered_findings
from app.reviewer.similarity import alike


def raised_findings(case: Case) -> list[Finding]:
    """Memory's findings, then those of a model that still stand. A model need not find these."""
    standing = list(_standing(case))
    shown = {(f.place, f.side, f.precedents[0].id): f for f in standing if f.origin == "memory"}
    remembered = remembered_findings(case)
    for finding in remembered:
        # Keep what a model added, as it may not read this line again.
        if was := shown.get((finding.place, finding.side, finding.precedents[0].id)):
            finding.message, finding.severity = was.message, was.severity
            finding.suggestion = was.suggestion
    return [*remembered, *(finding for finding in standing if finding.origin == "model")]


def still_judged(case: Case) -> set[str]:
    """When a finding may have been fixed, the places that it only listed must be read again."""
    untouched = _untouched(case)
    doubtful = (f for f in case.earlier if f.origin == "model" and f.path not in untouched)
    listed = {place.rpartition(":")[0] for finding in doubtful for place in finding.also}
    kept = (file for file in case.change.files if case.judged and file.path not in listed)
    return {digest for file in kept for digest in digests(file)}.intersection(case.judged)


def fingerprinted(findings: list[Finding], case: Case) -> list[Finding]:
    """An edit or a rename that leaves a mistake in place keeps its fingerprint, and its thread."""
    taken = {finding.fingerprint for finding in findings}
    for finding in sorted(findings, key=lambda finding: finding.line or 0):
        finding.fingerprint = finding.fingerprint or fingerprint(finding, taken)
        taken.add(finding.fingerprint)
    known = {was.fingerprint for was in case.earlier}
    paths = {file.path for file in case.change.files}
    ended = [was for was in case.earlier if was.fingerprint not in taken]
    for finding in (finding for finding in findings if finding.fingerprint not in known):
        if was := next((was for was in ended if _continues(finding, was, paths)), None):
            finding.fingerprint = was.fingerprint
            ended.remove(was)
    return findings


def _continues(finding: Finding, was: Finding, paths: set[str]) -> bool:
    """The same advice on much the same line, in the same file unless that has left the change."""
    if (finding.side, finding.origin) != (was.side, was.origin):
        return False
    in_file = finding.path == was.path or was.path not in paths
    if not (finding.place == was.place or (in_file and alike(finding.code, was.code))):
        return False
    if finding.origin == "memory":
        return finding.precedents[0].id == was.precedents[0].id
    return alike(finding.message, was.message)


def _standing(case: Case) -> Iterator[Finding]:
    """Earlier findings on the lines where they now stand. One whose line is gone is fixed."""
    files, untouched = {file.path: file for file in case.change.files}, _untouched(case)
    for finding in case.earlier:
        lines = places(files[finding.path]) if finding.path in files else ()
        same = (place for place in lines if place.holds(finding.side, finding.code))
        if place := nearest(same, finding.line or 0):
            intact = finding.path in untouched
            fix, also = (_moved(finding, place), finding.also) if intact else (None, [])
            yield finding.model_copy(update={"line": place.line, "suggestion": fix, "also": also})


def _untouched(case: Case) -> set[str]:
    judged = set(case.judged)
    return {file.path for file in case.change.files if judged and judged.issuperset(digests(file))}


def _moved(finding: Finding, place: Place) -> Suggestion | None:
    if not (fix := finding.suggestion):
        return None
    shift = place.line - (finding.line or 0)
    return Suggestion(first=fix.first + shift, last=fix.last + shift, code=fix.code)
