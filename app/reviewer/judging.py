"""The model's work on one part: find defects, then try with a fresh context to refute them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pydantic import BaseModel

from app.models import Model, ModelError, Question, estimate_tokens
from app.reviewer import briefing
from app.reviewer.case import Case
from app.reviewer.checks import UnfoundedError, checked
from app.reviewer.filtering import FindingFilter, by_severity
from app.reviewer.findings import Finding
from app.reviewer.parts import Part, pieces
from app.reviewer.places import places
from app.reviewer.questions import JUDGE, REFUTE, Remarks, Verdicts
from app.reviewer.tools import Tool
from app.runs import Recorder
from memory_engine import FileDiff, Precedent

MAX_CLAIMS = 10
"""New findings from one part."""
MAX_REJECTED_SHOWN = 5
_RAISED_TOKENS = 400
_PRECEDENT_TOKENS = briefing.MEMORY_TOKENS - _RAISED_TOKENS


@dataclass
class Judgement:
    part: Part
    findings: list[Finding] = field(default_factory=list)
    withdrawn: list[Finding] = field(default_factory=list)
    """Findings of the previous review that no longer hold."""
    remarks: int = 0
    unfounded: int = 0
    unverified: int = 0
    error: ModelError | None = None


@dataclass(frozen=True)
class Judge:
    case: Case
    model: Model
    tools: Sequence[Tool]
    raised: Sequence[Finding]
    """From memory, or standing since the previous review."""
    finding_filter: FindingFilter
    recorder: Recorder

    def judge(self, number: int, part: Part) -> Judgement:
        judgement = Judgement(part)
        try:
            claims, repaired = self._find(f"judge {number}", judgement)
            # One repair between the two passes keeps a part to three calls.
            self._refute(f"refute {number}", judgement, claims, repairs=0 if repaired else 1)
        except ModelError as error:
            judgement.error = error
        return judgement

    def _find(self, name: str, judgement: Judgement) -> tuple[list[Finding], bool]:
        files, paths = judgement.part.files, judgement.part.paths
        raised = _within([_show_raised(f) for f in self.raised if f.path in paths], _RAISED_TOKENS)
        precedents, hints = self._precedents(files)
        offered, shown = briefing.offer(precedents, hints, _PRECEDENT_TOKENS)
        purpose, diff = briefing.show_purpose(self.case.change), briefing.show_files(files)
        prompt = briefing.sections(
            change=purpose, precedents=shown, already_raised=raised, diff=diff
        )
        question = Question(name, self._instructions(JUDGE, paths), prompt, Remarks, self.tools)
        remarks, repaired = self.model.ask(question, self.recorder)

        judgement.remarks = len(remarks.findings)
        offered += self.case.recalled
        material = "\n".join((purpose, shown, diff))
        claims: list[Finding] = []
        for remark in remarks.findings:
            try:
                claims.append(checked(remark, files, offered, material))
            except UnfoundedError as flaw:
                judgement.unfounded += 1
                self._drop(name, f"{remark.path}:{remark.line}", remark, str(flaw))
        claims = [
            claim for claim in self.finding_filter.passing(claims) if self._is_new(name, claim)
        ]
        return self.finding_filter.best(by_severity(claims), MAX_CLAIMS), repaired

    def _refute(self, name: str, judgement: Judgement, new: list[Finding], repairs: int) -> None:
        paths = judgement.part.paths
        standing = [f for f in self.raised if f.origin == "model" and f.path in paths]
        if not (claims := [*new, *standing]):
            return
        instructions = self._instructions(REFUTE, paths)
        prompt = self._claims_prompt(claims, judgement.part)
        question = Question(name, instructions, prompt, Verdicts, self.tools, repairs)
        reply, _ = self.model.ask(question, self.recorder)

        # A verdict with no reason only fills in the form. Of two on one claim, a refutation wins.
        reasoned = (verdict for verdict in reply.verdicts if verdict.reason.strip())
        verdicts = {v.claim: v for v in sorted(reasoned, key=lambda v: v.verdict != "holds")}
        for number, claim in enumerate(claims, 1):
            verdict, is_new = verdicts.get(number), number <= len(new)
            if verdict and verdict.verdict == "refuted":
                self._drop(name, claim.place, claim, f"refuted: {verdict.reason}")
                judgement.withdrawn += [] if is_new else [claim]
            elif is_new and verdict:
                claim.suggestion = claim.suggestion if verdict.fix_is_right else None
                judgement.findings.append(claim)
            elif is_new:
                judgement.unverified += 1
                self._drop(name, claim.place, claim, "the second pass gave no verdict on it")

    def _precedents(self, files: Sequence[FileDiff]) -> tuple[list[Precedent], dict[str, str]]:
        """Those that resemble a line of this part come first, each with that line as a hint."""
        memory = self.case.recollection
        lines = {(place.path, place.side, place.line) for file in files for place in places(file)}
        here = [match for match in memory.matches if (match.path, match.side, match.line) in lines]
        hints = {p.id: f"{m.path}:{m.line}" for m in reversed(here) for p in m.precedents}
        matched = [match.precedents[0] for match in here if match.precedents]
        rules = [precedent for precedent in memory.lessons if precedent.kind == "lesson"]
        ranked = [*matched[:3], *rules[:3], *memory.lessons[:4], *memory.history[:2]]
        return [p for p in ranked if p.id not in self.case.silence.precedents], hints

    def _claims_prompt(self, claims: Sequence[Finding], part: Part) -> str:
        rejected = self.case.silence.nearest(claims, MAX_REJECTED_SHOWN)
        cited = (precedent for claim in claims for precedent in claim.precedents)
        _, precedents = briefing.offer(cited, tokens=_PRECEDENT_TOKENS)
        return briefing.sections(
            change=briefing.show_purpose(self.case.change),
            precedents=precedents,
            rejected_by_the_team=_within(
                [briefing.quoted(m, 200) for m in rejected], _RAISED_TOKENS
            ),
            diff=briefing.show_files(self._evidence(claims, part)),
            claims="\n".join(_show_claim(n, claim) for n, claim in enumerate(claims, 1)),
        )

    def _evidence(self, claims: Sequence[Finding], part: Part) -> Iterator[FileDiff]:
        """The part, and any hunk outside it on which a standing finding lies."""
        claimed = {(claim.path, claim.side, claim.line) for claim in claims}
        whole = {file.path: file for file in self.case.change.files}
        for file in part.files:
            cut = replace(file, hunks=tuple(pieces(whole[file.path])))
            needed = [p.hunk for p in places(cut) if (p.path, p.side, p.line) in claimed]
            yield replace(cut, hunks=tuple(h for h in cut.hunks if h in (*file.hunks, *needed)))

    def _is_new(self, name: str, claim: Finding) -> bool:
        """A claim on the line of a finding from memory counts, as it may bring a fix."""
        standing = {(f.place, f.side) for f in self.raised if f.origin == "model"}
        if repeated := (claim.place, claim.side) in standing:
            self._drop(name, claim.place, claim, "it is already raised")
        return not repeated

    def _instructions(self, task: str, paths: Sequence[str]) -> str:
        return briefing.with_guidance(task, self.case.project, paths)

    def _drop(self, name: str, place: str, finding: BaseModel, why: str) -> None:
        self.recorder.add("dropped", name, f"{place}: {why}", finding)


def _show_raised(finding: Finding) -> str:
    return f"{briefing.quoted(finding.place, 200)}: {briefing.quoted(finding.message, 160)}"


def _show_claim(number: int, claim: Finding) -> str:
    line = f"{'removed line' if claim.side == 'old' else 'line'} {claim.line}"
    path, message = briefing.quoted(claim.path, 500), briefing.quoted(claim.message, 1_000)
    rows = [f"{number}. {path}, {line}: {message}"]
    if claim.precedents:
        rows.append(f"  cites: {', '.join(map(briefing.handle, claim.precedents))}")
    if fix := claim.suggestion:
        rows.append(
            f"  fix for lines {fix.first} to {fix.last}: {briefing.quoted(fix.code, 8_000)}"
        )
    return "\n".join(rows)


def _within(rows: list[str], tokens: int) -> str:
    while estimate_tokens("\n".join(rows)) > tokens:
        rows.pop()
    return "\n".join(rows)
