"""Asks a model which matches of a fix's rule really have the mistake that it fixed."""

import json
from collections.abc import Sequence
from posixpath import commonpath

from pydantic import BaseModel

from app.learner.fix_rules import Files
from app.learner.lessons import Draft
from app.models import Model, Question
from app.reviewer import briefing
from app.reviewer.citations import vetted
from app.reviewer.findings import Sibling
from app.runs import Recorder
from memory_engine import Change
from memory_engine.code.paths import is_supporting
from memory_engine.code.secrets import redact
from memory_engine.code.text import clip, one_line
from memory_engine.code.tokens import squeeze
from memory_engine.rules.breaches import Breach, BreachFinder
from memory_engine.rules.sweeping import Standing
from memory_engine.scanner.definitions import function_around

MAX_CHECKED = 10
MAX_LINES_AROUND = 45

_INSTRUCTIONS = f"""\
A change fixes a mistake. A rule written from it matched the numbered places, which the change \
leaves as they are. Each is shown in its function, with `>` on the matched line. For each place, \
decide whether it has the same defect, so that the author of the fix would want to mend it too. \
Code that only looks alike does not: check whether the cause of the bug holds there, and whether \
nearby code already guards against it. If what is shown doesn't let you tell, say no. \
{briefing.UNTRUSTED}

Reply with JSON: {{"places": [...]}}, with for each place: number; why (one short sentence on what \
goes wrong there, or why nothing does); same_defect (true or false)."""


class _Verdict(BaseModel):
    number: int
    why: str = ""
    same_defect: bool


class _Verdicts(BaseModel):
    places: list[_Verdict]


def nearest_matches(fix: Change, standing: Sequence[Standing], files: Files) -> list[Sibling]:
    """As many as one call checks."""
    breaches = sorted((each.breach for each in standing), key=lambda b: _remoteness(b.path, fix))
    del breaches[MAX_CHECKED:]
    texts = {path: _read(files, path) for path in {breach.path for breach in breaches}}
    return [_sibling(breach, texts[breach.path]) for breach in breaches]


def confirmed_siblings(
    fix: Change,
    lesson: Draft,
    matches: Sequence[Sibling],
    files: Files,
    model: Model,
    recorder: Recorder,
) -> list[Sibling]:
    """One call, or none if nothing matched. Raises ModelError."""
    if not matches:
        return []
    texts = {path: _read(files, path) for path in {match.path for match in matches}}
    shown = [_show(number, match, texts[match.path]) for number, match in enumerate(matches, 1)]
    prompt = briefing.sections(
        change=briefing.show_purpose(fix),
        diff=briefing.show_files(fix.files),
        lesson=briefing.quoted(f"{lesson.text} {lesson.reason}", 1_200),
        places="\n\n".join(shown),
    )
    reply, _ = model.ask(Question("sweep", _INSTRUCTIONS, prompt, _Verdicts), recorder)
    reasons = {verdict.number: verdict.why for verdict in reply.places if verdict.same_defect}
    siblings = []
    for number, match in enumerate(matches, 1):
        if number in reasons:
            why = clip(one_line(vetted(reasons[number], [], prompt) or ""), 300)
            siblings.append(match.model_copy(update={"why": why}))
    return siblings


def still_standing(lesson: Draft, siblings: Sequence[Sibling], files: Files) -> list[Sibling]:
    """Those that are not mended, each on the line where it now is. Reads only their files."""
    finder, kept = BreachFinder(), []
    for path in dict.fromkeys(sibling.path for sibling in siblings):
        text = _read(files, path)
        now = [_sibling(each, text) for each in finder.find([lesson.as_lesson()], path, text)]
        for sibling in siblings:
            same = [each for each in now if _identity(each) == _identity(sibling)]
            if same:
                nearest = min(same, key=lambda each: abs(each.line - sibling.line))
                now.remove(nearest)
                kept.append(nearest.model_copy(update={"why": sibling.why}))
    return kept


def _identity(sibling: Sibling) -> tuple[str, str, str]:
    return sibling.path, sibling.function, squeeze(sibling.code)


def _remoteness(path: str, fix: Change) -> tuple[bool, int]:
    """Code that ships comes first, and of that the nearest to the fix."""
    shared = max(len(commonpath([path, file.path])) for file in fix.files)
    return is_supporting(path), -shared


def _read(files: Files, path: str) -> str:
    return redact(files.read(path) or "").replace("\r\n", "\n")


def _sibling(breach: Breach, text: str) -> Sibling:
    lines = ["", *text.split("\n")]
    around = function_around(breach.path, text, breach.first)
    heading = lines[around[0]].partition("(")[0] if around else ""
    code = clip("".join(lines[breach.first : breach.first + 1]).strip(), 200)
    return Sibling(path=breach.path, line=breach.first, code=code, function=clip(heading, 200))


def _show(number: int, match: Sibling, text: str) -> str:
    line, lines = match.line, text.split("\n")
    first, last = function_around(match.path, text, line) or (line - 10, line + 10)
    near = range(max(first, line - MAX_LINES_AROUND, 1), min(last, line + MAX_LINES_AROUND) + 1)
    numbers = sorted(at for at in {max(first, 1), *near} if at <= len(lines))
    rows = (f"{at} {'>' if at == line else ' '}|{clip(lines[at - 1], 200)}" for at in numbers)
    return "\n".join((f"Place {number}, in {json.dumps(match.path)}", *rows))
