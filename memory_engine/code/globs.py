"""The one matcher of path patterns, for lessons and for a project's settings.

Patterns are as in `.gitignore`. They may also start with `./`, use `{a,b}`, and be listed with
commas or on lines of their own. RE2 matches them, so the time is linear in the path.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from memory_engine.code.text import clip, storable
from memory_engine.errors import PrecedentError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_PATTERN_CHARACTERS = 2_000
MAX_CHARACTERS = 32_000
"""Of all patterns together, with their braces expanded. RE2 can't compile much more."""
_EXTRA_COST = 16
"""In characters, of each wildcard and of each pattern."""

_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
# A comma between two letters may belong to a name, unless it follows a file's extension.
_BRACE_OR_SEPARATOR = re.compile(r"[{}]|,(?=[\s*!./]|$)|(?:[/*]|\.\w+),")
_MISTAKES = {
    r"^!?(\.\./|~/|[A-Za-z]:[/\\]|https?:/|\$[A-Z_]+/)": (
        "paths start at the root of the repository"
    ),
    r"^\^|\$$|\\\.|\||\.\+|^\.\*/.*\.\*$": "it is written as a regular expression",
    r"^:[!(^]|^glob:|^[+@]\(|/\.\.\.$": "it is in another tool's syntax, not that of .gitignore",
    r"[\u200b\u200e\u200f\u2060\ufeff]": "it holds an invisible character",
    r"[\w.]\\+([\w*]|$)|\uff0f\*": "folders are separated by `/`",
    r"(?<!\\)[{}]": "braces must close and list choices, as in `*.{c,h}`",
    r"^- |^-\w.*\*|^[\"'`\u2018\u201c]|\s#|^\[[^\]]*$": (
        "a list's dash or bracket, a quote or a comment would be read as part of the name"
    ),
    r";|\*:|[/*] | \*[.*]|\.\w+ |^[^/]*\w,\w|[a-z/*][\uff0c\u3001\uff1b]": (
        "patterns are separated by a comma and a space"
    ),
}


def applies(glob: str | None, path: str) -> bool:
    """A lesson with no glob applies everywhere."""
    return not glob or matches((glob,), path)


def matches(globs: tuple[str, ...], path: str) -> bool:
    """The last pattern that fits decides, and one that starts with `!` excludes."""
    return bool(globs) and _compiled(globs).match_file(_comparable(path))


def refuse_if_unmatchable(glob: str | None) -> None:
    if glob and (found := mistake((glob,))):
        raise PrecedentError(f"The glob {found}.")


def mistake(globs: tuple[str, ...]) -> str:
    """The first pattern that can't mean what its writer meant, and why. Empty if all can."""
    if is_too_long(globs):
        return f"`{clip(', '.join(globs), 60)}` is too long, so only its start can be used"
    patterns = list(_patterns(globs))
    if globs and all(pattern.startswith("!") for pattern in patterns):
        return (
            f"`{clip(', '.join(globs), 60)}` can match no file: it names no file to include. "
            "To leave some out, write as in `**, !tests/**`"
        )
    for pattern in patterns:
        for shape, cause in _MISTAKES.items():
            if re.search(shape, pattern):
                return f"`{clip(pattern, 60)}` can match no file: {cause}"
    return ""


def is_too_long(globs: tuple[str, ...]) -> bool:
    return any(pattern is None for pattern in _within_limits(globs))


def plain_patterns(glob: str) -> list[str]:
    """The glob as lines of a `.gitignore`."""
    return list(_patterns((glob,)))


def gitignore(lines: Iterable[str]) -> "GitIgnoreSpec":
    """As in git, a malformed pattern matches nothing."""
    import re2
    from pathspec import GitIgnoreSpec  # Slow to import, and most commands meet no glob.

    try:
        return GitIgnoreSpec.from_lines(filter(_is_valid, lines), backend="re2")
    except re2.error:
        raise PrecedentError("A .gitignore has too many patterns to be read without git.") from None


def _patterns(globs: tuple[str, ...]) -> Iterator[str]:
    return filter(None, _within_limits(globs))


def _within_limits(globs: tuple[str, ...]) -> Iterator[str | None]:
    """Each plain pattern, then None if a limit ended them."""
    room = MAX_CHARACTERS
    waiting = [pattern for glob in globs for pattern in _listed(glob)][::-1]
    while waiting:
        pattern = waiting.pop().strip()
        if room < 0 or len(pattern) > MAX_PATTERN_CHARACTERS:
            yield None
            return
        if braces := _BRACES.search(pattern):
            start, end = pattern[: braces.start()], pattern[braces.end() :]
            waiting += [start + choice.strip() + end for choice in braces[1].split(",")][::-1]
        else:
            cost = len(pattern) + _EXTRA_COST * (1 + sum(map(pattern.count, "*?[")))
            room -= 2 * cost if "[" in pattern else cost
            yield _without_dots(pattern) if room >= 0 else None


def _without_dots(pattern: str) -> str:
    """`./src//a` is `/src/a`, and `.` is every file."""
    negation, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    path = re.sub(r"/+", "/", re.sub(r"(?<![^/])\.(?![^/])", "/", path))
    return negation + ("**" if path == "/" else path)


def _listed(glob: str) -> Iterator[str]:
    for line in map(str.strip, glob.splitlines()):
        if not line or line.startswith("#"):
            continue
        start, depth = 0, 0
        for found in _BRACE_OR_SEPARATOR.finditer(line):
            depth += {"{": 1, "}": -1}.get(found[0], 0)
            if found[0].endswith(",") and depth <= 0:
                yield line[start : found.end() - 1]
                start = found.end()
        yield line[start:]


@lru_cache(maxsize=1024)
def _compiled(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    lines = []
    for pattern in map(_comparable, _patterns(globs)):
        if not _is_valid(pattern):  # Such as `app/[user-id]/**`, where the brackets are meant.
            lines.append(re.sub(r"[\[\]\\!]", r"\\\g<0>", pattern))
            continue
        lines.append(pattern)
        if "[" in pattern:  # They may be meant in `app/[id]/**` too.
            lines.append(re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", pattern))
    return gitignore(lines)


def _is_valid(pattern: str) -> bool:
    import re2
    from pathspec import GitIgnoreSpec

    # pathspec can't read a POSIX class, and says so in a warning.
    if len(pattern) > 2 * MAX_PATTERN_CHARACTERS or "[[:" in pattern:
        return False
    try:
        GitIgnoreSpec.from_lines([pattern], backend="re2")
    except (ValueError, re.error, re2.error):
        return False
    return True


def _comparable(name: str) -> str:
    """macOS may write `é` as two characters, and RE2 takes only valid Unicode."""
    return name if name.isascii() else unicodedata.normalize("NFC", storable(name))
