"""Unified diffs, as git, GitLab and `diff -u` write them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from memory_engine.code.change import FileDiff, Hunk, Status
from memory_engine.code.diff_names import Names, Roots, field, names_in, read_note
from memory_engine.code.generated import marker_mark
from memory_engine.code.paths import is_generated
from memory_engine.code.secrets import withheld_if_secret
from memory_engine.code.series import Patch, net_changes
from memory_engine.code.text import Decoded, clip, decode
from memory_engine.errors import PrecedentError

MAX_FILE_CHARACTERS = 500_000

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@ ?(.*)")
_MERGE_STARTS = ("diff --cc ", "diff --combined ")
_GIT_STARTS = ("diff --git ", *_MERGE_STARTS)
# After `diff -r` and its paths comes a hunk: unified, with context, or in the default format.
_AFTER_COMMAND = re.compile(r"--- |\*\*\* |\d+(?:,\d+)?[acd]\d")
_BEFORE_FILE = re.compile(rb"\n(?=diff |--- .*\n\+\+\+ )")
_BLOBS = re.compile(r"([0-9a-f]+)\.\.([0-9a-f]+)")
_IDENTICAL = re.compile(r"Files .+ are identical")
_EMPTY_BLOBS = ("e69d", "473a")
_NOT_UNIFIED = "its diff is not unified: use `diff -u`"


@dataclass(slots=True)
class _Part:
    """One file's share of a diff, or one line that belongs to no file."""

    start: int
    header: list[str]
    hunks: list[Hunk]
    is_file: bool = True


def parse_diff(diff: str | bytes) -> tuple[FileDiff, ...]:
    """Read a diff of any number of files. Other text, such as a mail header, is passed over.

    Several patches to one file give their net change.
    """
    text, encodings = _decoded(diff) if isinstance(diff, bytes) else (diff, {})
    text = text.removeprefix("\ufeff")
    if "\n" not in text:
        text = text.replace("\r", "\n")
    parts = list(_parts(text))
    if text.strip() and not _is_unified(parts):
        raise PrecedentError(
            "This is not a unified diff: it has no `diff --git` or `---` and `+++` lines. "
            "Make one with `git diff --no-color`."
        )
    return tuple(map(_classified, net_changes(list(_patches(parts, encodings)))))


def file_diff(old_path: str, path: str, status: Status, body: str) -> FileDiff:
    """Read one file's diff, which may start at its first hunk, as GitLab's do."""
    *_, part = (part for part in _parts(f"diff --git a/_ b/_\n{body}") if part.is_file)
    reason = "binary" if _is_binary(part.header) else ""
    return _classified(FileDiff(old_path, path, status, tuple(part.hunks), reason))


def _decoded(diff: bytes) -> tuple[str, dict[int, str]]:
    """Each file by itself, as their encodings may differ. Also gives the guessed ones, by line."""
    texts, encodings, line = [], {}, 0
    for part in _BEFORE_FILE.split(diff):
        text, encoding = decode(part)
        if encoding:
            # A file's name may be UTF-8 though its lines are not.
            header, mark, hunks = part.partition(b"\n@@ ")
            # Only the last file has its final newline, which must not sway the guess.
            text, encoding = _decoded_by_side(mark + hunks.removesuffix(b"\n"))
            text = decode(header).text + text + "\n" * hunks.endswith(b"\n")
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


def _parts(text: str) -> Iterator[_Part]:
    lines = text.replace("\r\n", "\n").removesuffix("\n").split("\n")
    part: _Part | None = None
    at, stopped = 0, None
    while at < len(lines):
        line = lines[at]
        if part and (match := _HUNK.match(line)):
            hunk, at, is_whole = _hunk(match, lines, at)
            part.hunks.append(hunk)
            stopped = None if is_whole else at
            continue
        if _starts_file(lines, at, part):
            part, stopped = _Part(at, [line], []), None
            yield part
        elif part and line.startswith("@@ "):
            raise PrecedentError(f"Line {at + 1} of the diff is not a valid hunk header.")
        elif stopped and line.startswith(("+", "-")):
            raise _stray_line(stopped)
        elif part and not part.hunks and _continues_header(part, at, line):
            part.header.append(line)
        elif line[:1].strip() and not _IDENTICAL.fullmatch(line):
            yield _Part(at, [line], [], is_file=False)
        at += 1


