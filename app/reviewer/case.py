"""All that a review takes from memory and its caller. With the replies, it is enough to replay."""

from collections.abc import Callable
from dataclasses import replace

from pydantic import BaseModel

from app.reviewer.briefing import Surroundings
from app.reviewer.config.values import SETTINGS_FILE
from app.reviewer.findings import Finding, NotReviewed, Review
from app.reviewer.outdated import still_citable
from app.reviewer.project import ProjectSettings
from app.reviewer.silence import Silence
from memory_engine import Change, FileDiff, Precedent, Recollection, Space
from memory_engine.glyph import ERASED
from memory_engine.rules.repository import RepositoryRules

IGNORED = f"ignored in {SETTINGS_FILE}"
CANDIDATES = 45
"""About as many as a prompt has room for."""


class Case(BaseModel):
    change: Change
    """Only its files that have lines to review."""
    unread: list[NotReviewed]
    project: ProjectSettings
    model: str | None
    recollection: Recollection
    memory_is_empty: bool
    silence: Silence
    earlier: list[Finding]
    """The findings of the previous review."""
    judged: list[str]
    recalled: list[Precedent] = []
    """What the model has since found with its `recall` tool."""
    withdrawn: list[str] = []
    """As in the previous review."""
    surroundings: list[Surroundings] = []
    """For each part."""
    judges_memory: bool = False
    """False in the runs of releases whose model could not withdraw a finding."""


def gather(
    change: Change,
    space: Space,
    model: str | None,
    project: ProjectSettings,
    top_k: int,
    previous: Review | None,
    read_file: Callable[[str], str | None] | None,
    rules: RepositoryRules,
) -> Case:
    reasons = {file.path: _why_unread(file, project) for file in change.files}
    readable = tuple(file for file in change.files if file.hunks and not reasons[file.path])
    change = replace(change, files=readable)
    recollection = Recollection()
    if readable:
        recollection = space.examine(
            change,
            top_k,
            read_file=read_file,
            lessons=rules.lessons,
            candidates=CANDIDATES if model else 0,
        )
    is_empty = recollection == Recollection() and not rules.lessons
    recollection = replace(recollection, problems=(*rules.problems, *recollection.problems))
    earlier = [f for f in previous.findings if _in_force(f, space, rules)] if previous else []
    may_speak = model or earlier or recollection.matches or recollection.lessons
    # Validation would walk every line of the change, and all of this is already typed.
    return Case.model_construct(
        change=change,
        unread=[NotReviewed(path=path, reason=why) for path, why in reasons.items() if why],
        project=project,
        model=model,
        recollection=recollection,
        memory_is_empty=is_empty and not any(space.counts().values()),
        silence=Silence.of(space, change) if may_speak else Silence(),
        earlier=earlier,
        # A defect may outlive the precedent that its finding cited, so the model must look again.
        judged=previous.judged if previous and len(earlier) == len(previous.findings) else [],
        recalled=[],
        withdrawn=previous.withdrawn if previous else [],
        surroundings=[],
        judges_memory=True,
    )


def _why_unread(file: FileDiff, project: ProjectSettings) -> str:
    return IGNORED if project.ignores(file.path) else file.unreadable


def _in_force(finding: Finding, space: Space, rules: RepositoryRules) -> bool:
    if any(precedent.text == ERASED for precedent in finding.precedents):
        return False  # Even if it has been taught again since.
    in_repository = {lesson.id for lesson in rules.lessons}
    glyphs = (still_citable(p, space) for p in finding.precedents if p.id not in in_repository)
    return all(glyph and not glyph.retired and not glyph.forgotten for glyph in glyphs)
