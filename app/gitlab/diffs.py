"""GitLab's diffs as a Change. What its limits withhold is fetched another way, or named."""

import difflib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from app.gitlab.errors import NoAccessError
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.gitlab.resources import Changes, Diff, Version, VersionDiffs
from memory_engine import Change, FileDiff, PrecedentError, TooLargeError, parse_diff
from memory_engine.code.change import Status
from memory_engine.code.diff import file_diff
from memory_engine.code.generated import marker_mark
from memory_engine.code.text import decode

DIFFS_PER_PAGE = 30
"""Older releases fail on more."""
EMPTY_DIFF_WAITS = (0.2, 0.8, 2, 4)
MAX_VERSIONS = 100
MAX_RAW_DIFF_BYTES = 20_000_000
MAX_REBUILT_FILES = 20
MAX_REBUILT_LINES = 20_000
"""Comparing takes time that grows with the square of the lines."""

WITHHELD = "too large for GitLab to show"
OVERFLOW = FileDiff("…", "…", unreadable="further files, past GitLab's limit for one diff")


def read_change(request: MergeRequest) -> Change:
    """The diff of the version in `request.info`, whatever has been pushed since."""
    refs = request.info.diff_refs
    diffs, complete = _awaited(request)
    files = {diff.new_path: _file(diff) for diff in diffs}
    for fetch in (_raw_diff, _raw_changes):
        if complete and all(file.unreadable != WITHHELD for file in files.values()):
            break
        with suppress(NoAccessError, TooLargeError):
            fetched, whole = fetch(request)
            complete = complete or (whole and len(fetched) > len(diffs))
            files |= {file.path: file for file in fetched if _lacks(files, file)}
    if version := _overtaken_version(request):
        diffs, complete = _of_version(request, version)
        files = {diff.new_path: _file(diff) for diff in diffs}
    readable = _rebuilt(request.project, list(files.values()), refs.base_sha, request.info.head)
    generated = {diff.new_path for diff in diffs if diff.generated_file}
    readable = tuple(_as_generated(file) if file.path in generated else file for file in readable)
    return Change(
        files=readable if complete else (*readable, OVERFLOW),
        title=request.info.title,
        description=request.info.description,
        url=request.url,
        source=request.name,
    )


def commit_files(project: Project, commit: str, parent: str) -> tuple[FileDiff, ...]:
    """What the commit changed in its first parent."""
    diffs = project.gitlab.each(Diff, f"{project.api}/repository/commits/{commit}/diff")
    # GitLab's view of what is generated is left out, as git must give the same glyph.
    return _rebuilt(project, list(map(_file, diffs)), parent, commit)


def _as_generated(file: FileDiff) -> FileDiff:
    """GitLab also calls a file generated when this very change gives it the marker."""
    if file.status != "added" and marker_mark(file.hunks) == "+":
        return file
    return (
        replace(file, unreadable="generated") if file.unreadable else replace(file, generated=True)
    )


def _lacks(files: dict[str, FileDiff], file: FileDiff) -> bool:
    return file.path not in files or files[file.path].unreadable == WITHHELD


def _awaited(request: MergeRequest) -> tuple[list[Diff], bool]:
    """Commits seldom cancel out, so an empty list may be one that GitLab is still storing."""
    refs = request.info.diff_refs
    for seconds in EMPTY_DIFF_WAITS if request.is_open and refs.base_sha != refs.head_sha else ():
        diffs, complete = _listed(request)
        if diffs:
            return diffs, complete
        request.gitlab.sleep(seconds)
    return _listed(request)


def _listed(request: MergeRequest) -> tuple[list[Diff], bool]:
    """The diffs, and whether no file is missing from them."""
    try:
        diffs = list(request.gitlab.each(Diff, f"{request.api}/diffs", DIFFS_PER_PAGE))
    except NoAccessError:
        changes = request.gitlab.get(Changes, f"{request.api}/changes")
        return changes.changes, not changes.overflow
    return diffs, _has_every_file(request, diffs)


