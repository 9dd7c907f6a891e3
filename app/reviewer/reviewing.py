"""A review from start to end."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

from app.models import Model
from app.reviewer.carry_over import fingerprinted, raised_findings, still_judged, still_withdrawn
from app.reviewer.case import Case, gather
from app.reviewer.filtering import FindingFilter, by_severity
from app.reviewer.findings import Review
from app.reviewer.judging import Judge, Judgement
from app.reviewer.parts import MAX_PARTS, Part, split
from app.reviewer.places import fingerprint
from app.reviewer.project import DEFAULT_SETTINGS, ProjectSettings
from app.reviewer.related import advice, related
from app.reviewer.source import Source
from app.reviewer.summary import Coverage, doubt
from app.reviewer.surroundings import around
from app.reviewer.tools import ProjectFiles, Tool, file_tools, recall_tool
from app.runs import Recorder
from memory_engine import Change, Precedent, Space
from memory_engine.code.secrets import redact_change
from memory_engine.code.size import within_limit
from memory_engine.code.text import counted
from memory_engine.glyph import state_of
from memory_engine.rules.repository import NO_RULES, RepositoryRules

MAX_FINDINGS = 25
PARTS_AT_ONCE = 3
LARGE_LINES = 10_000

_large_turn = threading.Lock()
"""Examining a large change takes much RAM, and the GIL leaves little to gain from two at once."""


def review(
    change: Change,
    space: Space,
    *,
    model: Model | None = None,
    files: ProjectFiles | None = None,
    project: ProjectSettings = DEFAULT_SETTINGS,
    rules: RepositoryRules = NO_RULES,
    top_k: int = 10,
    previous: Review | None = None,
    recorder: Recorder | None = None,
) -> Review:
    """Writes nothing to memory, and reports a model's failure in the review's status.

    Given the `previous` review of the same merge request, the model reads only what has changed.
    """
    started = time.monotonic()
    change = replace(change, files=within_limit(change.files, project.ignores))
    change = redact_change(change, model.secrets if model else ())
    recorder = recorder or Recorder()
    name, read_file = model.name if model else None, files.read if files else None
    rows = sum(len(hunk.rows) for file in change.files for hunk in file.hunks)
    with _large_turn if rows > LARGE_LINES else nullcontext():
        case = gather(change, space, name, project, top_k, previous, read_file, rules)
    source = Source(files, project, case.change, space) if model and files else None
    if source:
        parts = _parts(case, still_judged(case))[:MAX_PARTS]
        case.surroundings = [around(part, case.change.files, source) for part in parts]
    recorder.add("input", "review", _describe(case), case, seconds=time.monotonic() - started)

    def note_recalled(precedents: list[Precedent]) -> None:
        case.recalled.extend(precedents)
        found = case.model_dump(mode="json", include={"recalled"})
        recorder.add("input", "recall", counted(len(precedents), "precedent"), found)

    tools = [] if case.memory_is_empty else [recall_tool(space.recall, note_recalled)]
    tools += file_tools(files, project) if files else []
    result = conclude(case, model, recorder, tools, source)
    for finding in result.findings:
        proposed = [_is_proposed(precedent, space) for precedent in finding.precedents]
        finding.is_proposal = finding.origin == "model" and bool(proposed) and all(proposed)
    return result


def _is_proposed(precedent: Precedent, space: Space) -> bool:
    lesson = space.get(precedent.id) if precedent.kind == "lesson" else None
    return lesson is not None and state_of(lesson, space.standing(lesson.id).accepted) == "proposed"


def conclude(
    case: Case,
    model: Model | None,
    recorder: Recorder,
    tools: Sequence[Tool] = (),
    source: Source | None = None,
) -> Review:
    finding_filter = FindingFilter(case, recorder)
    raised, judged = finding_filter.passing(raised_findings(case)), still_judged(case)
    parts = _parts(case, judged) if model else []
    withdrawn = [(finding, "") for finding in still_withdrawn(case, raised, parts)]
    raised = [finding for finding in raised if (finding, "") not in withdrawn]
    judgements: list[Judgement] = []
    if model:
        judge = Judge(case, model, tools, source, raised, finding_filter, recorder)
        with ThreadPoolExecutor(PARTS_AT_ONCE) as pool:
            judgements = list(pool.map(judge.judge, range(1, MAX_PARTS + 1), parts))

    withdrawn += [pair for judgement in judgements for pair in judgement.withdrawn]
    ended = [finding for finding, _ in withdrawn]
    guesses = [pair for pair in withdrawn if pair[0].is_guess]
    new = by_severity(finding for judgement in judgements for finding in judgement.findings)
    findings = finding_filter.best([*(f for f in raised if f not in ended), *new], MAX_FINDINGS)
    judged.update(digest for j in judgements if not doubt(j) for digest in j.part.digests)
    coverage = Coverage(case, judgements, parts[MAX_PARTS:])
    unjudged = coverage.unjudged
    result = Review(
        status=coverage.status,
        summary=coverage.summary(len(findings), len(finding_filter.surplus)),
        findings=fingerprinted(findings, case),
        related=related(case, findings, guesses, unjudged),
        advice=advice(case, findings, unjudged),
        lessons=list(case.recollection.lessons),
        history=list(case.recollection.history),
        not_reviewed=coverage.not_reviewed,
        usage=recorder.usage,
        judged=sorted(judged),
        withdrawn=[fingerprint(finding) for finding, _ in guesses],
        has_notes=coverage.has_notes,
        retry=any(j.error and j.error.cause == "unavailable" for j in judgements),
    )
    recorder.add("result", "review", result.summary, result)
    return result


def _parts(case: Case, judged: set[str]) -> list[Part]:
    return split(case.change.files, case.recollection.matches, judged)


def _describe(case: Case) -> str:
    memory, files = case.recollection, counted(len(case.change.files), "file")
    recalled = counted(len({p.id for p in (*memory.lessons, *memory.history)}), "precedent")
    return f"{files}, {recalled} recalled, {counted(len(memory.matches), 'line')} matched"
