"""Unified diffs, as git, GitLab and `diff -u` write them."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace

from memory_engine.code.change import FileDiff, Hunk, Status
from memory_engine.code.generated import marker_mark
from memory_engine.code.paths import is_generated
from memory_engine.code.secrets import withheld_if_secret
from memory_engine.code.text import Decoded, decode
from memory_engine.errors import PrecedentError

MAX_FILE_CHARACTERS = 500_000

_NOTHING = "/dev/null"
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)")
_FILE_STARTS = ("diff --git ", "diff --cc ")
_BEFORE_FILE = re.compile(rb"\n(?=diff |--- .*\n\+\+\+ )")


def parse_diff(diff: str | bytes) -> tuple[FileDiff, ...]:
    """Read a diff of any number of files. Other text, such as a mail header, is passed over."""
    text, encodings = _decoded(diff) if isinstance(diff, bytes) else (diff, {})
    text = text.removeprefix("\ufeff")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    files = []
    for header, hunks, lines in _parts(text):
        file = _file(header, hunks)
        guessed = [encoding for line, encoding in encodings.items() if line in lines]
        files.append(replace(file, encoding=guessed[-1]) if guessed else file)
    if not files and text.strip():
        raise PrecedentError(
            "This is not a unified diff: it has no `diff --git` or `---` and `+++` lines. "
            "Make one with `git diff --no-color`."
        )
    return tuple(files)


def file_diff(old_path: str, path: str, status: Status, body: str) -> FileDiff:
    """Read one file's diff, which may start at its first hunk, as GitLab's do."""
    *_, (header, hunks, _) = _parts(f"diff --git a/_ b/_\n{body}")
    return _classified(old_path, path, status, header, hunks)


def _decoded(diff: bytes) -> tuple[str, dict[int, str]]:
    """Each file by itself, as their encodings may differ. Also gives the guessed ones, by line."""
    texts, encodings, line = [], {}, 0
    for part in _BEFORE_FILE.split(diff):
        text, encoding = decode(part)
        if encoding:
            text, encoding = _decoded_by_side(part)
        if encoding:
            encodings[line] = encoding
        texts.append(text)
        line += text.count("\n") + 1
    return "\n".join(texts), encodings


def _decoded_by_side(part: bytes) -> Decoded:
    """A change may convert a file to UTF-8, and then only its removed lines are in another."""
    rows = part.split(b"\n")
    old = decode(b"".join(row + b"\n" for row in rows if row.startswith(b"-")))
    new = decode(b"".join(row + b"\n" for row in rows if not row.startswith(b"-")))
    if all(side.encoding or side.text.isascii() for side in (old, new)):
        return decode(part)  # Both sides together make a better guess.
    removed, others = iter(old.text.split("\n")), iter(new.text.split("\n"))
    lines = [next(removed if row.startswith(b"-") else others, "") for row in rows]
    return Decoded("\n".join(lines), new.encoding or old.encoding)


def _parts(text: str) -> Iterator[tuple[list[str], list[Hunk], range]]:
    """Each file's header lines, its hunks, and the lines of the text that it spans."""
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    header: list[str] = []
    hunks: list[Hunk] = []
    start, at, stopped = 0, 0, None
    while at < len(lines):
        line = lines[at]
        if header and (match := _HUNK.match(line)):
            hunk, at, is_whole = _hunk(match, lines, at)
            hunks.append(hunk)
            stopped = None if is_whole else at
            continue
        if line.startswith(_FILE_STARTS) or (_names_files(lines, at) and (hunks or not header)):
            if header:
                yield header, hunks, range(start, at)
            header, hunks, start, stopped = [line], [], at, None
        elif header and line.startswith("@@ "):
            raise PrecedentError(f"Line {at + 1} of the diff is not a valid hunk header.")
        elif stopped and line.startswith(("+", "-")):
            raise _stray_line(stopped)
        elif header and not hunks:
            header.append(line)
        at += 1
    if header:
        yield header, hunks, range(start, at)


def _names_files(lines: list[str], at: int) -> bool:
    return [line[:4] for line in lines[at : at + 3]] == ["--- ", "+++ ", "@@ -"]


