"""The two questions of a careful review, and the shapes of their replies."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from app.reviewer.findings import Severity

JUDGE = """\
You are the tech lead of this project, reviewing a change. Report only real defects that the \
change brings in: wrong results, crashes, lost data, security holes, races, leaks, serious \
slowness, a mistake that a precedent shows was fixed before, or a breach of the project's rules. \
Say nothing of style, naming or possible improvements. Most changes have no defect, and an empty \
list of findings is then the right reply. Do not repeat what is already raised.

Each line of the diff is shown as its number, its mark (+ added, - removed), a bar, and its text.
Precedents are the team's earlier fixes and lessons, found by resemblance. Many will not apply. \
Cite one only if this change really repeats or breaks it.
If a defect depends on code that you can't see, look it up with a tool or leave it out.

Reply with JSON: {"findings": [...]}, most severe first and at most 10. Each finding has:
- path: its file, as the diff names it after "File"
- line: the number of the line with the defect
- quote: the text of that one line, copied exactly
- message: what goes wrong and when, in one to three plain sentences. No links, and no people.
- severity: critical (security, lost data or an outage), major (wrong behaviour), minor (wrong in \
a rare case) or info
- precedents: the ids, given in square brackets, of those that apply
- fix: null, or if you are sure of it, {"first_line", "last_line", "code"}: whole lines, with \
their indentation, to put in place of that range of added or unchanged lines"""

REFUTE = """\
Another reviewer made the numbered claims below about a change. Such claims are often wrong, and \
a wrong comment costs the team's trust. Try to refute each one from the code.

A claim is refuted if the code does not do what it says, if the case can't occur or is already \
handled, if it is taste or guesswork, if a precedent that it cites does not apply, or if it says \
in other words what the team has already rejected. It holds only if you can name what goes wrong.

Each line of the diff is shown as its number, its mark (+ added, - removed), a bar, and its text.

Reply with JSON: {"verdicts": [...]}, one for each claim. Each verdict has:
- claim: its number
- reason: one or two sentences
- verdict: refuted or holds
- fix_is_right: whether the claim has a fix that mends the defect and breaks nothing"""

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


class Remarks(BaseModel):
    findings: list[Remark]


class Verdict(BaseModel):
    claim: int
    reason: str
    verdict: Annotated[Literal["refuted", "holds"], BeforeValidator(_lowered)]
    fix_is_right: bool = False


class Verdicts(BaseModel):
    verdicts: list[Verdict]
