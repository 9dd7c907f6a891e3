"""The two questions of a careful review, and the shapes of their replies."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from app.reviewer.findings import Severity

_TASK = """\
You are the tech lead of this project, reviewing a change. Report only real defects that the \
change brings in: wrong results, crashes, lost data, security holes, races, leaks, broken builds, \
or serious slowness. Say nothing of style, naming, missing tests or possible improvements, or of \
what the change plainly means to do. Most changes have no defect, and an empty list of findings is \
then the right reply."""

_DIFF = """\
Each line of the diff is shown as its number, its mark (+ added, - removed), a bar, and its text. \
A removed line has its old number. Unchanged lines have no mark."""

_PRECEDENTS = """\
Precedents are this team's earlier fixes and lessons, found by resemblance. Most will not apply. \
Go through them, and compare each with the line that it names and with other added lines. Report \
a line, and cite the precedent, when it brings back the very mistake that was fixed, or a way of \
writing that the team set out to get rid of, even if the harm is small. Leave it if the reason for \
the earlier change does not hold here, or if that change only suited its own place."""

_RAISED = "Do not repeat what is already raised."

_UNSEEN = {
    True: "If a defect depends on code that you can't see, look it up with a tool.",
    False: "If a defect is only a guess about code that you can't see, leave it out.",
}

_FINDINGS = """\
Reply with JSON: {"findings": [...]}, most severe first and at most 10. Each finding has:
- path: its file, as the diff names it after "File"
- line: the number of the added or removed line that causes the defect
- removed: true if that is a removed line
- quote: the text of that one line, copied exactly
- message: what goes wrong and when, in one to three plain sentences. No links, and no people.
- severity: critical (security, lost data or an outage), major (wrong behaviour), minor (wrong in \
a rare case, or against the team's practice) or info
- unseen: the names of up to three functions, types or constants that you have not seen and that \
could prove the finding wrong. Empty if what you were shown proves it.
- fix: null, or if you are sure of it, {"first_line", "last_line", "code"}: whole lines, with \
their indentation, to put in place of that range of added or unchanged lines"""

_CITING = "\n- precedents: the ids, given in square brackets, of those that apply"

_REFUTING = """\
Another reviewer made the numbered claims below about a change. Such claims are often wrong, and \
a wrong comment costs the team's trust. Try to refute each one from the code.

A claim is refuted if the code does not do what it says, if the case can't occur or is already \
handled, if the code did the same before this change, or if it is taste or guesswork. It holds \
only if you can name what goes wrong, and the author would want to know."""

_CITED = """\
A claim that cites a precedent holds if the reason for that earlier fix or lesson applies to this \
line too, even if the harm is small. It is refuted if the code only looks alike."""

_REJECTED = "A claim is also refuted if it says in other words what the team has already rejected."

_VERDICTS = """\
Reply with JSON: {"verdicts": [...]}, one for each claim. Each verdict has:
- claim: its number
- reason: one or two plain sentences for the author, on what goes wrong here or why nothing does
- verdict: refuted or holds
- fix_is_right: whether the claim has a fix that mends the defect and breaks nothing"""


def finding_instructions(*, precedents: bool, raised: bool, tools: bool) -> str:
    said = (_TASK, _DIFF, _PRECEDENTS * precedents, _RAISED * raised, _UNSEEN[tools])
    return "\n\n".join((*filter(None, said), _FINDINGS + _CITING * precedents))


def refuting_instructions(*, precedents: bool, rejections: bool) -> str:
    said = (_REFUTING, _CITED * precedents, _REJECTED * rejections, _DIFF, _VERDICTS)
    return "\n\n".join(filter(None, said))


_OTHER_SCALES = {"low": "minor", "medium": "minor", "high": "major", "blocker": "critical"}


def _lowered(word: Any) -> Any:
    return _OTHER_SCALES.get(word.lower(), word.lower()) if isinstance(word, str) else word


class Fix(BaseModel):
    first_line: int
    last_line: int
    code: str


class Remark(BaseModel):
    """A finding as the model gives it, before any check."""

    path: str
    line: int
    quote: str
    message: str
    severity: Annotated[Severity, BeforeValidator(_lowered)]
    precedents: Annotated[list[str], BeforeValidator(lambda given: given or [])] = []
    fix: Fix | None = None
    removed: bool | None = None
    unseen: list[str] | None = None


class Remarks(BaseModel):
    findings: list[Remark]


class Verdict(BaseModel):
    claim: int
    reason: str
    verdict: Annotated[Literal["refuted", "holds"], BeforeValidator(_lowered)]
    fix_is_right: bool = False


class Verdicts(BaseModel):
    verdicts: list[Verdict]