def _hunk(header: re.Match[str], lines: list[str], start: int) -> tuple[Hunk, int, bool]:
    """The hunk at `start`, its end, and whether it met its counts, which may be edited by hand."""
    old, new = int(header[2] or 1), int(header[4] or 1)
    # A side with no lines names the line before the hunk.
    starts = int(header[1]) + (not old), int(header[3]) + (not new)
    rows = []
    for at in range(start + 1, len(lines)):
        row = lines[at]
        if old <= 0 and new <= 0 and row in ("", "--", "-- "):
            break
        # A hunk's last two rows can look like the next file's names.
        if row.startswith("--- ") and (old, new) != (1, 1) and _names_files(lines, at):
            break
        mark = row[:1] or " "  # Editors strip the space from an empty unchanged line.
        if mark in " +-":
            rows.append(row or " ")
            old -= mark != "+"
            new -= mark != "-"
        elif mark != "\\":
            break
    else:
        at = len(lines)
    is_whole = old <= 0 and new <= 0
    if not is_whole:
        changes_nothing = all(row[0] == " " for row in rows)
        if at == len(lines) and (old != new or changes_nothing):
            raise PrecedentError(
                f"The diff is cut off: the hunk at line {start + 1} lacks some of its lines."
            )
        if changes_nothing:
            raise _stray_line(at)
    return Hunk(*starts, header[5], tuple(rows)), at, is_whole


def _stray_line(at: int) -> PrecedentError:
    return PrecedentError(
        f"Line {at + 1} of the diff is inside a hunk, but starts with no `+`, `-` or space. "
        "Was it wrapped? Make the diff again with `git diff --no-color`."
    )


def _file(header: list[str], hunks: list[Hunk]) -> FileDiff:
    def field(*names: str) -> str:
        found = (line[len(name) :] for line in header for name in names if line.startswith(name))
        return _unquoted(next(found, ""))

    old, new = field("--- "), field("+++ ")
    if not (old and new):
        old, new = _paths_of(header[0])
    status: Status = "modified"
    if old == _NOTHING or field("new file ", "copy from "):
        status = "added"
    elif new == _NOTHING or field("deleted file "):
        status = "deleted"
    elif field("rename from "):
        status = "renamed"
    if all(side == _NOTHING or side[:2] in ("a/", "b/", "c/", "i/", "w/") for side in (old, new)):
        old, new = old[2:], new[2:]
    path = field("rename to ", "copy to ") or (old if status == "deleted" else new)
    file = _classified(field("rename from ") or path, path, status, header, hunks)
    if field("+++ ") and not (hunks or file.unreadable):
        return replace(file, unreadable="its diff is cut off")
    return file


def _paths_of(line: str) -> tuple[str, str]:
    """Both paths of a `diff` line. They may hold spaces, but differ only in a rename."""
    both = line.rstrip(" ").split(" ", 2)[-1]
    if not line.startswith("diff --git "):
        return _unquoted(both), _unquoted(both)
    middle = len(both) // 2
    return _unquoted(both[:middle]), _unquoted(both[middle + 1 :])


def _unquoted(path: str) -> str:
    # Git puts a tab after a name with spaces, so any others at the end are an editor's.
    path = path.rstrip(" ").partition("\t")[0]
    if re.fullmatch(r'"(?:[^\\]|\\[abtnvfr"\\]|\\[0-3][0-7]{2})+"', path):
        escaped = path[1:-1].encode(errors="replace")
        return decode(codecs.decode(escaped, "unicode_escape").encode("latin-1")).text
    return path


def _classified(
    old_path: str, path: str, status: Status, header: list[str], hunks: list[Hunk]
) -> FileDiff:
    # A marker that is added to a file that people wrote must not hide the rest of the change.
    generated = marker_mark(hunks) == {"added": "+", "deleted": "-"}.get(status, " ")
    if any(line.startswith(("Binary files ", "GIT binary patch")) for line in header):
        reason = "binary"
    elif header[0].startswith("diff --cc "):
        reason = "combined diff of a merge"
    elif is_generated(path):
        reason = "generated"
    elif sum(sum(map(len, hunk.rows)) for hunk in hunks) > MAX_FILE_CHARACTERS:
        reason = "generated" if generated else "too large"
    else:
        file = FileDiff(old_path, path, status, tuple(hunks), generated=generated)
        return withheld_if_secret(file)
    return FileDiff(old_path, path, status, unreadable=reason)
