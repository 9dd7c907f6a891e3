"""Detects lines that break a lesson, and finds the lessons that are relevant to a change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from memory_engine.code.change import Change
from memory_engine.code.globs import applies
from memory_engine.code.paths import is_prose
from memory_engine.code.tokens import is_code, squeeze
from memory_engine.detectors.interface import MemoryView, ReadFile, title_of
from memory_engine.detectors.probe import MAX_READ_LINE, NewLine, Probe
from memory_engine.glyph import Glyph, Match, Precedent, Recollection, state_of
from memory_engine.holographic.muting import is_muted
from memory_engine.index import terms
from memory_engine.rules.breaches import BreachFinder, applying
from memory_engine.rules.in_changes import NewBreaches, Placed
from memory_engine.rules.lessons import is_advice
from memory_engine.search.recall import term_weights

RULES_SECONDS = 20
"""For all the rules of one review."""
MAX_FILES_READ = 200
"""In further files, rules see only the hunks."""

_MAX_CANDIDATES = 6
"""Of one lesson, for a model to judge."""
_RELEVANT = 0.2
"""The share of a lesson's terms that a change must have, unless it has two of them."""


def files_to_read(lessons: Sequence[Glyph], change: Change) -> list[str]:
    """The changed files on which some rule will run, and which the diff does not show whole."""
    edited = [file for file in change.files if file.status in ("modified", "renamed")]
    return [file.path for file in edited if applying(lessons, file.path)][:MAX_FILES_READ]


def detect(probe: Probe, memory: MemoryView, read_file: ReadFile | None) -> Recollection:
    finder = BreachFinder(RULES_SECONDS)
    in_force = [lesson for lesson, _, _ in _lessons(memory) if _state(lesson, memory) != "muted"]
    breaches = _breaches(finder, in_force, probe, read_file)
    code, words = _NewCode(probe), _word_scores(probe, memory)
    borrowed = {lesson.id for lesson in memory.borrowed}
    lessons: list[Precedent] = []
    advice: list[Precedent] = []
    matches: list[Match] = []
    for lesson, space, row in _lessons(memory):
        found = breaches.get(lesson.id, [])
        if not found and lesson.id in borrowed:
            continue
        mentions = code.mentions(lesson) if is_advice(lesson) else []
        share = _share(lesson, probe, is_named=bool(found or mentions))
        if share is None or (state := _state(lesson, memory)) == "muted":
            continue
        relevance = (share + words[space].get(row, 0.0)) / 2 + 2 * bool(found) + bool(mentions)
        # What was accepted together before is likely to matter together again.
        relevance += bool(memory.project.tally.companions(lesson.id) & breaches.keys()) / 2
        standing = memory.project.standing(lesson.id, memory.now, pinned=lesson.pinned)
        cited = Precedent.of(lesson, round(relevance * standing.strength, 4), space)
        lessons.append(cited)
        if lesson.path and is_advice(lesson):
            advice.append(cited)
        matches += _matches(cited, found, mentions, sure=state == "active")
    lessons.sort(key=lambda cited: -cited.score)
    advice.sort(key=lambda cited: -cited.score)
    return Recollection(tuple(lessons), (), tuple(matches), tuple(finder.problems), tuple(advice))


def _lessons(memory: MemoryView) -> Iterator[tuple[Glyph, str, int]]:
    """Each with its space and its row there."""
    for substrate in memory.substrates:
        yield from ((lesson, substrate.name, row) for row, lesson in substrate.lessons().items())
    yield from ((lesson, memory.project.name, -1) for lesson in (*memory.guests, *memory.borrowed))


def _state(lesson: Glyph, memory: MemoryView) -> str:
    tally = memory.project.tally
    if lesson.id not in tally.cited():
        return state_of(lesson)
    accepted = tally.standing(lesson.id).accepted
    return state_of(lesson, accepted, is_muted(memory.substrates, lesson.id))


def _breaches(
    finder: BreachFinder, lessons: list[Glyph], probe: Probe, read_file: ReadFile | None
) -> dict[str, list[Placed]]:
    """By the lesson's id."""
    found: dict[str, list[Placed]] = {}
    if all(map(is_advice, lessons)):
        return found
    wanted = set(files_to_read(lessons, probe.change)) if read_file else set()

    def read(path: str) -> str | None:
        return read_file(path) if read_file and path in wanted else None

    new = NewBreaches(finder, probe.change.files, read)
    for file in probe.change.files:
        own = applying(lessons, file.path) if file.hunks and file.status != "deleted" else []
        for line, breach in new.of(file, own) if own else ():
            found.setdefault(breach.lesson.id, []).append((line, breach))
    return found


def message_of(lesson: Precedent) -> str:
    return f"This breaks a lesson: {title_of(lesson)}"


def _matches(
    cited: Precedent, found: list[Placed], mentions: list[NewLine], sure: bool
) -> Iterator[Match]:
    unplaced = Match(
        "", 0, "new", "breaks", False, cited.score, (cited,), message=message_of(cited)
    )
    for line, breach in found if sure else found[:_MAX_CANDIDATES]:
        match = replace(unplaced, path=breach.path, line=line, sure=sure)
        yield replace(match, severity=breach.lesson.severity, fix=breach.fix)
    for mention in mentions[:_MAX_CANDIDATES]:
        yield replace(unplaced, path=mention.path, line=mention.number)


def _word_scores(probe: Probe, memory: MemoryView) -> dict[str, dict[int, float]]:
    """How well each lesson's words fit the change, from 0 to 1, by its space and row."""
    scores: dict[str, dict[int, float]] = defaultdict(dict)
    for substrate in memory.substrates:
        if rows := list(substrate.lessons()):
            weights = term_weights(memory.substrates, probe.terms)
            totals = substrate.terms.total(*weights, len(substrate.ids))[rows]
            scores[substrate.name] = dict(zip(rows, (totals / (totals + 5)).tolist(), strict=True))
    return scores


def _share(lesson: Glyph, probe: Probe, is_named: bool) -> float | None:
    """The share of the lesson's terms that the change has, or None if it is not relevant."""
    if lesson.path and not any(applies(lesson.path, file.path) for file in probe.change.files):
        return None
    own = _terms(lesson.text)
    shared = len(own & probe.terms.keys())
    share = shared / max(len(own), 1)
    return share if is_named or lesson.path or shared > 1 or share >= _RELEVANT else None


_terms = lru_cache(maxsize=2**13)(terms.stems)
_cues = lru_cache(maxsize=2**13)(terms.cues_named)


class _NewCode:
    """The lines that a change brings in, by the names that a sentence could call them."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe

    @cached_property
    def _by_cue(self) -> dict[int, list[NewLine]]:
        found: dict[int, list[NewLine]] = defaultdict(list)
        for line in filter(self._is_new, self._probe.lines):
            for cue in terms.cues_offered(line.text):
                found[cue].append(line)
        return found

    def _is_new(self, line: NewLine) -> bool:
        is_readable = line.added and len(line.text) <= MAX_READ_LINE and is_code(line.text)
        return is_readable and squeeze(line.text) not in self._probe.removed

    def mentions(self, lesson: Glyph) -> list[NewLine]:
        """The lines that have code that the lesson's sentence names."""
        lines = {line for cue in _cues(lesson.text) for line in self._by_cue.get(cue, ())}
        if lesson.path:
            own = [line for line in lines if applies(lesson.path, line.path)]
        else:
            own = [line for line in lines if not is_prose(line.path)]
        return sorted(own, key=lambda line: line.place)
