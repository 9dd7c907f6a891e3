"""What a merge landed, as the changes that `precedent history` finds in git."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from app.gitlab.diffs import OVERFLOW, commit_files, read_change
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.gitlab.rebases import is_fast_forward, landed_commit, own_commits, rebased_commits
from app.gitlab.resources import Commit
from memory_engine import Change
from memory_engine.code.branches import MAX_BRANCH_COMMITS, with_branch_reason
from memory_engine.code.message import read_message, read_trailer
from memory_engine.code.reasons import reason_of, says_nothing
from memory_engine.code.secrets import redact

COMMITS_PER_PAGE = 100
_COMPARED_CHARACTERS = 200


def merged_changes(
    request: MergeRequest, known: Mapping[str, Commit] | None = None
) -> list[Change]:
    """One for each first-parent commit, oldest first. `known` commits have landed."""
    with suppress(NoAccessError):
        commits = _first_parents(request, known or {})
        changes = [_change(request, commit) for commit in reversed(commits)]
        if any(change.files for change in changes):
            if not is_fast_forward(request):
                changes = [_with_reason(request, change) for change in changes]
            return _with_title(changes, request.info.title)
    return [_with_reason(request, whole_change(request))]


def whole_change(request: MergeRequest) -> Change:
    """The merge request's own diff, under the last commit that it landed."""
    if not request.info.diff_refs.base_sha:
        request.refresh()  # Lists leave out what tells that a diff was cut, and how to rebuild it.
    change = read_change(request)
    files = tuple(file for file in change.files if file is not OVERFLOW)
    commit, time = landed_commit(request), request.info.merged_at
    return replace(change, files=files, description=_reason(request), commit=commit, time=time)


def commits_before(project: Project, tip: str) -> dict[str, Commit]:
    """By id, as much of the first-parent history that ends at `tip` as one request gives."""
    path = f"{project.api}/repository/commits"
    listed = project.gitlab.each(Commit, path, COMMITS_PER_PAGE, ref_name=tip, first_parent="true")
    return {commit.id: commit for commit in islice(listed, COMMITS_PER_PAGE)}


def has_description(reason: str, request: MergeRequest) -> bool:
    """Whether a stored reason already has what the merge request's description says."""
    described = redact(_reason(request))
    return says_nothing(described) or described[:_COMPARED_CHARACTERS] in reason


def _with_reason(request: MergeRequest, change: Change) -> Change:
    """Where nobody gave one, a further request reads it from the branch's commits."""
    if not says_nothing(change.description):
        return change
    wanted = MAX_BRANCH_COMMITS + 1
    try:
        listed = islice(request.gitlab.each(Commit, f"{request.api}/commits", wanted), wanted)
        return with_branch_reason(change, {c.id: c.message or c.title for c in listed})
    except GitLabError as error:
        # An old merge request's list can be broken for good, and the change matters more.
        if isinstance(error, NoAccessError) or error.status == 500:
            return change
        raise


def _with_title(changes: list[Change], title: str) -> list[Change]:
    """A fast-forward, or a template for messages, can leave the title out of git."""
    if any(title in change.title or title in change.description for change in changes):
        return changes
    return [replace(c, description=f"{title}\n\n{c.description}".strip()) for c in changes]


def _first_parents(request: MergeRequest, known: Mapping[str, Commit]) -> list[Commit]:
    def read(commit: str) -> Commit:
        if commit in known:
            return known[commit]
        return request.gitlab.get(Commit, f"{request.project.api}/repository/commits/{commit}")

    if request.info.merged_commit not in known and (copies := rebased_commits(request)):
        return copies
    commits = [read(request.info.merged_commit)]
    if is_fast_forward(request):
        unread = {commit.id for commit in own_commits(request)} - {commits[0].id}
        while (parents := commits[-1].parent_ids) and parents[0] in unread:
            unread.remove(parents[0])
            commits.append(read(parents[0]))
        if unread and not parents:
            return []
    return commits


def _reason(request: MergeRequest) -> str:
    return reason_of(read_trailer(request.info.description).rest)


def _change(request: MergeRequest, commit: Commit) -> Change:
    message = read_message(commit.message or commit.title)
    title, reason = message.title, message.description
    # Git seldom keeps the merge request's description, which is where people say why.
    described = _reason(request)
    if reason in described:
        reason = described
    elif described not in reason:
        both = (reason, described) if is_fast_forward(request) else (described, reason)
        reason = "\n\n".join(both)
    return Change(
        files=commit_files(request.project, commit.id, next(iter(commit.parent_ids), "")),
        title=request.info.title if not title or title.startswith("Merge branch ") else title,
        description=reason,
        commit=commit.id,
        url=request.url,
        source=request.name,
        time=commit.committed_date or request.info.merged_at,
    )
