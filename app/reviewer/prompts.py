"""The two prompts for one part of a change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from app.models import estimate_tokens
from app.reviewer import briefing
from app.reviewer.briefing import Surroundings, quoted
from app.reviewer.case import IGNORED, Case
from app.reviewer.findings import Finding
from app.reviewer.offers import Offer
from app.reviewer.orders import code_of, without_comments
from app.reviewer.parts import Part, pieces
from app.reviewer.places import places
from app.reviewer.questions import finding_instructions, refuting_instructions
from app.reviewer.source import Source
from app.reviewer.surroundings import Lookups
from memory_engine import FileDiff

MAX_REJECTED_SHOWN = 5
MAX_OTHER_FILES = 40
_LIST_TOKENS = 250


class Claim(NamedTuple):
    finding: Finding
    unseen: Sequence[str] | None = None
    """The code that could prove it wrong. None if nobody said."""


class Prompt(NamedTuple):
    instructions: str
    text: str


@dataclass(frozen=True)
class Prompts:
    case: Case
    part: Part
    around: Surroundings
    source: Source | None

    def finding(self, offer: Offer, raised: Sequence[Finding], has_tools: bool) -> Prompt:
        files = self.part.files
        said = [f"{quoted(f.place, 200)}: {quoted(f.message, 160)}" for f in raised]
        text = briefing.sections(
            change=briefing.show_purpose(self.case.change),
            not_shown=self._not_shown(),
            diff=briefing.show_files(files, self.around),
            code_that_it_calls=Lookups(self.source, files, self.around).of_calls()
            if self.source
            else "",
            precedents=offer.full,
            more_precedents_with_the_edit_that_each_made=offer.brief,
            already_raised=_within(said),
        )
        task = finding_instructions(
            precedents=bool(offer.precedents), raised=bool(raised), tools=has_tools
        )
        return Prompt(self._guided(task), text)

    def refuting(self, claims: Sequence[Claim]) -> Prompt:
        findings = [claim.finding for claim in claims]
        rejected = self.case.silence.nearest(findings, MAX_REJECTED_SHOWN)
        _, precedents = briefing.offer(p for finding in findings for p in finding.precedents)
        files, around = list(self._evidence(findings)), self.around
        purpose, elsewhere = briefing.show_purpose(self.case.change), ""
        if self.source:
            needs = ((claim.finding, claim.unseen or ()) for claim in claims)
            elsewhere = Lookups(self.source, files, around).of_claims(needs)
        if any(finding.is_guess for finding in findings):
            # Memory's findings are judged on code alone, so that no prose can argue them away.
            purpose, files = "", list(map(without_comments, files))
            around = {
                path: {n: code_of(x) for n, x in rows.items()} for path, rows in around.items()
            }
        text = briefing.sections(
            change=purpose,
            not_shown=self._not_shown(),
            diff=briefing.show_files(files, around),
            code_that_the_claims_depend_on=elsewhere,
            precedents=precedents,
            rejected_by_the_team=_within([quoted(message, 200) for message in rejected]),
            claims="\n".join(_show_claim(n, finding) for n, finding in enumerate(findings, 1)),
        )
        task = refuting_instructions(precedents=bool(precedents), rejections=bool(rejected))
        return Prompt(self._guided(task), text)

    def _not_shown(self) -> str:
        shown = {file.path: file for file in self.part.files}
        cut, others = [], [gap.path for gap in self.case.unread if gap.reason != IGNORED]
        for file in self.case.change.files:
            if file.path not in shown:
                others.append(file.path)
            elif _size(shown[file.path]) < _size(file):
                cut.append(file.path)
        said = ["The diff below is only a part of the change."] if cut or others else []
        for label, paths in (("More lines changed in", cut), ("Other changed files", others)):
            names = ", ".join(quoted(path, 200) for path in paths[:MAX_OTHER_FILES])
            more = f" and {len(paths) - MAX_OTHER_FILES} more" * (len(paths) > MAX_OTHER_FILES)
            said += [f"{label}: {names}{more}"] if paths else []
        return "\n".join(said)

    def _evidence(self, findings: Sequence[Finding]) -> Iterator[FileDiff]:
        """The part, and any hunk outside it on which a standing finding lies."""
        claimed = {(finding.path, finding.side, finding.line) for finding in findings}
        whole = {file.path: file for file in self.case.change.files}
        for file in self.part.files:
            cut = replace(file, hunks=tuple(pieces(whole[file.path])))
            needed = [p.hunk for p in places(cut) if (p.path, p.side, p.line) in claimed]
            yield replace(cut, hunks=tuple(h for h in cut.hunks if h in (*file.hunks, *needed)))

    def _guided(self, task: str) -> str:
        return briefing.with_guidance(task, self.case.project, self.part.paths)


def _size(file: FileDiff) -> int:
    return sum(len(hunk.rows) for hunk in file.hunks)


def _show_claim(number: int, claim: Finding) -> str:
    line = f"{'removed line' if claim.side == 'old' else 'line'} {claim.line}"
    rows = [f"{number}. {quoted(claim.path, 500)}, {line}: {quoted(claim.message, 1_000)}"]
    if claim.precedents:
        rows.append(f"  cites: {', '.join(map(briefing.handle, claim.precedents))}")
    if fix := claim.suggestion:
        rows.append(f"  fix for lines {fix.first} to {fix.last}: {quoted(fix.code, 8_000)}")
    return "\n".join(rows)


def _within(rows: list[str]) -> str:
    while estimate_tokens("\n".join(rows)) > _LIST_TOKENS:
        rows.pop()
    return "\n".join(rows)
