"""A fast-forward with automatic rebase lands copies of its commits, which GitLab does not name."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import chain, islice

from app.gitlab.errors import NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.resources import Commit, MergeRequestInfo

MAX_COMMITS = 250
SEARCHED_COMMITS = 100
ASKED_COMMITS = 5
CLOCK_SKEW_SECONDS = 60


def is_fast_forward(request: MergeRequest) -> bool:
    return request.info.merged_commit == request.info.head


def landed_commit(request: MergeRequest) -> str:
    """The commit that the merge left at the tip of the target branch."""
    copies = rebased_commits(request)
    return copies[0].id if copies else request.info.merged_commit


def rebased_commits(request: MergeRequest) -> list[Commit]:
    """Newest first. Empty if the merge request's own commits landed, or no copy is found."""
    if request.info.state != "merged" or not is_fast_forward(request):
        return []
    with suppress(NoAccessError):
        return _search(request)
    return []


def own_commits(request: MergeRequest) -> list[Commit]:
    """Newest first, and without their parents."""
    return list(islice(request.gitlab.each(Commit, f"{request.api}/commits"), MAX_COMMITS))


def _search(request: MergeRequest) -> list[Commit]:
    """In the branch as it was at the merge or, should commits have wrong dates, as it is now."""
    info, path = request.info, f"{request.project.api}/repository/commits"
    branch = {"ref_name": info.target_branch, "first_parent": "true"}
    merged_at = datetime.fromtimestamp(info.merged_at + CLOCK_SKEW_SECONDS, UTC)
    for when in ({"until": merged_at.strftime("%Y-%m-%dT%H:%M:%SZ")}, {}):
        history = request.gitlab.each(Commit, path, SEARCHED_COMMITS, **branch, **when)
        latest = list(islice(history, SEARCHED_COMMITS))
        if any(commit.id == info.head for commit in latest):
            return []
        originals = own_commits(request)
        own_ids = {commit.id for commit in originals}
        if any(commit.id in own_ids for commit in latest):
            continue  # The branch may have landed as it was, with a head that is dated later.
        if copies := _copies(originals, latest, history) or _squash(request, latest):
            return copies
    return []


def _copies(
    originals: list[Commit], latest: list[Commit], earlier: Iterable[Commit]
) -> list[Commit]:
    """The newest run of copies, which begins among the `latest` commits."""
    wanted = Counter(map(_identity, originals))
    starts = [number for number, commit in enumerate(latest) if _identity(commit) in wanted]
    if not starts:
        return []
    copies = []
    for commit in chain(latest[starts[0] :], earlier):
        if not wanted[_identity(commit)]:
            break
        wanted[_identity(commit)] -= 1
        copies.append(commit)
    return copies


def _squash(request: MergeRequest, latest: list[Commit]) -> list[Commit]:
    """It is a copy of no commit, but GitLab can tell which merge request brought it."""
    for commit in latest[:ASKED_COMMITS]:
        path = f"{request.project.api}/repository/commits/{commit.id}/merge_requests"
        if any(info.iid == request.iid for info in request.gitlab.each(MergeRequestInfo, path)):
            return [commit]
    return []


def _identity(commit: Commit) -> tuple[str, float, str]:
    """What a rebase keeps."""
    return commit.author_email, commit.authored_date, (commit.message or commit.title).strip()
