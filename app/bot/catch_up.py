"""Finding the work that events should have brought. GitLab does not send a missed event again."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from app.bot import old_fixes
from app.bot.connections import Connections
from app.bot.context import Context
from app.bot.conversation import open_command
from app.bot.held import drop, unposted_releases
from app.bot.pipelines import missed_gates
from app.bot.progress import Progress, merge_stage
from app.bot.rejections import missed_thumbs, unweighed_replies
from app.bot.tasks import (
    CatchUpTask,
    DistilTask,
    MergeTask,
    NoteTask,
    OldFixesTask,
    ReviewTask,
    ScanTask,
    WarmStartTask,
)
from app.bot.warm_start import is_warm
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.jobs.job import Task
from memory_engine import Memory, Space

MARK = "catch-up"
"""The time before which all work is finished, or given up."""
ASKED_MARK = "catch-up-asked"
"""While work is unfinished, the time of a round that asked for all of it."""
FIRST_SEEN_MARK = "catch-up-start"
"""Projects that the first release saw have none."""
OVERLAP_SECONDS = 300
"""Allows for clocks that differ, and for GitLab noting an update late."""
RETRY_SECONDS = 3600
"""How soon work that a round asked for, and that failed, is asked for again."""
GIVE_UP_SECONDS = 3 * 86_400
"""Work that always fails would otherwise hold the mark, and make every round longer."""
REWIND_SECONDS = 3 * 86_400
"""How far back to look once the mark proves to be from a clock that ran ahead."""
MAX_SILENCES = 3
"""Merge requests for whose comments a round waits in vain, before it leaves the older ones."""
EMOJI_TURNS = 5
"""Merge requests whose emoji one round reads, at a request for each thread."""

Work = tuple[float, Task]
"""An unfinished task, with the time of what called for it."""

log = logging.getLogger(__name__)


def catch_up_tasks(memory: Memory, now: float) -> list[Task]:
    """Only for projects that a hook or `connect` has named. An upload is no invitation."""
    watched = (space for space in memory.spaces() if space.name.isdecimal() and space.mark(MARK))
    paths = {int(space.name): space.project or "" for space in watched}
    out = Connections(memory).disconnected(paths)
    return [CatchUpTask(project=each, occasion=str(now)) for each in paths if each not in out]


def watch_from(space: Space, moment: float) -> None:
    """What happened to a watched project before then is not made up for."""
    if space.mark(MARK) is not None:
        space.set_mark(MARK, moment)
        space.set_mark(FIRST_SEEN_MARK, moment)
        space.set_mark(ASKED_MARK, None)


def start_watching(project: Project, space: Space) -> None:
    """Catch-up goes back no further than when a project was first seen."""
    space.describe(project.path, project.url)
    if space.mark(MARK) is None:
        now = _now(project, space)
        space.set_mark(FIRST_SEEN_MARK, space.change_mark(MARK, lambda since: since or now))


def on_catch_up(project: Project, space: Space, context: Context) -> list[Task]:
    """The mark stays behind the work that this returns, until a later round finds it done."""
    settings = context.settings
    now, listed_at = space.clock(), _now(project, space)
    _rewind_if_ahead(project, space, listed_at)
    since = space.mark(MARK) - OVERLAP_SECONDS
    updated_after = datetime.fromtimestamp(since, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    occasion = f"catch-up {now // RETRY_SECONDS:.0f}"
    updated = []
    with suppress(NoAccessError):  # A project can switch merge requests off.
        updated = list(project.merge_requests(state="all", updated_after=updated_after))
    requests = [MergeRequest(project, info) for info in updated]
    for request in requests:
        if request.info.state == "closed":
            drop(space, request.iid, context.runs, f"{request.name} was closed.")
    missed = [work for request in requests for work in _missed(request, space, since, occasion)]
    notes, has_read_all = _missed_notes(requests, space, since, occasion)
    missed += notes
    if updated:  # Any write makes a snapshot, which an idle project does not need.
        _advance(space, listed_at, missed, has_read_all=has_read_all)

    # Merges go first, so that the reviews know of them.
    missed.sort(key=lambda work: (not isinstance(work[1], MergeTask), work[0]))
    tasks = [task for _, task in missed]
    tasks += unposted_releases(space, occasion)
    tasks += missed_gates(project, space, context, occasion)
    tasks += _missed_emoji(project, space, int(now // (settings.catch_up_seconds or 1)), occasion)
    if settings.warm_start != 0 and not is_warm(space):
        tasks.append(WarmStartTask(project=project.id, resume=True, occasion=occasion))
    if space.mark(old_fixes.MARK):
        tasks.append(OldFixesTask(project=project.id, occasion=occasion))
    if settings.warm_start != 0:
        tasks.append(ScanTask(project=project.id, occasion=occasion))
    return tasks


def _now(project: Project, space: Space) -> float:
    """The earlier of our clock and GitLab's, since a mark in the future hides every update."""
    return min(space.clock(), project.gitlab.replied_at)


