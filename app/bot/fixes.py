"""The rule of a merge request's fix: written once, swept in its reviews, and kept at its merge."""

import hashlib
import logging
from typing import Self

from pydantic import BaseModel

from app.bot.job import MergeRequestJob
from app.gitlab.errors import GitLabError
from app.gitlab.files import DefaultBranch, FilesAt
from app.learner.fix_rules import (
    fixing_part,
    is_tried,
    keep_rule,
    rule_of_fix,
    says_fix,
    still_fits,
)
from app.learner.lessons import Draft
from app.learner.siblings import confirmed_siblings, nearest_matches, still_standing
from app.models import Model, ModelError
from app.reviewer.findings import Sibling, Sweep
from app.runs import Recorder
from memory_engine import Change, Glyph, Space
from memory_engine.code.edits import edits
from memory_engine.code.tokens import squeeze
from memory_engine.rules.sweeping import Tree, Without

MAX_FAILURES = 3
"""Of the model or GitLab, after which a fix's reviews go without a sweep."""

_MARK = "fix-rule:"

log = logging.getLogger(__name__)


class _Written(BaseModel):
    """What has been paid for so far."""

    edits: list[str]
    """Digests of the fix's edits, by which a later push is known to be the same fix."""
    is_asked: bool = False
    lesson: Draft | None = None
    unjudged: list[Sibling] = []
    places: list[Sibling] = []
    failures: int = 0

    @classmethod
    def of(cls, fix: Change, space: Space, iid: int) -> Self:
        digests = _digests(fix)
        earlier = cls.model_validate(space.mark(f"{_MARK}{iid}") or {"edits": []})
        known = earlier if set(digests) & set(earlier.edits) else cls(edits=[])
        known.edits = digests
        return known

    def save(self, space: Space, iid: int) -> None:
        space.set_mark(f"{_MARK}{iid}", self.model_dump(mode="json", exclude_defaults=True))


def sweep_of(job: MergeRequestJob, change: Change) -> Sweep | None:
    """Where else the fix may apply. A failure only leaves the section out."""
    model, request = job.context.model, job.request
    if not (model and job.settings.sweep and says_fix(change.title, change.description)):
        return None
    fix = fixing_part(change, job.settings)
    if not fix:
        return None
    written = _Written.of(fix, job.space, request.iid)
    files = FilesAt(request.project, request.info.head)
    try:
        if (written.unjudged or not written.is_asked) and written.failures < MAX_FAILURES:
            with job.record("distil", None) as recorder:
                _ask(written, fix, files, Without(files, job.settings.ignores), model, recorder)
        places = []
        if written.lesson and written.places and still_fits(written.lesson, fix, files):
            places = still_standing(written.lesson, written.places, files)
    except (ModelError, GitLabError) as error:
        written.failures += 1
        log.warning("The fix in %s was not swept. %s", request.url, error)
        return None
    finally:
        written.save(job.space, request.iid)
    return Sweep(lesson=written.lesson.text, places=places) if written.lesson and places else None


def _ask(
    written: _Written, fix: Change, files: FilesAt, tree: Tree, model: Model, recorder: Recorder
) -> None:
    if not written.is_asked:
        found = rule_of_fix(fix, files, tree, model, recorder)
        written.is_asked = True
        if found:
            written.lesson = found.lesson
            written.unjudged = nearest_matches(fix, found.standing or [], files)
    if written.lesson:
        matches = still_standing(written.lesson, written.unjudged, files)
        written.places = confirmed_siblings(fix, written.lesson, matches, files, model, recorder)
        written.unjudged = []


def keep_merged_rule(job: MergeRequestJob, change: Change) -> Glyph | None:
    """The rule that a review wrote, or else a new one. Raises ModelError."""
    model, space, project = job.context.model, job.space, job.request.project
    fix = fixing_part(change, job.settings)
    if not fix or not change.commit or is_tried(space, change.commit):
        return None
    written = _Written.of(fix, space, job.request.iid)
    files = FilesAt(project, change.commit)
    if written.is_asked and (not written.lesson or still_fits(written.lesson, fix, files)):
        return keep_rule(written.lesson, change, space)
    if not model:
        return None
    tree = Without(DefaultBranch(project.gitlab, project.id), job.settings.ignores)
    found = None
    try:
        with job.record("distil", f"rule-{change.commit}") as recorder:
            found = rule_of_fix(fix, files, tree, model, recorder)
    except ModelError as error:
        if error.cause not in ("unusable", "blocked"):
            raise
    return keep_rule(found.lesson if found else None, change, space)


def forget_written(space: Space, iid: int) -> None:
    space.set_mark(f"{_MARK}{iid}", None)


def _digests(fix: Change) -> list[str]:
    """By the code that each edit replaces or follows, which stays when the fix is reworded."""
    spots = (
        f"{file.old_path}\0{squeeze(''.join(edit.before[:1]) or edit.above)}"
        for file in fix.files
        for edit in edits(file)
    )
    return sorted({hashlib.sha256(s.encode(errors="replace")).hexdigest()[:8] for s in spots})
