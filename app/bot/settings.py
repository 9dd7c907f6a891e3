"""The project's settings that apply to a merge request."""

from functools import partial

from app.gitlab.merge_request import MergeRequest
from app.reviewer import ProjectSettings, read_project_settings
from app.reviewer.project import SETTINGS_FILE, with_proposal_checked
from memory_engine import Change


def project_settings(request: MergeRequest, to_read: Change | None = None) -> ProjectSettings:
    """From the target branch, so that a merge request cannot change the rules of its own review.

    Rule files cost a request each, so they are fetched only for a change that a model is `to_read`.
    """
    read = partial(request.project.read, request.info.target_branch)
    if not to_read:
        return read_project_settings({SETTINGS_FILE: read(SETTINGS_FILE)}.get)
    return read_project_settings(read, [file.path for file in to_read.files])


def noting_proposal(
    request: MergeRequest, change: Change, settings: ProjectSettings
) -> ProjectSettings:
    if all(file.path != SETTINGS_FILE for file in change.files):
        return settings
    return with_proposal_checked(settings, request.project.read(request.info.head, SETTINGS_FILE))
