"""What a review takes over from the one before it."""

from collections.abc import Iterator

from app.reviewer.case import Case
from app.reviewer.findings import Finding, Suggestion
from app.reviewer.parts import Part, digests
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
    taken = {(finding.place, finding.side) for finding in remembered}
    guesses = (f for f in standing if f.is_guess and (f.place, f.side) not in taken)
    kept = [finding for finding in guesses if _is_unmended(finding, case)]
    return [*remembered, *kept, *(finding for finding in standing if finding.origin == "model")]


def _is_unmended(finding: Finding, case: Case) -> bool:
    """Memory grows less sure as a change and the history grow, but only an edit mends a line."""
    fix, key = finding.precedents[0].id, (finding.path, finding.side, finding.line)
    matches = [m for m in case.recollection.matches if fix in {p.id for p in m.precedents}]
    if any(match.relation == "reverts" for match in matches):
        return False
    if any((match.path, match.side, match.line) == key for match in matches):
        return True
    lines = [place for file in case.change.files for place in places(file)]
    if finding.side == "old" and any(place.holds("new", finding.code) for place in lines):
        return False
    return any(
        (p.path, p.side, p.line) == key and p.neighbours == finding.neighbours for p in lines
    )


def still_judged(case: Case) -> set[str]:
    """When a finding may have been fixed, the places that it only listed must be read again.

    So must a file in which memory has found something new.
    """
    untouched = _untouched(case)
    doubtful = (f for f in case.earlier if f.origin == "model" and f.path not in untouched)
    listed = {place.rpartition(":")[0] for finding in doubtful for place in finding.also}
    known = {*case.withdrawn, *(fingerprint(finding) for finding in case.earlier)}
    listed |= {
        f.path for f in remembered_findings(case) if f.is_guess and fingerprint(f) not in known
    }
    kept = (file for file in case.change.files if case.judged and file.path not in listed)
    return {digest for file in kept for digest in digests(file)}.intersection(case.judged)


def still_withdrawn(case: Case, raised: list[Finding], parts: list[Part]) -> list[Finding]:
    """Those that the model withdrew before, unless it is to read their lines again."""
    unread = {place for part in parts for place in part.places}
    guesses = (f for f in raised if f.is_guess and (f.path, f.side, f.line) not in unread)
    return [finding for finding in guesses if case.model and fingerprint(finding) in case.withdrawn]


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
