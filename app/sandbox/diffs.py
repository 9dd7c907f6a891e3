"""Diffs file by file, and what GitLab's limits leave of them."""

import re
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from app.sandbox.repository import Commit, Repository, text

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


@dataclass(frozen=True)
class DiffLimits:
    file_bytes: int = 200 * 1024
    files: int = 1_000
    lines: int = 50_000
    collapse_bytes: int | None = None


@dataclass(frozen=True)
class Patch:
    old_path: str
    new_path: str
    old_mode: str
    new_mode: str
    status: str
    body: str
    collapsed: bool = False
    too_large: bool = False


@dataclass(frozen=True)
class Version:
    """A merge request's diff after one push."""

    id: int
    repository: Repository
    base: str
    start: str
    head: str
    created_at: datetime

    @cached_property
    def patches(self) -> list[Patch]:
        return compare(self.repository, self.base, self.head)

    @cached_property
    def commits(self) -> list[Commit]:
        return self.repository.log(f"{self.start}..{self.head}")

    @property
    def refs(self) -> dict[str, str]:
        return {"base_sha": self.base, "start_sha": self.start, "head_sha": self.head}


def compare(repository: Repository, old: str, new: str) -> list[Patch]:
    output = repository.git("diff", "--raw", "--patch", "-z", "-M", old, new)
    listing, _, patch = output.partition(b"\0\0")
    fields = iter(text(field) for field in listing.split(b"\0") if field)
    bodies = map(_body, re.split(rb"(?m)^diff --git ", patch)[1:])
    patches = []
    for entry in fields:
        old_mode, new_mode, _, _, status = entry.lstrip(":").split()
        old_path = next(fields)
        new_path = next(fields) if status.startswith("R") else old_path
        # Git prints a file that became a link as a deletion and an addition.
        body = next(bodies) + (next(bodies) if status == "T" else "")
        modes = (mode.lstrip("0") or "0" for mode in (old_mode, new_mode))
        patches.append(Patch(old_path, new_path, next(modes), next(modes), status[0], body))
    return patches


def within(limits: DiffLimits, patches: list[Patch]) -> list[Patch]:
    """Large files lose their text, and the files past the overflow are left out."""
    shown, lines = [], 0
    for patch in patches[: limits.files]:
        size = len(patch.body.encode())
        if size > limits.file_bytes:
            shown.append(replace(patch, body="", too_large=True))
            continue
        lines += patch.body.count("\n")
        if lines > limits.lines:
            break
        collapsed = limits.collapse_bytes is not None and size > limits.collapse_bytes
        shown.append(replace(patch, body="", collapsed=True) if collapsed else patch)
    return shown


def _body(section: bytes) -> str:
    start = re.search(rb"(?m)^(@@ |Binary files )", section)
    return text(section[start.start() :]) if start else ""
