"""GitLab's diffs as a Change. What its limits withhold is fetched another way, or named."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.line_diff import unified_diff
from app.gitlab.merge_request import MergeRequest
from app.gitlab.project import Project
from app.gitlab.resources import Changes, Diff, Version, VersionDiffs
from memory_engine import Change, FileDiff, PrecedentError, TooLargeError
from memory_engine.code.change import Status
from memory_engine.code.diff import file_diff
from memory_engine.code.diff_stream import files_in
from memory_engine.code.generated import marker_mark
from memory_engine.code.size import Ignores, LimitedFiles
from memory_engine.code.text import decode

DIFFS_PER_PAGE = 30
"""Older releases fail on more."""
EMPTY_DIFF_WAITS = (0.2, 0.8, 2, 4)
MAX_VERSIONS = 100
MAX_FILES = 10_000
MAX_RAW_BYTES = 100_000_000
MAX_UNPAGED_BYTES = 20_000_000
MAX_REBUILT_FILES = 20

WITHHELD = "too large for GitLab to show"
OVERFLOW = FileDiff("…", "…", unreadable="further files, past the limit for one diff")


class _Reading(LimitedFiles[str]):
    """What GitLab's endpoints have given of one diff so far."""

    def __init__(self, ignores: Ignores | None = None) -> None:
        super().__init__(ignores)
        self.generated: set[str] = set()
        self.is_complete = False
        """No file is missing, though some may be withheld."""
        self.has_too_many = False
        """A file could not even be named."""

    def add(self, file: FileDiff) -> None:
        if file.path in self.files or len(self.files) < MAX_FILES:
            self.put(file.path, file)
        else:
            self.has_too_many = self.is_full = True

    def wanted(self) -> list[FileDiff]:
        """The withheld files, until one has not fitted."""
        if self.is_full:
            return []
        return [file for file in self.files.values() if file.unreadable == WITHHELD]

    def add_diffs(self, diffs: Iterable[Diff]) -> None:
        for diff in diffs:
            self.add(_file(diff))
            if self.has_too_many:
                return
            if diff.generated_file:
                self.generated.add(diff.new_path)

    def fill_in(self, files: Iterable[FileDiff], *, has_every_file: bool) -> None:
        """Take what is lacking, and stop once the rest could be neither read nor named."""
        wanted = {file.path for file in self.wanted()}
        listed = set(self.files)
        for file in files:
            if file.path in wanted or file.path not in listed:
                self.add(file)
            if self.has_too_many or (self.is_complete and self.is_full):
                return
        if has_every_file and len(self.files) > len(listed):
            self.is_complete = True

    @property
    def lacks_something(self) -> bool:
        return not self.has_too_many and (not self.is_complete or bool(self.wanted()))


def read_change(request: MergeRequest, ignores: Ignores | None = None) -> Change:
    """The diff of the version in `request.info`, whatever has been pushed since."""
    reading = _awaited(request, ignores)
    for fetch in (_add_raw_diff, _add_raw_changes):
        if reading.lacks_something:
            with suppress(NoAccessError, TooLargeError):
                fetch(request, reading)
    if version := _overtaken_version(request):
        reading = _of_version(request, version, ignores)
    _rebuild(request.project, reading, request.info.diff_refs.base_sha, request.info.head)
    files = []
    for file in reading.files.values():
        files.append(_as_generated(file) if file.path in reading.generated else file)
    if reading.has_too_many or not reading.is_complete:
        files.append(OVERFLOW)
    return Change(
        files=tuple(files),
        title=request.info.title,
        description=request.info.description,
        url=request.url,
        source=request.name,
    )


def commit_files(project: Project, commit: str, parent: str) -> tuple[FileDiff, ...]:
    """What the commit changed in its first parent."""
    reading = _Reading()
    reading.add_diffs(project.gitlab.each(Diff, f"{project.api}/repository/commits/{commit}/diff"))
    _rebuild(project, reading, parent, commit)
    # GitLab's view of what is generated is left out, as git must give the same glyph.
    return tuple(reading.files.values())