def _rewind_if_ahead(project: Project, space: Space, now: float) -> None:
    """Nothing tells when the clock went wrong, but finished work is not done again."""
    if space.mark(MARK) <= now + OVERLAP_SECONDS:
        return
    log.warning("The clock has run ahead, so catch-up looks back in %s.", project.path)
    mark, first_seen = now - REWIND_SECONDS, space.mark(FIRST_SEEN_MARK) or 0
    if mark < first_seen <= now:
        mark = first_seen
    space.set_mark(MARK, mark)
    space.set_mark(ASKED_MARK, None)


def _advance(space: Space, now: float, missed: list[Work], *, has_read_all: bool) -> None:
    mark = space.mark(MARK)
    if has_read_all:
        mark = max(mark, min([now, *(at for at, _ in missed)]))
    asked = space.mark(ASKED_MARK) or now
    if now - asked > GIVE_UP_SECONDS:
        mark, asked = max(mark, asked), now
        for task in (task for at, task in missed if at < mark - OVERLAP_SECONDS):
            log.warning("Catch-up asks for %s for the last time.", task.key)
    space.set_mark(MARK, mark)
    space.set_mark(ASKED_MARK, asked if missed or not has_read_all else None)


def _missed(request: MergeRequest, space: Space, since: float, occasion: str) -> Iterator[Work]:
    """The merge or the review, if it is unfinished."""
    info, project, iid = request.info, request.project.id, request.iid
    progress = Progress.load(space, iid)
    if info.state == "closed":
        Progress.close(space, iid)
    if info.state == "merged" and (merged_at := info.merged_at or info.updated_at) >= since:
        stage = merge_stage(space, iid)
        if stage != "done":
            kind = DistilTask if stage else MergeTask
            yield merged_at, kind(project=project, iid=iid, occasion=occasion)
    if request.is_open and not progress.is_current(info):
        again = f"{occasion} {info.updated_at} {progress.attempts}"
        yield info.updated_at, ReviewTask(project=project, iid=iid, head=info.sha, occasion=again)


def _missed_notes(
    requests: list[MergeRequest], space: Space, since: float, occasion: str
) -> tuple[list[Work], bool]:
    """Also whether all could be read. A merge request can be broken for good."""
    found: list[Work] = []
    has_read_all, silences = True, 0
    for request in requests:
        try:
            found += _open_notes(request, Progress.load(space, request.iid), since, occasion)
        except GitLabError as error:
            if error.status in (401, 429):
                raise
            log.warning("Catch-up could not read the comments of %s: %s", request.url, error)
            has_read_all = False
            silences += isinstance(error, UnavailableError) and error.status is None
            if silences == MAX_SILENCES:
                break
    return found, has_read_all


def _open_notes(
    request: MergeRequest, progress: Progress, since: float, occasion: str
) -> Iterator[Work]:
    if request.info.user_notes_count == 0:
        return
    for discussion in request.discussions():
        replies = list(unweighed_replies(request, discussion, progress))
        for note in discussion.notes:
            if note.updated_at < since:
                continue
            if note in replies or open_command(request, discussion, note, progress):
                again = f"{occasion} {note.updated_at}"
                task = NoteTask(
                    project=request.project.id, iid=request.iid, note=note.id, occasion=again
                )
                yield note.updated_at, task


def _missed_emoji(project: Project, space: Space, round_: int, occasion: str) -> Iterator[Task]:
    """No list of updates shows an emoji, so the merge requests with findings take turns."""
    watched = {iid: each for iid, each in Progress.of_each(space).items() if each.swayed_by_emoji}
    turns = math.ceil(len(watched) / EMOJI_TURNS) or 1
    for iid in sorted(watched)[round_ % turns :: turns]:
        with suppress(GitLabError):  # It has another turn, and must not cost the round its tasks.
            yield from missed_thumbs(MergeRequest.find(project, iid), watched[iid], occasion)
