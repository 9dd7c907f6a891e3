"""A project's files: a few for the reviewer, or all of them for the scanner."""

import io
import tarfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from app.gitlab.errors import GitLabError
from app.gitlab.project import Project
from app.gitlab.resources import Comparison, SearchHit
from memory_engine import TooLargeError
from memory_engine.code.paths import MAX_FILE_BYTES
from memory_engine.code.text import decode

MAX_ARCHIVE_BYTES = 100_000_000
"""Both as it is sent, and for the wanted files once unpacked."""
MAX_HITS = 20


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


def changed_paths(project: Project, old: str, new: str) -> set[str]:
    query = {"from": old, "to": new, "straight": "true"}
    comparison = project.gitlab.get(Comparison, f"{project.api}/repository/compare", **query)
    if comparison.compare_timeout:
        raise TooLargeError("GitLab's comparison is incomplete.")
    return {path for diff in comparison.diffs for path in (diff.old_path, diff.new_path)}


def archived_files(project: Project, ref: str, wanted: Callable[[str], bool]) -> dict[str, bytes]:
    path = f"{project.api}/repository/archive.tar.gz"
    packed = project.gitlab.download(path, MAX_ARCHIVE_BYTES, sha=ref, include_lfs_blobs="false")
    try:
        return dict(_unpacked(packed, wanted))
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise GitLabError(f"The archive of {project.path} is damaged: {error}") from None


def _unpacked(packed: bytes, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    total = 0
    with tarfile.open(fileobj=io.BytesIO(packed), mode="r|*", errors="replace") as archive:
        for member in archive:
            path = member.name.partition("/")[2]
            if not (member.isfile() and member.size <= MAX_FILE_BYTES and wanted(path)):
                continue
            if (total := total + member.size) > MAX_ARCHIVE_BYTES:
                raise TooLargeError(f"The project's code is over {MAX_ARCHIVE_BYTES:,} bytes.")
            if content := archive.extractfile(member):
                yield path, content.read()