def _as_generated(file: FileDiff) -> FileDiff:
    """GitLab also calls a file generated when this very change gives it the marker."""
    if file.status != "added" and marker_mark(file.hunks) == "+":
        return file
    return (
        replace(file, unreadable="generated") if file.unreadable else replace(file, generated=True)
    )


def _awaited(request: MergeRequest, ignores: Ignores | None) -> _Reading:
    """Commits seldom cancel out, so an empty list may be one that GitLab is still storing."""
    refs = request.info.diff_refs
    for seconds in EMPTY_DIFF_WAITS if request.is_open and refs.base_sha != refs.head_sha else ():
        reading = _listed(request, ignores)
        if reading.files:
            return reading
        request.gitlab.sleep(seconds)
    return _listed(request, ignores)


def _listed(request: MergeRequest, ignores: Ignores | None) -> _Reading:
    with suppress(NoAccessError):
        reading = _Reading(ignores)
        reading.add_diffs(request.gitlab.each(Diff, f"{request.api}/diffs", DIFFS_PER_PAGE))
        reading.is_complete = _has_every_file(request, reading)
        return reading
    reading = _Reading(ignores)
    with suppress(TooLargeError):
        changes = request.gitlab.get_within(Changes, f"{request.api}/changes", MAX_UNPAGED_BYTES)
        reading.add_diffs(changes.changes)
        reading.is_complete = not changes.overflow
    return reading


def _has_every_file(request: MergeRequest, reading: _Reading) -> bool:
    count = str(request.info.changes_count) or "0"
    return count.isdecimal() and int(count) <= len(reading.files)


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


def _of_version(request: MergeRequest, version: Version, ignores: Ignores | None) -> _Reading:
    reading, path = _Reading(ignores), f"{request.api}/versions/{version.id}"
    with suppress(TooLargeError):
        found = request.gitlab.get_within(VersionDiffs, path, MAX_UNPAGED_BYTES)
        reading.add_diffs(found.diffs)
        reading.is_complete = found.state != "overflow" and _has_every_file(request, reading)
    return reading


def _add_raw_diff(request: MergeRequest, reading: _Reading) -> None:
    """As git writes it, which GitLab's limits do not cut."""
    chunks = request.gitlab.stream(f"{request.api}/raw_diffs", MAX_RAW_BYTES)
    try:
        reading.fill_in(files_in(chunks), has_every_file=True)
    except GitLabError:
        raise
    except PrecedentError:
        return  # It is too large, or no diff. The files that came before that are kept.


def _add_raw_changes(request: MergeRequest, reading: _Reading) -> None:
    path = f"{request.api}/changes"
    changes = request.gitlab.get_within(Changes, path, MAX_UNPAGED_BYTES, access_raw_diffs="true")
    reading.fill_in(map(_file, changes.changes), has_every_file=not changes.overflow)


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


def _rebuild(project: Project, reading: _Reading, old: str, new: str) -> None:
    """Make the first few withheld diffs anew, from both versions of their files."""
    if not old:
        return
    for file in reading.wanted()[:MAX_REBUILT_FILES]:
        if reading.is_full:
            return
        with suppress(TooLargeError):
            reading.add(_compared(project, file, old, new))


def _compared(project: Project, file: FileDiff, old: str, new: str) -> FileDiff:
    before = b"" if file.status == "added" else project.read(old, file.old_path)
    after = b"" if file.status == "deleted" else project.read(new, file.path)
    if before is None or after is None:
        return file
    if b"\0" in before or b"\0" in after:
        return replace(file, unreadable="" if before == after else "binary")
    was, now = decode(before), decode(after)
    sides = [text.removesuffix("\n").split("\n") if text else [] for text in (was.text, now.text)]
    body = unified_diff(sides[0], sides[1])
    return replace(file_diff(file.old_path, file.path, file.status, body), encoding=now.encoding)
