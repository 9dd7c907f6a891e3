"""Decides which findings are worth a person's time, and records why the others are not."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from app.reviewer.case import Case
from app.reviewer.findings import SEVERITIES, Finding
from app.reviewer.similarity import alike
from app.runs import Recorder


@dataclass(frozen=True)
class FindingFilter:
    case: Case
    recorder: Recorder
    surplus: list[Finding] = field(default_factory=list)
    """Findings left out only because there were too many."""

    def passing(self, findings: Iterable[Finding]) -> list[Finding]:
        kept = []
        for finding in findings:
            if objection := self._objection(finding):
                self._drop(finding, objection)
            else:
                kept.append(finding)
        return kept

    def best(self, findings: Iterable[Finding], limit: int) -> list[Finding]:
        """The most severe, with one for each line and each message. Of twins, the first wins."""
        kept: list[Finding] = []
        for finding in findings:
            if twin := next((other for other in kept if _repeats(finding, other)), None):
                _absorb(twin, finding)
                self._drop(finding, f"it repeats the finding at {twin.place}")
            else:
                kept.append(finding)
        kept = by_severity(kept)
        for finding in kept[limit:]:
            self.surplus.append(finding)
            self._drop(finding, f"there are already {limit} findings")
        return kept[:limit]

    def _objection(self, finding: Finding) -> str:
        if finding.severity == "info" and not finding.precedents:
            return "it is a nit with no precedent"
        if not finding.reaches(self.case.project.min_severity):
            return "it is below the project's min_severity"
        return "the team has rejected this advice" if self.case.silence.covers(finding) else ""

    def _drop(self, finding: Finding, why: str) -> None:
        self.recorder.add("dropped", finding.origin, f"{finding.place}: {why}", finding)


def by_severity(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity))


def _repeats(finding: Finding, other: Finding) -> bool:
    if (finding.place, finding.side) == (other.place, other.side):
        return True
    if finding.origin == "memory" or finding.fingerprint:
        return False
    if other.origin == "model":
        return alike(finding.message, other.message)
    near = finding.path == other.path and abs((finding.line or 0) - (other.line or 0)) <= 3
    return _shares_precedent(finding, other) and (near or finding.place in other.also)


def _absorb(kept: Finding, twin: Finding) -> None:
    if (kept.place, kept.side) != (twin.place, twin.side):
        kept.add_place(twin)
    elif kept.origin == "memory" and twin.origin == "model":
        # The line has one thread, so it carries what the model adds to memory's finding.
        kept.suggestion = twin.suggestion
        kept.severity = kept.severity if kept.reaches(twin.severity) else twin.severity
        own_words = kept.message.partition("\n\n")[0]
        kept.message = f"{own_words}\n\n{twin.message}"


def _shares_precedent(one: Finding, other: Finding) -> bool:
    return bool({p.id for p in one.precedents} & {p.id for p in other.precedents})
