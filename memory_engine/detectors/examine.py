"""What memory has to say about a change."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memory_engine.code.change import Change
from memory_engine.detectors.breaks import bearings
from memory_engine.detectors.past import Past
from memory_engine.detectors.probe import Probe
from memory_engine.glyph import Match, Precedent, Recollection
from memory_engine.holographic.substrate import Substrate
from memory_engine.search.recall import recall

__all__ = ["examine", "recall"]

MAX_UNSURE = 6
MAX_PRECEDENTS = 3
_MENTIONS = 2


def examine(
    substrates: Sequence[Substrate], change: Change, top_k: int, now: float
) -> Recollection:
    """The first substrate is the project's, whose outcomes count for the others' lessons too."""
    probe = Probe(change)
    rules, broken = _lessons(substrates, probe, now)
    past = Past(substrates[0], probe)
    matches = _one_a_line([*broken, *past.undone(), *past.repeated()])
    cited = [match.precedents[0] for match in matches if match.sure]
    # People's rules come before fixes, but leave them half of the room.
    lessons = _distinct([*cited, *rules[: (top_k + 1) // 2], *past.fixes(top_k), *rules])
    return Recollection(lessons[:top_k], tuple(past.history(top_k)), matches)


def _lessons(
    substrates: Sequence[Substrate], probe: Probe, now: float
) -> tuple[list[Precedent], list[Match]]:
    project, rules, matches = substrates[0], [], []
    found = list(bearings(substrates, probe))
    broken = {bearing.lesson.id for bearing in found if bearing.breaches}
    for lesson, space, relevance, breaches, mentions in found:
        standing = project.standing(lesson.id, now, pinned=lesson.pinned)
        if standing.muted:
            continue
        # What was accepted together before is likely to matter together again.
        relevance += bool(project.tally.companions(lesson.id) & broken) / 2
        rules.append(rule := Precedent.of(lesson, round(relevance * standing.strength, 4), space))
        for line in breaches or mentions[:_MENTIONS]:
            sure = bool(breaches)
            matches.append(
                Match(line.path, line.number, "new", "breaks", sure, rule.score, (rule,))
            )
    return sorted(rules, key=lambda rule: -rule.score), matches


def _distinct(precedents: Iterable[Precedent]) -> tuple[Precedent, ...]:
    first: dict[str, Precedent] = {}
    for precedent in precedents:
        first.setdefault(precedent.id, precedent)
    return tuple(first.values())


def _one_a_line(matches: list[Match]) -> tuple[Match, ...]:
    by_line: dict[tuple[str, int, str], Match] = {}
    for match in sorted(matches, key=lambda match: (not match.sure, -match.score)):
        first = by_line.setdefault(place := (match.path, match.line, match.side), match)
        more = match.precedents if match.sure == first.sure else ()
        cited = _distinct(first.precedents + more)[:MAX_PRECEDENTS]
        by_line[place] = replace(first, precedents=cited)
    sure = sum(match.sure for match in by_line.values())
    return tuple(by_line.values())[: sure + MAX_UNSURE]