def _has_every_file(request: MergeRequest, diffs: list[Diff]) -> bool:
    count = str(request.info.changes_count) or "0"
    return count.isdecimal() and int(count) <= len(diffs)


def _overtaken_version(request: MergeRequest) -> Version | None:
    """Ours, if another may have been the latest meanwhile: most endpoints give only the latest.

    A head that has left and come back has two versions.
    """
    refs, versions = request.info.diff_refs, []
    if request.is_open:
        with suppress(NoAccessError):
            listed = request.gitlab.each(Version, f"{request.api}/versions")
            versions = list(islice(listed, MAX_VERSIONS))
    ours = [
        version
        for version in versions
        if version.head_commit_sha == refs.head_sha
        and version.base_commit_sha in ("", refs.base_sha)
    ]
    return ours[0] if ours and ours != versions[:1] else None


def _of_version(request: MergeRequest, version: Version) -> tuple[list[Diff], bool]:
    found = request.gitlab.get(VersionDiffs, f"{request.api}/versions/{version.id}")
    return found.diffs, found.state != "overflow" and _has_every_file(request, found.diffs)


def _raw_diff(request: MergeRequest) -> tuple[Sequence[FileDiff], bool]:
    text = request.gitlab.download(f"{request.api}/raw_diffs", MAX_RAW_DIFF_BYTES)
    try:
        return parse_diff(text), True
    except PrecedentError:
        return (), False


def _raw_changes(request: MergeRequest) -> tuple[Sequence[FileDiff], bool]:
    changes = request.gitlab.get(Changes, f"{request.api}/changes", access_raw_diffs="true")
    return [_file(diff) for diff in changes.changes], not changes.overflow


def _file(diff: Diff) -> FileDiff:
    file = FileDiff(diff.old_path, diff.new_path, _status(diff))
    try:
        read = file_diff(file.old_path, file.path, file.status, diff.diff)
    except PrecedentError:
        return replace(file, unreadable=WITHHELD)
    return (
        replace(file, unreadable=WITHHELD) if _is_withheld(diff) and not read.unreadable else read
    )


def _status(diff: Diff) -> Status:
    if diff.new_file or diff.deleted_file:
        return "added" if diff.new_file else "deleted"
    return "renamed" if diff.old_path != diff.new_path else "modified"


def _is_withheld(diff: Diff) -> bool:
    """An empty file, a pure rename and a change of mode have an empty diff too."""
    if diff.diff.strip():
        return False
    if _status(diff) == "modified" and diff.a_mode == diff.b_mode:
        return True
    return diff.too_large or diff.collapsed is not False


def _rebuilt(project: Project, files: list[FileDiff], old: str, new: str) -> tuple[FileDiff, ...]:
    """With the first few withheld diffs made anew from both versions of their files."""
    withheld = [file for file in files if file.unreadable == WITHHELD][:MAX_REBUILT_FILES]
    rebuilt = {file.path: _compared(project, file, old, new) for file in withheld if old}
    return tuple(rebuilt.get(file.path, file) for file in files)


def _compared(project: Project, file: FileDiff, old: str, new: str) -> FileDiff:
    before = b"" if file.status == "added" else project.read(old, file.old_path)
    after = b"" if file.status == "deleted" else project.read(new, file.path)
    if before is None or after is None:
        return file
    if b"\0" in before or b"\0" in after:
        return replace(file, unreadable="" if before == after else "binary")
    was, now = decode(before), decode(after)
    sides = [text.removesuffix("\n").split("\n") if text else [] for text in (was.text, now.text)]
    if min(map(len, sides)) > MAX_REBUILT_LINES:
        return file
    body = "\n".join(difflib.unified_diff(sides[0], sides[1], lineterm=""))
    return replace(file_diff(file.old_path, file.path, file.status, body), encoding=now.encoding)