def _starts_file(lines: list[str], at: int, current: _Part | None) -> bool:
    line = lines[at]
    if line.startswith("diff -"):
        following = "".join(lines[at + 1 : at + 2])
        return line.startswith(_GIT_STARTS) or bool(_AFTER_COMMAND.match(following))
    if not (line.startswith("--- ") and _names_files(lines, at)):
        return False
    return not current or bool(current.hunks) or not _continues_header(current, at, line)


def _continues_header(part: _Part, at: int, line: str) -> bool:
    """A file with no hunks ends at a blank line, a mail's signature or a note about another."""
    if at != part.start + len(part.header) or line.rstrip() in ("", "--"):
        return False
    if part.header[0].startswith(_GIT_STARTS):
        return not line.startswith(("Submodule ", "* Unmerged ", "Only in "))
    return line.startswith(("--- ", "+++ "))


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


def _is_unified(parts: list[_Part]) -> bool:
    """Also if it is nothing but notes, as when two folders differ only in a binary file."""
    if any(part.is_file and _why_unreadable(part) != _NOT_UNIFIED for part in parts):
        return True
    return bool(parts) and all(read_note(part.header[0]) for part in parts)


def _patches(parts: list[_Part], encodings: dict[int, str]) -> Iterator[Patch]:
    named: dict[int, tuple[Names, str]] = {}
    for part in parts:
        if part.is_file:
            named[part.start] = names_in(part.header), _why_unreadable(part)
        elif note := read_note(part.header[0]):
            named[part.start] = note
    roots = Roots(names for names, _ in named.values())
    compares_folders = any(
        part.header[0].startswith("diff -") and _is_plain(part) for part in parts
    )
    for part in parts:
        if part.start in named:
            names, reason = named[part.start]
            file = roots.file(names)
            # `_decoded` notes an encoding at the `---` line.
            lines = range(part.start, part.start + len(part.header))
            encoding = max(encodings.get(line, "") for line in lines)
            file = FileDiff(file.old_path, file.path, file.status, (*part.hunks,), reason, encoding)
            blobs = _BLOBS.match(field(part.header, "index "))
            yield Patch(file, *blobs.groups()) if blobs else Patch(file)
        elif (
            compares_folders and part.header[0][0].isalpha() and roots.are_named_in(part.header[0])
        ):
            said = clip(part.header[0], 200)  # Such as `Only in`, in another language.
            yield Patch(FileDiff(said, said, unreadable="a note of `diff`, in place of lines"))


def _is_plain(part: _Part) -> bool:
    return part.is_file and not part.header[0].startswith(_GIT_STARTS)


def _is_binary(header: list[str]) -> bool:
    return any(line.startswith(("Binary files ", "GIT binary patch")) for line in header)


def _why_unreadable(part: _Part) -> str:
    header = part.header
    if _is_binary(header):
        return "binary"
    if header[0].startswith(_MERGE_STARTS):
        return "combined diff of a merge"
    if field(header, "copy from "):
        return "a copy, so the diff lacks its lines: leave out `-C`"
    if part.hunks:
        return ""
    if field(header, "+++ "):
        return "its diff is cut off"
    if _is_plain(part):
        return _NOT_UNIFIED
    blobs = field(header, "index ")
    if field(header, "deleted file ") and blobs and not blobs.startswith(_EMPTY_BLOBS):
        return "deleted, and the diff lacks its lines: leave out `-D`"
    return ""


def _classified(file: FileDiff) -> FileDiff:
    # A marker that is added to a file that people wrote must not hide the rest of the change.
    generated = marker_mark(file.hunks) == {"added": "+", "deleted": "-"}.get(file.status, " ")
    if file.unreadable != "binary" and is_generated(file.path):
        reason = "generated"
    elif file.unreadable:
        reason = file.unreadable
    elif sum(sum(map(len, hunk.rows)) for hunk in file.hunks) > MAX_FILE_CHARACTERS:
        reason = "generated" if generated else "too large"
    else:
        return withheld_if_secret(replace(file, generated=True) if generated else file)
    return replace(file, hunks=(), unreadable=reason)
