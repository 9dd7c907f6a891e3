"""The paths that a diff names, without the prefixes and folders that git or `diff` put first."""

import codecs
import re
from collections.abc import Iterable
from typing import NamedTuple

from memory_engine.code.change import FileDiff, Status
from memory_engine.code.text import decode

_NOTHING = "/dev/null"
# `diff -N` dates a missing file to the epoch, in local time.
_EPOCH = re.compile(r"\t(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)? ")
_QUOTED = r'"(?:[^\\"]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+"'
_NOTES = {
    re.compile(r"Binary files (?P<old>.+?) and (?P<new>.+) differ"): "binary",
    re.compile(r"(?:Files|Symbolic links) (?P<old>.+?) and (?P<new>.+) differ"): (
        "the diff says only that it differs"
    ),
    re.compile(r"File (?P<old>.+?) is a [a-z ]+ while file (?P<new>.+) is a [a-z ]+"): (
        "its type changed, and the diff lacks its lines"
    ),
    re.compile(r"Common subdirectories: (?P<old>.+?) and (?P<new>.+)"): (
        "a folder that was not compared: use `diff -ruN`"
    ),
    re.compile(r"Only in (?P<folder>.+?): (?P<new>.+)"): (
        "on one side only, so the diff lacks its lines: use `diff -ruN`"
    ),
    re.compile(r"Submodule (?P<new>.+) [0-9a-f]+\.{2,3}[0-9a-f]+(?::| \(.*)"): "a submodule",
    re.compile(r"\* Unmerged path (?P<new>.+)"): "it has a merge conflict",
}
_MAX_NOTE = 2_000


class Names(NamedTuple):
    old: str
    new: str
    status: Status = "modified"


def field(header: list[str], *names: str) -> str:
    """The rest of the first line that starts with one of the names."""
    for line in header:
        if line.startswith(names):
            name = next(filter(line.startswith, names))
            return line[len(name) :]
    return ""


def names_in(header: list[str]) -> Names:
    """Without git's prefixes. They may still start with the two folders that were compared."""
    before, after = field(header, "--- "), field(header, "+++ ")
    old, new = _unquoted(before), _unquoted(after)
    status: Status = "modified"
    if old == _NOTHING or _EPOCH.search(before) or field(header, "new file ", "copy from "):
        status = "added"
    if new == _NOTHING or _EPOCH.search(after) or field(header, "deleted file "):
        status = "modified" if status == "added" else "deleted"
    if target := _unquoted(field(header, "rename to ", "copy to ")):
        source = _unquoted(field(header, "rename from "))
        return Names(source, target, "renamed") if source else Names(target, target, "added")
    if header[0].startswith("diff --git "):
        if not (old and new) or _NOTHING in (old, new):
            old, new = _both_paths(header[0].removeprefix("diff --git ").rstrip(" "))
        return Names(*_without_prefixes(old, new), status)
    if header[0].startswith(("diff --cc ", "diff --combined ")):
        path = _unquoted(header[0].split(" ", 2)[2])
        return Names(path, path, status)
    return Names(*_plain_paths(header[0], old, new), status)


def _plain_paths(first_line: str, old: str, new: str) -> tuple[str, str]:
    if not (old and new):
        return _both_paths(re.sub(r"^diff(?: -\S+)* ", "", first_line))
    if old == _NOTHING:
        return re.sub("^b/", "a/", new), new
    if new == _NOTHING:
        return old, re.sub("^a/", "b/", old)
    if first_line.startswith("--- ") and old.startswith(("/", "../")) and new[0] not in "/.":
        return new, new  # One file, compared with a copy that is kept elsewhere.
    return old, new


def read_note(line: str) -> tuple[Names, str] | None:
    """The file that a line such as `Only in new: a.py` names, and why it can't be read."""
    for shape, reason in _NOTES.items():
        if len(line) <= _MAX_NOTE and (found := shape.fullmatch(line.rstrip())):
            sides = {side: _unquoted(name).strip("'") for side, name in found.groupdict().items()}
            new = sides["new"]
            if "folder" in sides:
                path = f"{sides['folder'].rstrip('/')}/{new}"
                return Names(path, path, "added"), reason
            return Names(sides.get("old", new), new), reason
    return None


class Roots:
    """The folders that were compared, as the files on both sides show them."""

    def __init__(self, files: Iterable[Names]) -> None:
        self._folders: set[str] = set()
        for old, new, status in files:
            if old != new and status != "renamed" and (path := _shared_end(old, new)):
                self._folders |= {old.removesuffix(path), new.removesuffix(path)} - {""}

    def file(self, names: Names) -> FileDiff:
        old, new, status = names
        if status == "renamed":
            return FileDiff(self._inside(old), self._inside(new), status)
        path = old if status == "deleted" else new
        if old != new:
            path = _shared_end(old, new) or path
        elif status != "modified":
            path = self._inside(path)
        path = path.removeprefix("./")
        return FileDiff(path, path, status)

    def are_named_in(self, line: str) -> bool:
        words = (word.strip("'\"„“«»\u2018\u2019:") for word in line[:_MAX_NOTE].split())
        return any(self._inside(f"{word}/") != f"{word}/" for word in words)

    def _inside(self, path: str) -> str:
        end = len(path) if self._folders else 0
        while (end := path.rfind("/", 0, end)) >= 0:
            if path[: end + 1] in self._folders:
                return path[end + 1 :]
        return path


def _shared_end(old: str, new: str) -> str:
    shared = []
    for ours, theirs in zip(reversed(old.split("/")), reversed(new.split("/")), strict=False):
        if ours != theirs or not ours:
            break
        shared.append(ours)
    return "/".join(reversed(shared))


def _without_prefixes(old: str, new: str) -> tuple[str, str]:
    """Git's two prefixes differ, so a folder that starts both sides is the project's own."""
    if new.endswith(f"/{old}") or old.endswith(f"/{new}"):
        return old, new  # Only one side has a prefix.
    if old[1:2] == new[1:2] == "/" and old[0] != new[0]:
        return old[2:], new[2:]
    return old, new


def _both_paths(both: str) -> tuple[str, str]:
    """They may hold spaces, but end alike."""
    if quoted := re.fullmatch(rf"({_QUOTED}) (.+)|(.+?) ({_QUOTED})", both[: 2 * _MAX_NOTE]):
        old, new = filter(None, quoted.groups())
        return _unquoted(old), _unquoted(new)
    old, new, longest = both, both, 0
    for space in re.finditer(" ", both[:_MAX_NOTE]):
        left, right = both[: space.start()], both[space.end() : 2 * _MAX_NOTE]
        if (shared := len(_shared_end(left, right))) > longest:
            old, new, longest = left, right, shared
    return old, new


def _unquoted(path: str) -> str:
    # Git puts a tab after a name with spaces, so any others at the end are an editor's.
    path = path.rstrip(" ").partition("\t")[0]
    if path.startswith('"') and re.fullmatch(_QUOTED, path):
        escaped = path[1:-1].encode(errors="replace")
        return decode(codecs.decode(escaped, "unicode_escape").encode("latin-1")).text
    return path
