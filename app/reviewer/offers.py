"""The precedents offered with one part: the likeliest in full, and many more in a line each."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from app.models import estimate_tokens
from app.reviewer.briefing import handle, quoted, show_precedent
from app.reviewer.case import Case
from app.reviewer.parts import Part
from memory_engine import Match, Precedent
from memory_engine.code.intent import is_routine
from memory_engine.code.paths import file_name
from memory_engine.code.text import one_line

OFFER_TOKENS = 3_450
"""With what is already raised, and the words on both, memory adds at most 4,000."""

_FULL_TOKENS = 1_500
_RULES_IN_FULL, _OTHERS_IN_FULL = 5, 3
_EARLY_LESSONS, _HISTORY = 4, 2
_SHARED = 4
"""Tokens that a line keeps of what both sides of an edit have, before and after what differs."""
_PIECE = re.compile(r"\s*(?:\w+|\S)")


class Offer(NamedTuple):
    precedents: list[Precedent]
    full: str
    brief: str


class _Lead(NamedTuple):
    precedent: Precedent
    match: Match | None = None


def offer_for(part: Part, case: Case) -> Offer:
    leads: dict[str, _Lead] = {}
    for lead in _leads(part, case):
        if lead.precedent.id not in case.silence.precedents:
            leads.setdefault(lead.precedent.id, lead)

    rules = sum(bool(lead.match) and lead.precedent.kind == "lesson" for lead in leads.values())
    in_full = min(rules, _RULES_IN_FULL) + _OTHERS_IN_FULL
    offered, full, brief = [], list[str](), list[str]()
    spent, is_one_file = 0, len(part.paths) == 1
    for precedent, match in leads.values():
        hint = _hint(match, is_one_file) if match else ""
        text = show_precedent(precedent, hint)
        fits_in_full = len(full) < in_full and spent + estimate_tokens(text) <= _FULL_TOKENS
        text = text if fits_in_full else _in_a_line(precedent, hint)
        if spent + estimate_tokens(f"{text}\n") <= OFFER_TOKENS:
            spent += estimate_tokens(f"{text}\n")
            offered.append(precedent)
            (full if fits_in_full else brief).append(text)
    return Offer(offered, "\n".join(full), "\n".join(brief))


def _leads(part: Part, case: Case) -> Iterator[_Lead]:
    """Best first. The same precedent may come again."""
    memory, lines = case.recollection, part.places
    matches, looser = (
        [match for match in found if (match.path, match.side, match.line) in lines]
        for found in (memory.matches, memory.candidates)
    )
    matches.sort(key=lambda match: match.relation != "breaks")
    yield from (_Lead(p, m) for m in matches for p in m.precedents if p.kind == "lesson")
    yield from (_Lead(m.precedents[0], m) for m in matches if m.precedents)
    yield from (_Lead(match.precedents[0], match) for match in looser[:_OTHERS_IN_FULL])
    lessons = [*memory.advice, *(p for p in memory.lessons if p.kind == "lesson")]
    yield from map(_Lead, lessons[: len(memory.advice) + _EARLY_LESSONS])
    yield from map(_Lead, [p for p in memory.history if not is_routine(p.text)][:_HISTORY])
    yield from (_Lead(match.precedents[0], match) for match in looser)
    yield from map(_Lead, lessons)


def _hint(match: Match, is_one_file: bool) -> str:
    verb = {"breaks": "matches", "undoes": "taken back at", "reverts": "knowingly taken back at"}
    line = f"{'removed line' if match.side == 'old' else 'line'} {match.line}"
    file = "" if is_one_file else f" of {quoted(file_name(match.path), 60)}"
    return f"{verb.get(match.relation, 'like')} {line}{file}"


def _in_a_line(precedent: Precedent, hint: str) -> str:
    if precedent.kind == "lesson":
        return f"[{handle(precedent)}] lesson: {quoted(precedent.text, 300)} {hint}".rstrip()
    before, after = _difference(one_line(precedent.before), one_line(precedent.after))
    edit = f" {quoted(before, 70)} -> {quoted(after, 70)}" if before or after else ""
    return f"[{handle(precedent)}] {quoted(precedent.text, 70)}{edit} {hint}".rstrip()


def _difference(before: str, after: str) -> tuple[str, str]:
    """Each side from just before the first word that differs to just after the last."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    start = _shared_length(old, new)
    end = _shared_length(old[start:][::-1], new[start:][::-1])
    start, end = max(start - _SHARED, 0), max(end - _SHARED, 0)
    return "".join(old[start : len(old) - end]).strip(), "".join(
        new[start : len(new) - end]
    ).strip()


def _shared_length(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
