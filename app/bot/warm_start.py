"""Learning a project's earlier merges, newest first, and a few at a time so others get a turn."""

from app.bot import history_share, old_threads
from app.bot.configuration import Configuration
from app.bot.context import Context
from app.bot.old_merges import Batch, latest_merges
from app.bot.tasks import ScanTask, WarmStartTask
from app.gitlab.errors import GitLabError
from app.gitlab.project import Project
from app.jobs.job import Task
from memory_engine import Space
from memory_engine.space import learn_records
from memory_engine.store.records import Record

MARK = "warm-start"
"""The merge requests left to learn, oldest first. Until they have been listed there is no mark."""
LISTED_MARK = "warm-start-listed"
"""How many there were at first."""
BATCH = 50
REVERT_INTERVAL = 500
"""Merge requests from one search for reverts to the next. Each reads all the project's changes."""


def on_warm_start(
    task: WarmStartTask, project: Project, space: Space, context: Context
) -> list[Task]:
    limit = context.settings.warm_start
    if limit == 0:
        return []
    following: list[Task] = []
    left: list[int] | None = space.mark(MARK)
    if left is None or not (left or task.resume):
        if project.default_branch:  # So that a group's overview has its mode before any review.
            Configuration.of(project, space, context).read(project.default_branch)
        left = latest_merges(project, limit or history_share.share(context.memory, space))
        space.set_mark(LISTED_MARK, len(left))
        space.set_mark(MARK, left)
        following.append(ScanTask(project=project.id, occasion=task.key))
    if left:
        _learn_batch(project, space, context, left)
    if not is_warm(space):
        following.append(WarmStartTask(project=project.id, resume=True, occasion=task.key))
    return following


def is_warm(space: Space) -> bool:
    return bool(space.mark(MARK) == [])


def _learn_batch(project: Project, space: Space, context: Context, left: list[int]) -> None:
    # A warm start that an earlier release began has no such mark.
    listed: int = space.change_mark(LISTED_MARK, lambda listed: listed or len(left))
    done = listed - len(left)
    iids = left[-BATCH:]
    batch = Batch(project, space, context, iids)
    try:
        for iid in reversed(iids):
            batch.learn(iid, with_threads=done < old_threads.MAX_MERGE_REQUESTS)
            done, left = done + 1, left[:-1]
            if left and done % REVERT_INTERVAL == 0:
                _retire_reverted(space)
    except GitLabError:
        space.set_mark(MARK, left)
        raise
    if context.settings.warm_start is None and _has_its_share(space, context, done):
        left = []
    if not left:
        _retire_reverted(space)
    # Once a batch, as the list is long. A batch that was killed finds its work in the store.
    space.set_mark(MARK, left)


def _has_its_share(space: Space, context: Context, done: int) -> bool:
    """A fast-forward lands several changes, and other projects have learned since the listing."""
    if done < history_share.LEAST:
        return False
    return history_share.changes_in(space) >= history_share.share(context.memory, space)


def _retire_reverted(space: Space) -> None:
    """A revert was learned before the change that it takes back, so it is offered again."""
    for offset in range(0, history_share.changes_in(space), REVERT_INTERVAL):
        changes = space.glyphs(kinds=["change"], offset=offset, limit=REVERT_INTERVAL)
        # With no stamps, they overwrite nothing.
        learn_records(space, (Record(change, stamps={}) for change in reversed(changes)))
