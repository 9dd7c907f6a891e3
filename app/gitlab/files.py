"""A project's files: a few for the reviewer, or all of them for the scanner and for sweeps."""

import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from app.gitlab.client import GitLab
from app.gitlab.errors import GitLabError, NoAccessError
from app.gitlab.project import Project
from app.gitlab.resources import Comparison, SearchHit, TreeEntry
from memory_engine import TooLargeError
from memory_engine.code.archives import MAX_ARCHIVE_BYTES, unpacked
from memory_engine.code.text import decode

MAX_KEPT_BYTES = 30_000_000
MAX_HITS = 20
MAX_LISTED = 2_000

_last_archive: dict[tuple[str, str], bytes] = {}


@dataclass(frozen=True)
class FilesAt:
    """The reviewer's `ProjectFiles`. A fork's head is read through the target project."""

    project: Project
    commit: str

    def read(self, path: str) -> str | None:
        content = self.project.read(self.commit, path)
        return None if content is None or "\0" in (text := decode(content).text) else text

    def search(self, text: str) -> list[tuple[str, int, str]]:
        path, query = f"{self.project.api}/search", {"search": text, "ref": self.commit}
        hits = self.project.gitlab.each(SearchHit, path, MAX_HITS, scope="blobs", **query)
        return [
            (hit.path, number, line)
            for _, hit in zip(range(MAX_HITS), hits, strict=False)
            for number, line in enumerate(hit.data.split("\n"), hit.startline)
            if text.casefold() in line.casefold()
        ]

    def each(self, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
        return _files_in(self.project, _kept_archive(self.project, self.commit), wanted)


def paths_under(project: Project, ref: str, folder: str) -> list[str]:
    address, query = f"{project.api}/repository/tree", {"ref": ref, "path": folder}
    with suppress(NoAccessError):
        entries = project.gitlab.each(TreeEntry, address, 100, recursive="true", **query)
        return [entry.path for entry in islice(entries, MAX_LISTED) if entry.type == "blob"]
    return []


def changed_paths(project: Project, old: str, new: str) -> set[str]:
    query = {"from": old, "to": new, "straight": "true"}
    comparison = project.gitlab.get(Comparison, f"{project.api}/repository/compare", **query)
    if comparison.compare_timeout:
        raise TooLargeError("GitLab's comparison is incomplete.")
    return {path for diff in comparison.diffs for path in (diff.old_path, diff.new_path)}


def archived_files(project: Project, ref: str, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    return dict(_files_in(project, _download(project, ref), wanted))


def _download(project: Project, ref: str) -> bytes:
    path = f"{project.api}/repository/archive.tar.gz"
    return project.gitlab.download(path, MAX_ARCHIVE_BYTES, sha=ref, include_lfs_blobs="false")


def _kept_archive(project: Project, commit: str) -> bytes:
    """GitLab gives only five archives a minute, and lessons come in batches."""
    key = (project.url, commit)
    packed = _last_archive.get(key) or _download(project, commit)
    _last_archive.clear()
    if len(packed) <= MAX_KEPT_BYTES:
        _last_archive[key] = packed
    return packed


def _files_in(
    project: Project, packed: bytes, wanted: Callable[[str], bool]
) -> Iterator[tuple[str, bytes]]:
    try:
        yield from unpacked(packed, wanted)
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise GitLabError(f"The archive of {project.path} is damaged: {error}") from None


@dataclass(frozen=True)
class DefaultBranch:
    """A project's code today. GitLab is asked only when its files are."""

    gitlab: GitLab
    project: int

    def each(self, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
        project = Project.find(self.gitlab, self.project)
        if not project.default_branch:
            return iter(())
        tip = project.branch(project.default_branch).commit
        assert tip
        return FilesAt(project, tip.id).each(wanted)
