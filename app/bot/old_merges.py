"""Reading a project's earlier merges, in as few requests as GitLab allows."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice

from app.bot.configuration import Configuration, for_review
from app.bot.context import Context
from app.bot.old_threads import propose_from_threads
from app.bot.progress import merge_stage
from app.caching import cached_property
from app.gitlab.errors import GitLabError, NoAccessError, UnavailableError, has_status
from app.gitlab.merge_request import MergeRequest
from app.gitlab.merged_commits import commits_before, has_description, merged_changes
from app.gitlab.project import Project
from app.gitlab.rebases import landed_commit
from app.gitlab.resources import Commit, MergeRequestInfo
from app.retries import Backoff
from app.reviewer import ProjectSettings
from memory_engine import Space, TooLargeError

BACKOFF = Backoff(attempts=3, first=2, longest=5)
"""For a merge request on which GitLab answers 500."""
PAGE = 100

log = logging.getLogger(__name__)


def latest_merges(project: Project, limit: int) -> list[int]:
    """The iids of those that teach, oldest first."""
    teaches = cache(project.teaches)
    with suppress(NoAccessError):
        teaching = (info for info in _merged(project) if teaches(info.target_branch))
        merged_at = {info.iid: info.merged_at for info in islice(teaching, limit)}
        return sorted(merged_at, key=lambda iid: (merged_at[iid], iid))
    return []


def _merged(project: Project) -> Iterator[MergeRequestInfo]:
    for number, info in enumerate(project.merge_requests(state="merged"), 1):
        if info.state == "merged":
            yield info
        if number % PAGE == 0:
            project.gitlab.leave_headroom()


class Batch:
    """Merge requests that are listed in one request, and their commits in another."""

    def __init__(self, project: Project, space: Space, context: Context, iids: list[int]) -> None:
        self._project = project
        self._space = space
        self._context = context
        self._iids = iids
        self._commits: dict[str, Commit] | None = None

    def learn(self, iid: int, *, with_threads: bool) -> None:
        """Old merge requests can be broken for good, and one must not hold up the rest."""
        if merge_stage(self._space, iid):
            return
        attempt = partial(self._learn, iid, with_threads)
        try:
            BACKOFF.run(attempt, lambda error: has_status(error, 500), self._project.gitlab.sleep)
        except (GitLabError, TooLargeError) as error:
            if _stops_all_work(error):
                raise
            log.warning("The warm start passed over %s!%d: %s", self._project.path, iid, error)

    def _learn(self, iid: int, with_threads: bool) -> None:
        request = self._request(iid)
        if not request.info.merged_commit:
            return
        if not self._is_learned(request):
            self._project.gitlab.leave_headroom()
            self._space.learn_changes(merged_changes(request, self._commits_from(request)))
        if with_threads:
            propose_from_threads(request, self._space, self._settings)

    def _request(self, iid: int) -> MergeRequest:
        info = self._listed.get(iid)
        if info and info.merged_commit:
            return MergeRequest(self._project, info)
        self._project.gitlab.leave_headroom()
        return MergeRequest.find(self._project, iid)

    def _is_learned(self, request: MergeRequest) -> bool:
        """A commit that came from git alone may lack its merge request's link or description."""
        change = self._space.get(request.info.merged_commit)
        if not change or not change.url or change.source != request.name:
            return False
        return has_description(change.reason, request)

    def _commits_from(self, request: MergeRequest) -> dict[str, Commit]:
        """The newest is learned first, so its history holds the commits of the others."""
        if self._commits is None:
            self._commits = {}
            with _optional():
                self._commits = commits_before(self._project, landed_commit(request))
        return self._commits

    @cached_property
    def _listed(self) -> dict[int, MergeRequestInfo]:
        self._project.gitlab.leave_headroom()
        with _optional():
            listed = self._project.merge_requests(state="merged", **{"iids[]": self._iids})
            return {info.iid: info for info in islice(listed, len(self._iids))}
        return {}

    @cached_property
    def _settings(self) -> ProjectSettings:
        configuration = Configuration.of(self._project, self._space, self._context)
        return for_review(configuration.read(self._project.default_branch))


@contextmanager
def _optional() -> Iterator[None]:
    """For a list that only saves requests. One broken item can make GitLab fail all of it."""
    try:
        yield
    except GitLabError as error:
        if _stops_all_work(error):
            raise


def _stops_all_work(error: Exception) -> bool:
    """A refused token, a rate limit or an outage, after which the job is to go on from here."""
    if isinstance(error, UnavailableError):
        return error.status != 500
    return isinstance(error, GitLabError) and error.status == 401
