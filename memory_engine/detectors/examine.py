"""Runs every detector on a change, and merges what they find."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from memory_engine.code.change import Change
from memory_engine.code.secrets import redact, withheld_if_secret
from memory_engine.detectors import breaks, history, repeats, undoes
from memory_engine.detectors.declared import without_declared
from memory_engine.detectors.interface import Detector, MemoryView, ReadFile
from memory_engine.detectors.probe import Probe
from memory_engine.glyph import Match, Precedent, Recollection

DETECTORS: list[Detector] = [breaks.detect, undoes.detect, repeats.detect, history.detect]

MAX_UNSURE = 12
MAX_PRECEDENTS = 3


def examine(
    probe: Probe,
    memory: MemoryView,
    read_file: ReadFile | None = None,
    from_siblings: Recollection | None = None,
) -> Recollection:
    """`read_file` is one that `guarded` made."""
    top_k = memory.top_k
    results = [detect(probe, memory, read_file) for detect in DETECTORS]
    results += [from_siblings] if from_siblings else []

    found = [match for result in results for match in result.matches]
    matches = _one_a_line(without_declared(found, probe.change, memory.latest))
    offered = [precedent for result in results for precedent in result.lessons]
    cited = [match.precedents[0] for match in matches if match.sure]
    taught = [precedent for precedent in offered if precedent.kind == "lesson"]
    fixes = [precedent for precedent in offered if precedent.kind != "lesson"]
    looser = [match for result in results for match in result.candidates]
    if from_siblings:
        fixes.sort(key=lambda fix: -fix.score)
        looser.sort(key=lambda match: -match.score)
    # People's lessons come before fixes, but leave them half of the room.
    lessons = _distinct([*cited, *taught[: (top_k + 1) // 2], *fixes, *taught])
    earlier = _distinct(precedent for result in results for precedent in result.history)
    problems = tuple(problem for result in results for problem in result.problems)
    advice = tuple(lesson for result in results for lesson in result.advice)
    return Recollection(lessons[:top_k], earlier[:top_k], matches, problems, advice, tuple(looser))


def guarded(read_file: ReadFile, change: Change) -> ReadFile:
    """Detectors read only the changed files, each once, and never a secret."""
    files = map(withheld_if_secret, change.files)
    readable = {file.path for file in files if file.hunks and file.status != "deleted"}

    @cache
    def read(path: str) -> str | None:
        text = read_file(path) if path in readable else None
        return text and redact(text)

    return read


def _distinct(precedents: Iterable[Precedent]) -> tuple[Precedent, ...]:
    first: dict[str, Precedent] = {}
    for precedent in precedents:
        first.setdefault(precedent.id, precedent)
    return tuple(first.values())


def _rank(match: Match) -> tuple[bool, bool, bool, float]:
    """An active rule owns its line, since nothing may withdraw its finding."""
    return not match.sure, match.relation != "reverts", match.relation != "breaks", -match.score


def _one_a_line(matches: list[Match]) -> tuple[Match, ...]:
    """The best match of each line, which also cites the precedents of equally sure ones there."""
    by_line: dict[tuple[str, int, str], Match] = {}
    for match in sorted(matches, key=_rank):
        place = (match.path, match.line, match.side)
        first = by_line.setdefault(place, match)
        is_alike = match.sure == first.sure and (match.sure or match.relation == first.relation)
        more = match.precedents if is_alike else ()
        cited = _distinct(first.precedents + more)[:MAX_PRECEDENTS]
        by_line[place] = replace(first, precedents=cited)
    sure = sum(match.sure for match in by_line.values())
    return tuple(by_line.values())[: sure + MAX_UNSURE]
