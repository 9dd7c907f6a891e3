"""Where a lesson applies: its path is a pattern as in `.gitignore`."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def applies(glob: str | None, path: str) -> bool:
    """A lesson with no glob applies everywhere."""
    return not glob or _compiled(glob).match_file(path)


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most commands meet no glob.

    try:
        return GitIgnoreSpec.from_lines([glob])
    except (ValueError, re.error):  # Such as `app/[user-id]/**`, where the brackets are meant.
        return GitIgnoreSpec.from_lines([re.sub(r"[\[\]\\!]", r"\\\g<0>", glob)])
