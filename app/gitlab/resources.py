"""The parts of GitLab's replies that Precedent reads. Releases differ, so most have defaults."""

from datetime import date, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator


def _seconds(text: object) -> float:
    return datetime.fromisoformat(str(text).replace(" UTC", "Z")).timestamp()


Time = Annotated[float, BeforeValidator(_seconds)]


class _Resource(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class User(_Resource):
    id: int
    username: str = ""
    bot: bool = False
    """Only `/user` and `/users/:id` say."""


class Member(_Resource):
    access_level: int
    state: str = "active"


class Namespace(_Resource):
    id: int = 0
    kind: str = ""
    """`group` or `user`."""


class ProjectInfo(_Resource):
    id: int
    path_with_namespace: str = ""
    web_url: str = ""
    default_branch: str = ""
    builds_access_level: str = ""
    auto_devops_enabled: bool = False
    ci_config_path: str = ""
    only_allow_merge_if_pipeline_succeeds: bool | None = None
    archived: bool = False
    marked_for_deletion_on: str = ""
    visibility: str = ""
    repository_access_level: str = ""
    merge_requests_access_level: str = ""
    namespace: Namespace = Namespace()


class GroupInfo(BaseModel):
    id: int
    full_path: str
    visibility: str = "private"
    membership_lock: bool | None = None
    ip_restriction_ranges: str | None = None

    @property
    def is_unlicensed(self) -> bool:
        """An Enterprise Edition on the Free tier accepts a group hook, and never calls it.

        No field names the tier. But that edition always sends `membership_lock`, and sends
        `ip_restriction_ranges`, even as null, only from Premium up.
        """
        sent = self.model_fields_set
        return "membership_lock" in sent and "ip_restriction_ranges" not in sent


class Named(_Resource):
    name: str


class Commit(_Resource):
    id: str
    parent_ids: list[str] = []
    title: str = ""
    message: str = ""
    author_email: str = ""
    authored_date: Time = 0.0
    committed_date: Time = 0.0


class Branch(_Resource):
    protected: bool = False
    can_push: bool = False
    developers_can_merge: bool = False
    commit: Commit | None = None


class DiffRefs(_Resource):
    base_sha: str = ""
    start_sha: str = ""
    head_sha: str = ""


class Version(_Resource):
    id: int = 0
    base_commit_sha: str = ""
    head_commit_sha: str = ""


class Pipeline(_Resource):
    id: int
    project_id: int | None = None
    sha: str = ""
    ref: str = ""
    source: str = ""
    status: str = ""
    yaml_errors: str = ""

    @property
    def is_external(self) -> bool:
        """Made by a commit status that matched no pipeline."""
        return self.source == "external"

    @property
    def is_for_merge_request(self) -> bool:
        return self.source == "merge_request_event" or self.ref.startswith("refs/merge-requests/")


class CommitStatus(_Resource):
    """A job of a pipeline, or a status that was posted to it."""

    name: str = ""
    status: str = ""
    pipeline_id: int | None = None


class MergeRequestInfo(_Resource):
    iid: int
    state: str = "opened"
    title: str = ""
    description: str = ""
    author: User | None = None
    web_url: str = ""
    draft: bool = False
    work_in_progress: bool = False
    source_project_id: int | None = None
    source_branch: str = ""
    target_branch: str = ""
    head_pipeline: Pipeline | None = None
    sha: str = ""
    diff_refs: DiffRefs = DiffRefs()
    changes_count: str | int = ""
    merge_commit_sha: str = ""
    squash_commit_sha: str = ""
    merged_at: Time = 0.0
    updated_at: Time = 0.0
    user_notes_count: int | None = None

    @property
    def head(self) -> str:
        return self.diff_refs.head_sha or self.sha

    @property
    def version(self) -> str:
        """Changes with the diff: by a push, or by another target."""
        return f"{self.diff_refs.base_sha}..{self.head}"

    @property
    def merged_commit(self) -> str:
        """The commit that a merge left at the tip of the target branch, unless it rebased."""
        return self.merge_commit_sha or self.squash_commit_sha or self.head

    @property
    def is_draft(self) -> bool:
        return self.draft or self.work_in_progress


class Diff(_Resource):
    old_path: str
    new_path: str
    diff: str = ""
    a_mode: str = ""
    b_mode: str = ""
    new_file: bool = False
    deleted_file: bool = False
    generated_file: bool = False
    collapsed: bool | None = None
    """Releases before 18.4 do not say why a diff is empty."""
    too_large: bool = False


class Changes(_Resource):
    changes: list[Diff] = []
    overflow: bool = False


class VersionDiffs(_Resource):
    diffs: list[Diff] = []
    state: str = ""


class Comparison(_Resource):
    diffs: list[Diff] = []
    compare_timeout: bool = False


class Position(_Resource):
    head_sha: str = ""
    old_path: str = ""
    new_path: str = ""
    new_line: int | None = None


class Note(_Resource):
    id: int
    body: str = ""
    author: User
    system: bool = False
    internal: bool = False
    confidential: bool = False
    resolved: bool = False
    resolved_by: User | None = None
    position: Position | None = None
    updated_at: Time = 0.0


class Discussion(_Resource):
    id: str
    notes: list[Note]
    individual_note: bool = False
    """A plain comment, which any reply turns into an unresolved thread."""


class Emoji(_Resource):
    name: str
    user: User


class Hook(_Resource):
    id: int
    url: Annotated[str, AfterValidator(lambda url: url.rstrip("/"))]
    """The service answers with or without a trailing slash."""
    name: str = ""
    signing_token_present: bool = False
    merge_requests_events: bool = False
    note_events: bool = False
    pipeline_events: bool = False
    emoji_events: bool = True
    """Releases before 16.4 have none to switch on."""
    alert_status: str = "executable"


class Token(_Resource):
    scopes: list[str] = []
    expires_at: date | None = None


class TreeEntry(_Resource):
    path: str
    type: str


class SearchHit(_Resource):
    path: str
    startline: int = 1
    data: str = ""
