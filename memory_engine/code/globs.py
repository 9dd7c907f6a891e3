"""The one matcher of path patterns, for lessons and for a project's settings.

Patterns are as in `.gitignore`. They may also start with `./`, use `{a,b}`, and be listed with
commas.
"""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from memory_engine.errors import PrecedentError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_MAX_ALTERNATIVES = 100
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_BETWEEN_PATTERNS = re.compile(r",(?=[ *!])(?![^{}]*\})")


def applies(glob: str | None, path: str) -> bool:
    """A lesson with no glob applies everywhere."""
    return not glob or matches((glob,), path)


def matches(globs: tuple[str, ...], path: str) -> bool:
    """The last pattern that fits decides, and one that starts with `!` excludes."""
    return bool(globs) and _compiled(globs).match_file(path)


def refuse_if_unmatchable(glob: str | None) -> None:
    patterns = plain_patterns(glob) if glob else ["*"]
    if all(not pattern or pattern.startswith(("!", "#")) for pattern in patterns):
        cause = "it names no file to include. To leave some out, write as in `**, !tests/**`"
    elif any(re.match(r"!?(\.\./|~/|[A-Za-z]:[/\\])", pattern) for pattern in patterns):
        cause = "paths start at the root of the repository"
    elif any(re.search(r"\w\\[\w*]", pattern) for pattern in patterns):
        cause = "folders are separated by `/`"
    elif any(re.search(r"(?<!\\)[{}]", pattern) for pattern in patterns):
        cause = "braces must close and list choices, as in `*.{c,h}`"
    else:
        return
    raise PrecedentError(f"The glob `{glob}` can match no file: {cause}.")


def plain_patterns(glob: str) -> list[str]:
    """The glob as lines of a `.gitignore`."""
    waiting = _BETWEEN_PATTERNS.split(glob)
    patterns: list[str] = []
    while waiting and len(patterns) < _MAX_ALTERNATIVES:
        pattern = waiting.pop(0).strip()
        if braces := _BRACES.search(pattern):
            start, end = pattern[: braces.start()], pattern[braces.end() :]
            waiting[:0] = [start + choice.strip() + end for choice in braces[1].split(",")]
        else:
            patterns.append(re.sub(r"^(!?)\./", r"\1/", pattern))
    return patterns


@lru_cache(maxsize=1024)
def _compiled(globs: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most commands meet no glob.

    lines = []
    for pattern in (pattern for glob in globs for pattern in plain_patterns(glob)):
        try:
            GitIgnoreSpec.from_lines([pattern])
        except (ValueError, re.error):  # Such as `app/[user-id]/**`, where the brackets are meant.
            pattern = re.sub(r"[\[\]\\!]", r"\\\g<0>", pattern)
        lines.append(pattern)
    return GitIgnoreSpec.from_lines(lines)
