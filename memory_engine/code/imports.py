"""Finds the rows of a hunk that belong to imports, including those spread over several lines."""

import re
from itertools import groupby

from memory_engine.code.change import Hunk
from memory_engine.code.tokens import is_import, without_remarks

_MEMBER = re.compile(r"""\s*(?:(?:type )?[\w$:]+(?: as [\w$]+)?,?|(?:[\w.]+ )?"[\w./~-]+")?\s*""")
_CLOSING = re.compile(r"""\s*}\s*from\s+['"]""")


def import_rows(hunk: Hunk) -> set[int]:
    """Their indexes. A run of bare names counts when an import opens above it or closes below."""
    lines = [without_remarks(row[1:]).rstrip() for row in hunk.rows]
    found = {index for index, line in enumerate(lines) if is_import(line)}
    for is_member, run in groupby(range(len(lines)), lambda at: bool(_MEMBER.fullmatch(lines[at]))):
        indexes = list(run)
        above = lines[indexes[0] - 1] if indexes[0] else hunk.section
        below = lines[indexes[-1] + 1] if indexes[-1] + 1 < len(lines) else ""
        is_opened = is_import(above) and above.endswith(("(", "{", ","))
        if is_member and (is_opened or _CLOSING.match(below)):
            found.update(indexes)
    return found
