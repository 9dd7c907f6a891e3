"""The model's work on one part: find defects, then try with a fresh context to refute some."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from app.models import Model, ModelError, Question
from app.reviewer import briefing
from app.reviewer.case import Case
from app.reviewer.checks import MAX_MESSAGE_CHARACTERS, UnfoundedError, checked
from app.reviewer.citations import vetted
from app.reviewer.filtering import FindingFilter, by_severity
from app.reviewer.findings import Finding
from app.reviewer.offers import offer_for
from app.reviewer.orders import gives_orders
from app.reviewer.parts import Part
from app.reviewer.prompts import Claim, Prompts
from app.reviewer.questions import Remarks, Verdict, Verdicts
from app.reviewer.source import Source
from app.reviewer.tools import Tool, opening_tool
from app.runs import Recorder
from memory_engine.code.text import clip

MAX_CLAIMS = 10
"""New findings from one part."""


@dataclass
class Judgement:
    part: Part
    findings: list[Finding] = field(default_factory=list)
    withdrawn: list[tuple[Finding, str]] = field(default_factory=list)
    """Findings of memory or of the previous review that do not hold, each with the reason."""
    remarks: int = 0
    unfounded: int = 0
    unverified: int = 0
    error: ModelError | None = None


@dataclass(frozen=True)
class Judge:
    case: Case
    model: Model
    tools: Sequence[Tool]
    source: Source | None
    raised: Sequence[Finding]
    """From memory, or standing since the previous review."""
    finding_filter: FindingFilter
    recorder: Recorder

    def judge(self, number: int, part: Part) -> Judgement:
        judgement = Judgement(part)
        around = self.case.surroundings[number - 1] if self.case.surroundings else {}
        prompts = Prompts(self.case, part, around, self.source)
        try:
            claims, repaired = self._find(f"judge {number}", judgement, prompts)
            # One repair between the two passes keeps a part to three calls.
            self._refute(f"refute {number}", judgement, prompts, claims, 0 if repaired else 1)
        except ModelError as error:
            judgement.error = error
        return judgement

    def _find(self, name: str, judgement: Judgement, prompts: Prompts) -> tuple[list[Claim], bool]:
        part = judgement.part
        offer = offer_for(part, self.case)
        raised = [finding for finding in self.raised if finding.path in part.paths]
        prompt = prompts.finding(offer, raised, has_tools=bool(self.source))
        tools = [*self.tools, *([opening_tool(offer.precedents)] if offer.brief else [])]
        remarks, repaired = self.model.ask(Question(name, *prompt, Remarks, tools), self.recorder)

        judgement.remarks = len(remarks.findings)
        offered = [*offer.precedents, *self.case.recalled]
        diff = briefing.show_files(part.files, prompts.around)
        material = "\n".join((briefing.show_purpose(self.case.change), offer.full, diff))
        claims: list[Claim] = []
        for remark in remarks.findings:
            try:
                finding = checked(remark, part.files, prompts.around, offered, material)
                claims.append(Claim(finding, remark.unseen))
            except UnfoundedError as flaw:
                judgement.unfounded += 1
                self._drop(name, f"{remark.path}:{remark.line}", remark, str(flaw))
        passing = self.finding_filter.passing(claim.finding for claim in claims)
        new = by_severity(finding for finding in passing if self._is_new(name, finding))
        by_finding = {id(claim.finding): claim for claim in claims}
        return [
            by_finding[id(each)] for each in self.finding_filter.best(new, MAX_CLAIMS)
        ], repaired

    def _refute(
        self, name: str, judgement: Judgement, prompts: Prompts, new: list[Claim], repairs: int
    ) -> None:
        # With nothing more to show, a second pass refutes next to nothing.
        if not self.case.silence.nearest([claim.finding for claim in new], 1):
            judgement.findings += [claim.finding for claim in new if claim.unseen == []]
            new = [claim for claim in new if claim.unseen != []]
        claims = [*new, *map(Claim, self._open_to_doubt(judgement.part))]
        if not claims:
            return
        question = Question(name, *prompts.refuting(claims), Verdicts, self.tools, repairs)
        reply, _ = self.model.ask(question, self.recorder)

        # A verdict with no reason only fills in the form. Of two on one claim, a refutation wins.
        reasoned = (verdict for verdict in reply.verdicts if verdict.reason.strip())
        verdicts = {v.claim: v for v in sorted(reasoned, key=lambda v: v.verdict != "holds")}
        for number, (finding, _) in enumerate(claims, 1):
            verdict = verdicts.get(number)
            if number <= len(new):
                self._settle_new(name, judgement, finding, verdict)
            elif verdict:
                self._settle_raised(name, judgement, finding, verdict, question.prompt)

    def _open_to_doubt(self, part: Part) -> list[Finding]:
        """A rule's finding never is."""
        lines = part.places if self.case.judges_memory else set()
        standing = [f for f in self.raised if f.origin == "model" and f.path in part.paths]
        return standing + [
            f for f in self.raised if f.is_guess and (f.path, f.side, f.line) in lines
        ]

    def _settle_new(
        self, name: str, judgement: Judgement, finding: Finding, verdict: Verdict | None
    ) -> None:
        if not verdict:
            judgement.unverified += 1
            self._drop(name, finding.place, finding, "the second pass gave no verdict on it")
        elif verdict.verdict == "refuted":
            self._drop(name, finding.place, finding, f"refuted: {verdict.reason}")
        else:
            finding.suggestion = finding.suggestion if verdict.fix_is_right else None
            judgement.findings.append(finding)

    def _settle_raised(
        self, name: str, judgement: Judgement, finding: Finding, verdict: Verdict, shown: str
    ) -> None:
        why = clip(vetted(verdict.reason, finding.precedents, shown) or "", MAX_MESSAGE_CHARACTERS)
        if verdict.verdict == "holds":
            if finding.is_guess and why and "\n\n" not in finding.message:
                finding.message += f"\n\n{why}"
        elif not (finding.is_guess and gives_orders(self.case.change)):
            self._drop(name, finding.place, finding, f"refuted: {verdict.reason}")
            judgement.withdrawn.append((finding, why))

    def _is_new(self, name: str, claim: Finding) -> bool:
        """A claim on the line of a finding from memory counts, as it may bring a fix."""
        standing = {(f.place, f.side) for f in self.raised if f.origin == "model"}
        if repeated := (claim.place, claim.side) in standing:
            self._drop(name, claim.place, claim, "it is already raised")
        return not repeated

    def _drop(self, name: str, place: str, finding: BaseModel, why: str) -> None:
        self.recorder.add("dropped", name, f"{place}: {why}", finding)
