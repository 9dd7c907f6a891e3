"""What memory has to offer that is short of a finding."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict

from app.reviewer.case import Case
from app.reviewer.findings import Finding, Related
from memory_engine import Match, Precedent
from memory_engine.code.globs import applies

MAX_RELATED = 3
MAX_ADVICE = 10
MIN_LESSON_SCORE = 0.3
"""Below it, a lesson shares only a word or so with the change."""

_NOTES = {
    "reverts": "This change takes it back.",
    "breaks": "This line may break it.",
    "undoes": "This may take it back.",
    "repeats": "It changed similar code.",
}


def related(
    case: Case,
    findings: Sequence[Finding],
    withdrawn: Sequence[tuple[Finding, str]],
    unjudged: Collection[str],
) -> list[Related]:
    """`unjudged` are the paths that no model has read. In others, it has had its say."""
    seen = {p.id for finding in findings for p in finding.precedents} | case.silence.precedents
    seen |= {lesson.id for lesson in case.recollection.advice}
    found = []
    for each in _best_first(case, withdrawn, unjudged):
        if each.id not in seen:
            seen.add(each.id)
            found.append(each)
    return found[:MAX_RELATED]


def advice(case: Case, findings: Sequence[Finding], unjudged: Collection[str]) -> list[Precedent]:
    seen = {p.id for finding in findings for p in finding.precedents} | case.silence.precedents
    lessons = (lesson for lesson in case.recollection.advice if lesson.id not in seen)
    own = [each for each in lessons if any(applies(each.path or "", path) for path in unjudged)]
    return own[:MAX_ADVICE]


def _best_first(
    case: Case, withdrawn: Sequence[tuple[Finding, str]], unjudged: Collection[str]
) -> Iterator[Related]:
    unsure = [match for match in case.recollection.matches if not match.sure and match.precedents]
    yield from (_of(match, match.precedents[0]) for match in unsure if match.relation == "reverts")
    for finding, why in withdrawn:
        note = f"The model withdrew a finding about it. {why}".strip()
        yield Related(**asdict(finding.precedents[0]), place=finding.place, note=note)

    open_matches = [match for match in unsure if match.path in unjudged]
    pairs = [(match, precedent) for match in open_matches for precedent in match.precedents]
    pairs.sort(key=lambda pair: (pair[1].kind != "lesson", -pair[1].score))
    yield from (_of(match, precedent) for match, precedent in pairs)
    for lesson in case.recollection.lessons if unjudged else ():
        if lesson.kind == "lesson" and not lesson.before and lesson.score >= MIN_LESSON_SCORE:
            yield Related(**asdict(lesson))


def _of(match: Match, precedent: Precedent) -> Related:
    place = f"{match.path}:{match.line}"
    return Related(**asdict(precedent), place=place, note=_NOTES.get(match.relation, ""))
