"""Proposals from the threads of merge requests that were merged before Precedent came."""

from app.bot.threads import heeded_threads
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import whole_change
from app.learner import distil
from app.reviewer import ProjectSettings
from memory_engine import Space

MAX_PROPOSALS = 50
"""As many as a person might look through in one sitting."""
MAX_MERGE_REQUESTS = 500
"""Only the latest are read: each costs requests, and old advice goes stale."""


def propose_from_threads(request: MergeRequest, space: Space, settings: ProjectSettings) -> None:
    """In the members' own words, so no model is called."""
    if request.info.user_notes_count == 0:
        return
    room = MAX_PROPOSALS - _lessons_from_threads(space)
    if room <= 0:
        return
    request.gitlab.leave_headroom()
    threads = [thread for thread in heeded_threads(request) if not settings.ignores(thread.path)]
    if threads:
        distil(whole_change(request), threads[:room], space, model=None, project=settings)


def _lessons_from_threads(space: Space) -> int:
    """Counted in the store, so that the cap holds however often the work is repeated."""
    merged = (lesson for lesson in space.glyphs(kinds=["lesson"]) if lesson.commit)
    return sum("#note_" in (lesson.url or "") for lesson in merged)
