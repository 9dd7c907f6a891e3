"""What became of each finding. The memory derives counts, strength and muting from these.

`subject` names a merge request within its space, such as `!12`.
"""

from collections.abc import Iterable

from msgspec.structs import replace

from app.reviewer import Finding
from app.reviewer.findings import Side
from app.reviewer.places import fingerprint_of, outcome_key, places
from memory_engine import Change, Outcome, Space
from memory_engine.code.secrets import redact_change
from memory_engine.glyph import Scope, Verdict

# An outcome's code starts with its side's mark, as in a diff.
_MARKS: dict[Side, str] = {"new": "+", "old": "-"}
_OPEN: tuple[Verdict, ...] = ("raised", "reopened")


def record_raised(space: Space, subject: str, findings: Iterable[Finding]) -> None:
    """Count findings that people were shown, once each. An open one follows edits to its line."""
    known, news = _outcomes(space, subject), []
    for finding in findings:
        code, outcome = _MARKS[finding.side] + finding.code, known.get(finding.fingerprint)
        if not outcome:
            key = outcome_key(subject, finding.fingerprint)
            glyphs = tuple(precedent.id for precedent in finding.precedents)
            news.append(
                Outcome(key, "raised", space.clock(), glyphs, finding.path, code, finding.message)
            )
        elif outcome.verdict in _OPEN and (outcome.path, outcome.code) != (finding.path, code):
            moved = replace(outcome, path=finding.path, code=code)
            news.append(_decided(moved, outcome.verdict, space))
    if news:
        space.record(news)


def record_merged(space: Space, subject: str, change: Change) -> None:
    """Accept the findings whose lines were changed before the merge."""
    if open_ones := [o for o in _outcomes(space, subject).values() if o.verdict in _OPEN]:
        change = redact_change(change)
        accepted = [outcome for outcome in open_ones if _was_acted_on(outcome, change)]
        space.use({glyph for outcome in accepted for glyph in outcome.glyphs})
        space.record(_decided(outcome, "accepted", space) for outcome in accepted)


def raised_fingerprints(space: Space, subject: str) -> list[str]:
    """Of every finding that people were shown, whether or not it still stands."""
    return list(_outcomes(space, subject))


def raised_from(space: Space, subject: str, fingerprint: str) -> tuple[str, ...]:
    """The ids of the glyphs that a finding cited."""
    outcome = _outcomes(space, subject).get(fingerprint)
    return outcome.glyphs if outcome else ()


def dismiss(
    space: Space, subject: str, fingerprint: str, url: str | None = None, scope: Scope = "local"
) -> None:
    """Record a member's rejection, even of a finding that a lost cache or an old snapshot lacks."""
    unknown = Outcome(outcome_key(subject, fingerprint), "raised", at=0)
    outcome = _outcomes(space, subject).get(fingerprint, unknown)
    if outcome.verdict != "dismissed" or scope == "project":
        space.record([_decided(replace(outcome, scope=scope, url=url), "dismissed", space)])


def undismiss(space: Space, subject: str, fingerprint: str) -> None:
    outcome = _outcomes(space, subject).get(fingerprint)
    if outcome and outcome.verdict == "dismissed":
        reopen(space, [outcome])


def reopen(space: Space, dismissals: Iterable[Outcome]) -> None:
    space.record(_decided(outcome, "reopened", space) for outcome in dismissals)


def dismissed_fingerprints(space: Space, subject: str) -> set[str]:
    return {key for key, o in _outcomes(space, subject).items() if o.verdict == "dismissed"}


def _outcomes(space: Space, subject: str) -> dict[str, Outcome]:
    outcomes = space.outcomes(outcome_key(subject, ""))
    keyed = ((fingerprint_of(outcome), outcome) for outcome in outcomes)
    return {key: o for key, o in keyed if o.finding == outcome_key(subject, key)}


def _decided(outcome: Outcome, verdict: Verdict, space: Space) -> Outcome:
    # The later write wins a merge of stores, so it must be later even on a clock that is behind.
    return replace(outcome, verdict=verdict, at=max(space.clock(), outcome.at + 0.001))


def _was_acted_on(outcome: Outcome, change: Change) -> bool:
    side: Side = "old" if outcome.code.startswith(_MARKS["old"]) else "new"
    # A file that has left the change may only have been renamed.
    files = [file for file in change.files if file.path == outcome.path] or change.files
    if any(file.unreadable for file in files if file.path == outcome.path):
        return False
    return not any(place.holds(side, outcome.code[1:]) for f in files for place in places(f))
